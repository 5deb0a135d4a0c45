package gate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/mail/account/discover"
	"correo/mail/address"
)

func stamp(headers ...string) string {
	return resultsField + ": " + strings.Join(headers, "\n"+resultsField+": ") + "\n"
}

const (
	dkimPass = "dkim=pass header.d=example.com"
	spfPass  = "spf=pass smtp.mailfrom=ana@example.com"
)

// shapes are the ways in which providers report a genuine message. believed says
// whether the header alone proves it, given the host or the pinned id.
var shapes = []struct {
	host, pinned string
	believed     bool
	header       string
}{
	{"imap.gmail.com", "", true, "Received-SPF: pass\n" + stamp(`mx.google.com; dkim=pass header.i=@example.com header.s=k1 header.b="a/B+c";`+
		"\n spf=pass (google.com: domain of ana@example.com designates 203.0.113.7 as permitted sender) smtp.mailfrom=ana@example.com")},
	{"imap.fastmail.com", "", true, stamp(
		"mx6.messagingengine.com; x-csa=none; x-ptr=pass smtp.helo=a.example.com",
		"mx6.messagingengine.com; bimi=skipped (not enforced)",
		"mx6.messagingengine.com; arc=none (none found)",
		"mx6.messagingengine.com; dkim=pass (2048-bit rsa key sha256) header.d=example.com header.i=@example.com; "+
			"dmarc=pass (p=none,d=none) header.from=example.com",
	)},
	{
		"outlook.office365.com", "", true,
		stamp("spf=pass (sender IP is 203.0.113.7) smtp.mailfrom=example.com; " +
			"dkim=pass (signature was verified)\n header.d=example.com;dmarc=pass action=none header.from=example.com;compauth=pass reason=100"),
	},
	{"outlook.office365.com", "", true, stamp("mx.microsoft.com 1; " + dkimPass + ";dmarc=pass action=none header.from=example.com;")},
	{"imap.mail.me.com", "icloud.com", false, stamp(`bimi.icloud.com; bimi=skipped reason="no policy"`, "dkim-verifier.icloud.com; "+dkimPass)},
	{
		"imap.mail.yahoo.com", "yahoo.com", true,
		stamp("atlas7.free.mail.bf1.yahoo.com; dkim=pass header.i=@example.com; dmarc=pass(p=NONE,sp=NONE) header.from=example.com;"),
	},
	{"imap.zoho.eu", "mx.zohomail.eu", false, stamp("mx.zohomail.eu; dkim=pass; " + spfPass + "; dmarc=pass(p=none dis=none) header.from=example.com")},
	{
		"127.0.0.1", "mail.protonmail.ch", true,
		stamp("mail.protonmail.ch; dkim=pass (Good 2048 bit; unprotected) header.d=example.com", "mail.protonmail.ch; dmarc=pass header.from=example.com"),
	},
	{"posteo.de", "posteo.de", false, stamp("posteo.de; dmarc=pass header.from=example.com", "posteo.de; "+dkimPass+"; dkim-atps=neutral")},
	{"imap.gmx.net", "gmx.net", true, stamp("gmx.net; dkim=pass header.i=@example.com")},
	{"imap.mailbox.org", "incoming_mbo", true, stamp("incoming_mbo (a comment); " + dkimPass + "; " + spfPass + "; arc=pass header.oldest-pass=0")},
	{"imap.migadu.com", "migadu.com", true, stamp(`aspmx1.migadu.com; DKIM=Pass header.d="Example.com"`)},
	{
		"imap.purelymail.com", "purelymail.com", false,
		stamp("purelymail.com; spf=pass smtp.mailfrom=example.com; dmarc=pass (p=reject) header.from=ana@example.com"),
	},
	{"imap.yandex.com", "yandex.net", true, stamp("sas2-9f.qloud-c.yandex.net; spf=pass smtp.mail=ana@exa\n mple.com; dkim=pass header.i=@example.com")},
	{
		"imap.qq.com", "mx.qq.com", true,
		stamp("mx.qq.com; spf=pass(203.0.113.7) smtp.mailfrom=<ana@example.com>; dkim=pass(signature was verified) header.d=example.com"),
	},
}

