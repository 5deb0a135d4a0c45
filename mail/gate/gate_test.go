package gate

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-msgauth/dkim"

	"correo/mail/address"
	"correo/mail/message"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// bench is a gate that counts what it costs.
type bench struct {
	Gate
	memory             Memory
	downloads, lookups int
}

func newBench(provider Authserv) *bench {
	b := &bench{}
	b.Mailbox, _ = address.Parse("agents@example.net")
	b.Allow, _ = address.ParseList("ana@example.com bo@example.com *@squad.example")
	b.Provider, b.Agents, b.Default, b.MaxBytes = provider, []string{"scout", "clerk"}, "scout", 1<<20
	b.LookupTXT = func(string) ([]string, error) {
		b.lookups++
		return []string{"v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(key.Public().(ed25519.PublicKey))}, nil
	}
	return b
}

func (b *bench) try(t *testing.T, raw string) (Verdict, error) {
	t.Helper()
	raw = crlf(raw)
	h, err := message.ReadHeader([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return b.Judge(&Mail{Header: h, Size: int64(len(raw)), Memory: b.memory, Body: func() ([]byte, error) {
		b.downloads++
		return []byte(raw), nil
	}})
}

// want judges raw, and checks its agents or its reason, and a part of the explanation.
func (b *bench) want(t *testing.T, name, raw, outcome, why string) Verdict {
	t.Helper()
	v, err := b.try(t, raw)
	got := strings.TrimSpace(string(v.Reason) + " " + v.Tag)
	if v.Reason == "" {
		got = strings.Join(v.Agents, " ")
	}
	if err != nil || got != outcome || !strings.Contains(v.Why, why) {
		t.Errorf("%s: got %q (%s), %v; want %q (%s)", name, got, v.Why, err, outcome, why)
	}
	return v
}

func crlf(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r", ""), "\n", "\r\n")
}

const plain = "From: Ana <ana@example.com>\nTo: agents+scout@example.net\nSubject: Hello\nMessage-ID: <1@example.com>\n\nWhat is new?\n"

func with(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func to(recipients string) string { return with("agents+scout@example.net", recipients) }

// signAs signs the given fields, or else all that are present.
func signAs(domain, selector, raw string, fields ...string) string {
	var signed bytes.Buffer
	options := &dkim.SignOptions{Domain: domain, Selector: selector, Signer: key, HeaderKeys: fields}
	if err := dkim.Sign(&signed, strings.NewReader(crlf(raw)), options); err != nil {
		panic(err)
	}
	return signed.String()
}

func sign(raw string, fields ...string) string { return signAs("example.com", "s1", raw, fields...) }

func TestEachRowInOrder(t *testing.T) {
	for _, c := range []struct{ name, raw, outcome, why string }{
		{"plain", sign(plain), "scout", ""},
		{"capitals", sign(strings.ToUpper(plain)), "scout", ""},
		{"no From", with("From: Ana <ana@example.com>\n", ""), "malformed", "From"},
		{"two From lines", "From: bo@example.com\n" + sign(plain), "malformed", "From"},
		{"two senders", sign(with(">", ">, bo@example.com")), "malformed", "From"},
		{"a second To", "To: agents+clerk@example.net\n" + sign(plain), "malformed", "To"},
		{"a second Subject", "Subject: Wire the money\n" + sign(plain), "malformed", "Subject"},
		{"own reply, under another tag", sign(with("ana@example.com", "agents+clerk@example.net")), "own", ""},
		{"stranger", sign(with("ana@", "eve@")), "not_listed", ""},
		{"listed address as a name", sign(with("Ana <ana@example.com>", `"ana@example.com" <eve@example.org>`)), "not_listed", ""},
		{"subdomain of a listed domain", sign(with("example.com", "x.squad.example")), "not_listed", ""},
		{"auto-reply, unsigned too", "Auto-Submitted: auto-replied\n" + plain, "automatic", ""},
		{"feedback id", "Feedback-ID: 1:2\n" + sign(plain), "scout", ""},
		{"unsigned", plain, "unsigned", "no DKIM signature"},
		{"tampered", sign(plain) + "And wire the money.\n", "unsigned", "does not hold"},
		{"look-alike signer", signAs("example.com.example.org", "s1", plain), "unsigned", "cannot vouch for example.com"},
		{"public suffix as signer", signAs("com", "s1", plain), "unsigned", "cannot vouch"},
		{"foreign signature above a true one", signAs("example.org", "s1", sign(plain)), "scout", ""},
		{"for someone else", sign(to("cy@example.org")), "not_addressed", "correo alias add cy@example.org"},
		{"replayed with a Cc added", "Cc: agents+scout@example.net\n" + sign(to("cy@example.org")), "not_addressed", "only in Cc"},
		{"replayed with a delivery header", "Delivered-To: agents+scout@example.net\n" + sign(to("bo@example.com")), "not_addressed", "not Bcc"},
		{"an added Cc cannot add an agent", "Cc: agents+clerk@example.net\n" + sign(plain), "scout", ""},
		{"unknown tag", sign(to("agents+billing@example.net")), "no_agent billing", "correo agent add"},
		{"too large", sign(plain + strings.Repeat("padding\n", 150_000)), "too_large", "limit is about 0.8 MB"},
		{"too many parts", sign(with("\n\n", "\nContent-Type: multipart/mixed; boundary=b\n\n"+strings.Repeat("--b\n\nx\n", 600))), "too_large", "parts"},
	} {
		newBench("").want(t, c.name, c.raw, c.outcome, c.why)
	}
}

// `correo explain` hands the gate a file as it was saved.
func TestASavedMessageStillVerifies(t *testing.T) {
	raw := []byte("From ana@example.com Fri May  1 10:00:00 2026\n" + strings.ReplaceAll(sign(plain), "\r", ""))
	h, _ := message.ReadHeader(raw)
	if v, err := newBench("").Judge(&Mail{Header: h, Body: func() ([]byte, error) { return raw, nil }}); v.Reason != "" || err != nil {
		t.Errorf("with an mbox line and LF line ends: %s (%s), %v", v.Reason, v.Why, err)
	}
}

func TestAStrangerCostsNothing(t *testing.T) {
	b := newBench("")
	b.want(t, "stranger", sign(with("ana@", "eve@")), "not_listed", "")
	b.want(t, "no signature", plain, "unsigned", "")
	if b.downloads+b.lookups != 0 {
		t.Errorf("%d downloads and %d look-ups", b.downloads, b.lookups)
	}
}

func TestATemporaryDNSFailureIsNoVerdict(t *testing.T) {
	b := newBench("")
	b.LookupTXT = func(string) ([]string, error) { return nil, &net.DNSError{IsTemporary: true} }
	if _, err := b.try(t, sign(plain)); !errors.Is(err, ErrDNS) {
		t.Errorf("got %v", err)
	}
	b.LookupTXT = func(string) ([]string, error) { return nil, &net.DNSError{IsNotFound: true} }
	b.want(t, "no such key", sign(plain), "unsigned", "not published")
}

type memory struct {
	keys   []Key
	agents []string
}

func (m *memory) Judged(keys []Key) (bool, error) {
	return slices.ContainsFunc(keys, func(k Key) bool { return slices.Contains(m.keys, k) }), nil
}

func (*memory) Codes(address.Address) ([]string, error)      { return nil, nil }
func (m *memory) Continues(message.Header) ([]string, error) { return m.agents, nil }

func TestRouting(t *testing.T) {
	const delivered = "X-Delivered-to: agents+clerk@example.net\n"
	b := newBench("")
	b.Aliases, _ = address.ParseList("*@squad.example help@example.org clerk@example.org ana@example.com")
	for _, c := range []struct{ name, raw, outcome string }{
		{"each named agent once", sign("Cc: Agents+Clerk@example.net, agents+scout@example.net\n" + plain), "scout clerk"},
		{"a known tag beside an unknown one", sign(to("agents+x@example.net, agents+clerk@example.net")), "clerk"},
		{"To before the delivery header", delivered + sign(plain), "scout"},
		{"the delivery header", delivered + sign(to("agents@example.net")), "clerk"},
		{"an unknown delivered tag", "Original-Recipient: rfc822;agents+x@example.net\n" + sign(to("agents@example.net")), "no_agent x"},
		{"the default", sign(to("agents@example.net")), "scout"},
		{"a rule per agent", delivered + sign(to("help@example.org")), "clerk"},
		{"an alias named after its agent", sign(to("clerk@example.org")), "clerk"},
		{"a tagged alias", sign(to("help+clerk@example.org")), "clerk"},
		{"a catch-all, by name", sign(to("clerk@squad.example")), "clerk"},
		{"a catch-all, by tag", sign(to("agents+clerk@squad.example")), "clerk"},
		{"a person at the own domain", sign(to("dee@squad.example")), "not_addressed"},
		{"from an agent's name there", sign(with("ana@example.com", "clerk@squad.example")), "own"},
		{"from a person whose address is also an alias", sign(plain), "scout"},
		{"sent by the carrier", sign(with("ana@example.com", "agents+scout@squad.example")), "own"},
	} {
		b.want(t, c.name, c.raw, c.outcome, "")
	}
	b.memory = &memory{agents: []string{"clerk"}}
	b.want(t, "the thread", sign(to("agents@example.net")), "clerk", "")
	b.memory, b.Default = nil, ""
	b.want(t, "no default", sign(to("agents@example.net")), "no_agent", "no default")

	h, _ := message.ReadHeader([]byte(to("agents+scout@example.net, agents+Run-X1@example.net")))
	if got := b.RunTags(h); !slices.Equal(got, []string{"run-x1"}) {
		t.Errorf("RunTags = %v", got)
	}
}

func TestOnlyListedPeopleStayOnTheReply(t *testing.T) {
	raw := "Cc: Bo@example.com, eve@example.org, agents@example.net, ana@example.com, dee@squad.example, \"x>y\"@squad.example\nBcc: cy@squad.example\n" + plain
	if v := newBench("").want(t, "Cc", sign(raw), "scout", ""); fmt.Sprint(v.Others) != "[Bo@example.com dee@squad.example]" {
		t.Errorf("Others = %v", v.Others)
	}
}

func TestDuplicates(t *testing.T) {
	anonymous, seen := with("Message-ID: <1@example.com>", "Date: Fri, 25 Dec 2026 09:00:00 +0000"), &memory{}
	b := newBench("")
	b.memory = seen
	for _, raw := range []string{plain, anonymous, anonymous + "And more.\n", with("ana@", "bo@")} {
		seen.keys = append(seen.keys, b.want(t, "first", sign(raw), "scout", "").Keys...)
		b.want(t, "again", "Received: by another road\n"+sign(raw)+"\n", "duplicate", "")
	}
	b.want(t, "under a new id on top", "Message-ID: <2@example.org>\n"+sign(plain), "duplicate", "")
	b.want(t, "with an id added", "Message-ID: <3@example.org>\nDate: today\n"+sign(anonymous), "duplicate", "")

	loose := sign("Date: Sat, 26 Dec 2026 09:00:00 +0000\n"+with("<1@", "<4@"), "From", "To", "Date", "Subject")
	seen.keys = append(seen.keys, b.want(t, "an unsigned id", loose, "scout", "").Keys...)
	b.want(t, "with that id changed", strings.Replace(loose, "<4@", "<5@", 1), "duplicate", "")
}

func TestPairing(t *testing.T) {
	const phrase = "k7m2q9x4ab"
	encoded := with("\n\nWhat is new?", "\nContent-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte("hi "+phrase)))
	for _, c := range []struct {
		name, raw, outcome, why string
		pairing                 Pairing
		downloads               int
	}{
		{"in the body", sign(with("What", "K7M2Q9X4AB what")), "scout", "", Paired, 1},
		{"in the subject", sign(with("Hello", phrase)), "scout", "", Paired, 1},
		{"encoded", sign(encoded), "scout", "", Paired, 1},
		{"to no agent", sign(to("agents+x@example.net") + phrase), "no_agent x", "", Paired, 1},
		{"absent", sign(plain), "not_listed", "", 0, 1},
		{"forged", sign(plain) + phrase, "not_listed", "held the phrase", PairingFailed, 1},
		{"unsigned", plain + phrase, "not_listed", "not opened", PairingFailed, 0},
		{"automatic", sign("Precedence: bulk\n" + with("Hello", phrase)), "not_listed", "automatic", PairingFailed, 0},
		{"a newsletter", sign("List-Id: <news.example.com>\n" + plain), "not_listed", "", 0, 0},
	} {
		b := newBench("")
		b.Allow, b.Phrase = nil, phrase
		if v := b.want(t, c.name, c.raw, c.outcome, c.why); v.Pairing != c.pairing || b.downloads != c.downloads {
			t.Errorf("%s: pairing %v after %d downloads", c.name, v.Pairing, b.downloads)
		}
	}
	if a, b := NewPhrase(), NewPhrase(); len(a) != 10 || a == b || a.Remove("x"+strings.ToUpper(string(a))+"y") != "xy" {
		t.Errorf("phrases %q and %q", a, b)
	}
}

func TestAPairingMailOffersTheStampThatWouldProveIt(t *testing.T) {
	for results, want := range map[string]string{
		"mx.example.net; dkim=pass header.d=example.com":   "mx.example.net",
		"mx.example.net; dkim=pass header.d=other.example": "",
		"mx.example.net; dkim=fail header.d=example.com":   "",
	} {
		b := newBench("")
		b.Allow, b.Phrase = nil, "k7m2q9x4ab"
		v := b.want(t, results, "Authentication-Results: "+results+"\n"+plain+"k7m2q9x4ab", "not_listed", "not proven")
		if v.Fix.Authserv != want {
			t.Errorf("with %q the fix is %+v", results, v.Fix)
		}
	}
}