func TestEveryProvidersGenuineMailGetsIn(t *testing.T) {
	for _, shape := range shapes {
		for _, pinned := range []string{"", shape.pinned} {
			b := newBench(ProviderOf(shape.host, pinned))
			b.want(t, shape.host, shape.header+sign(plain), "scout", "")
			if byHeader := b.lookups == 0; byHeader != (shape.believed && pinned == shape.pinned) {
				t.Errorf("%s, pinned to %q: proven by the header: %v", shape.host, pinned, byHeader)
			}
		}
	}
}

func TestAForgersCopyOfAnyShapeProvesNothing(t *testing.T) {
	for _, shape := range shapes {
		provider := ProviderOf(shape.host, shape.pinned)
		own := stamp(string(provider)+"; dkim=none") + "Received: from outside\n"
		newBench(provider).want(t, shape.host+", lower", own+shape.header+plain, "unsigned", "")
		newBench(provider).want(t, shape.host+", unaligned", strings.ReplaceAll(shape.header, "xample.com", "xamp1e.test")+plain, "unsigned", "")
		newBench("mx.example.net").want(t, shape.host+", foreign", shape.header+plain, "unsigned", "not by mx.example.net")
		newBench("").want(t, shape.host+", unknown provider", shape.header+plain, "unsigned", "")
	}
}

func TestWhatProvesNothing(t *testing.T) {
	const google = "mx.google.com; "
	for name, header := range map[string]string{
		"a second header":         stamp(google+"dkim=none", google+dkimPass),
		"an id with a prefix":     stamp("evilmx.google.com; " + dkimPass),
		"an id with a suffix":     stamp("mx.google.com.example.org; " + dkimPass),
		"no id":                   stamp(dkimPass),
		"a pass in a comment":     stamp(google + "spf=fail (x; " + dkimPass + " y) smtp.mailfrom=e@example.org"),
		"a pass in a quote":       stamp(google + `dkim=fail reason="x; ` + dkimPass + ` y"`),
		"a quoted sender":         stamp(google + `spf=pass smtp.mailfrom="x;` + dkimPass + ` y"@example.org`),
		"a sender out of quotes":  stamp(google + "spf=pass smtp.mailfrom=x;" + dkimPass + " y@example.org"),
		"a dotted one":            stamp(google + "spf=pass smtp.mailfrom=x.y;" + dkimPass + ";z=@example.org"),
		"one seen in Return-Path": "Return-Path: <\"a.b;x\"@example.org>\n" + stamp(google+dkimPass),
		"a comment broken open":   stamp(google + `spf=pass (domain of "x); ` + dkimPass + ` (y"@example.org is fine) smtp.mailfrom="x); y (z"@example.org`),
		"a domain in a comment":   stamp(google + "dkim=pass header.d=example.org (x header.d=example.com y)"),
		"a domain twice":          stamp(google + "dkim=pass header.d=example.org header.d=example.com"),
		"a domain as local part":  stamp(google + "dkim=pass header.i=example.com@example.org"),
		"d against i":             stamp(google + "dkim=pass header.d=example.org header.i=@example.com"),
		"a subdomain":             stamp(google + "dkim=pass header.d=news.example.com"),
		"unbalanced":              stamp(google + dkimPass + " (oops"),
		"a default Workspace key": stamp(google + "dkim=pass header.i=@example-com.20230601.gappssmtp.com; " + spfPass),
		"all but DKIM":            stamp(google + spfPass + "; dmarc=pass header.from=example.com; dmarc=bestguesspass; compauth=pass; arc=pass"),
		"ARC":                     "ARC-" + stamp("i=1; "+google+dkimPass),
		"l=":                      stamp(google+dkimPass) + "DKIM-Signature: v=1; d=example.com; s=s1; h=from:to; l=0\n",
	} {
		newBench("mx.google.com").want(t, name, header+plain, "unsigned", "")
	}
	run := stamp("mx1.messagingengine.com; dkim=none", "mx2.messagingengine.com; "+dkimPass)
	newBench(discover.FastmailAuthserv).want(t, "another id in Fastmail's run", run+plain, "unsigned", "")
}

func TestADropNamesItsRemedy(t *testing.T) {
	newBench("").want(t, "unknown id", stamp("mx.example.net; "+dkimPass)+plain, "unsigned", "mailbox.authserv: mx.example.net")
	b := newBench("mx.example.net")
	b.want(t, "auth=pass", stamp("mx.example.net; auth=pass smtp.auth=ana")+plain, "unsigned", "turn on DKIM for example.com")

	spf := stamp("mx.example.net; "+spfPass) + plain
	if v := b.want(t, "SPF", spf, "unsigned", "mailbox.accept_spf"); !v.Fix.AcceptSPF {
		t.Errorf("Fix = %+v", v.Fix)
	}
	b.AcceptSPF = true
	b.want(t, "SPF accepted", spf, "scout", "")
	b.want(t, "another domain's SPF", strings.Replace(spf, "mailfrom=ana@example.com", "mailfrom=ana@example.org", 1), "unsigned", "")
}

func TestASignatureThatOmitsTo(t *testing.T) {
	outlook := sign(plain, "From", "Date", "Subject", "Message-ID")
	b := newBench(discover.GoogleAuthserv)
	b.want(t, "with SPF", stamp("mx.google.com; "+dkimPass+"; "+spfPass)+outlook, "scout", "")
	replayed := stamp("mx.google.com; "+dkimPass+"; spf=pass smtp.mailfrom=eve@example.org") + outlook
	if v := b.want(t, "replayed", replayed, "not_addressed", "mailbox.accept_unsigned_to"); !v.Fix.AcceptUnsignedTo {
		t.Errorf("Fix = %+v", v.Fix)
	}
	b.want(t, "under a made-up signature that covers To",
		strings.Replace(replayed, "DKIM-Signature:", "DKIM-Signature: d=example.com; h=from:to\nDKIM-Signature:", 1), "not_addressed", "")
	b.AcceptUnsignedTo = true
	b.want(t, "accepted", replayed, "scout", "")
	b.want(t, "accepted, verified here", outlook, "scout", "")

	// A made-up signature that omits To must not turn another sender's mail into such mail.
	disguised := stamp("mx.google.com; "+dkimPass) + "Cc: agents+scout@example.net\nDKIM-Signature: d=example.com; s=x; h=from\n"
	b.want(t, "disguised", disguised+sign(to("cy@example.org")), "not_addressed", "")
	b.want(t, "disguised, and beyond verifying", disguised+sign(to("cy@example.org"))+"changed\n", "not_addressed", "")
}

func TestAForwardersSignatureVouchesForNobody(t *testing.T) {
	b := newBench(discover.GoogleAuthserv)
	b.Aliases, _ = address.ParseList("squad.example")
	colleague := strings.NewReplacer("ana@example.com", "dee@squad.example", "agents+scout@example.net", "clerk@squad.example").Replace(plain)
	passed := stamp("mx.google.com; dkim=pass header.i=@squad.example")
	b.want(t, "forged", passed+signAs("squad.example", "cf2024-1", colleague), "unsigned", "Cloudflare")
	b.want(t, "genuine", passed+signAs("squad.example", "cf2024-1", signAs("squad.example", "s1", colleague)), "clerk", "")
}

// Whatever an envelope sender holds, echoing it must not make a pass.
func TestNoEchoedSenderInventsAPass(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, `\`, "(", ")", ";", " ", "x", "a.b", "=", "@", dkimPass, "; " + dkimPass + " "})
	proptest.Check(t, func(t *rapid.T) {
		checkEcho(t, strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "local part"), ""))
	})
}

func checkEcho(t rapid.TB, local string) {
	for _, quoted := range []string{local, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(local)} {
		sender := `"` + quoted + `"@example.org`
		r, _ := parseResults("mx.example.net; spf=pass (domain of " + sender + " is fine) smtp.mailfrom=" + sender + "; dkim=none")
		for _, m := range r.methods {
			if m.name == "dkim" && m.result == "pass" {
				t.Fatalf("%s made a pass", sender)
			}
		}
	}
}

func FuzzResults(f *testing.F) {
	f.Add(`x); ` + dkimPass + ` (y`)
	for _, shape := range shapes {
		f.Add(shape.header)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkEcho(t, text)
		// A comment, whatever it holds, changes nothing.
		comment := " (" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(text) + ") "
		if r, ok := parseResults("id;" + comment + "dkim=fail" + comment); ok && (len(r.methods) != 1 || r.methods[0].result != "fail" || len(r.methods[0].properties) != 0) {
			t.Fatalf("%q read as %+v", comment, r)
		}
		if r, ok := parseResults(text); !ok && r.methods != nil {
			t.Fatalf("an unbelievable header gave %+v", r)
		}
	})
}
