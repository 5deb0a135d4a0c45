package receipt

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/refusal"
	"correo/mail/address"
)

// DefaultTimeout is the time to the deadline of a run that states none.
const DefaultTimeout = time.Minute

// Kind is what a verification mail carries.
type Kind string

// The kinds.
const (
	Link Kind = "link"
	Code Kind = "code"
	Both Kind = "both"
	Any  Kind = "any"  // a mail, whatever it holds
	None Kind = "none" // no mail at all
)

// Valid reports whether a run can expect k. The empty kind is a link or a code.
func (k Kind) Valid() bool { return k == "" || k == Any || k == None || k.needs(Link) || k.needs(Code) }

func (k Kind) needs(part Kind) bool { return k == part || k == Both }

// Spec is what a run waits for. Every field is optional.
type Spec struct {
	RunID          string  `json:"run_id,omitempty" jsonschema:"your own id for the run; one is made if left out"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"time to the deadline, which cannot be extended; 60 by default"`
	After          string  `json:"after,omitempty" jsonschema:"a finished run of yours whose address to reuse, for a second mail to the same account"`
	Address        string  `json:"address,omitempty" jsonschema:"an address of your own, such as a seeded user's; only on the embedded provider"`
	FailFast       bool    `json:"fail_fast,omitempty" jsonschema:"decide on the run's first mail, and do not wait for a better one"`

	From        string `json:"from,omitempty" jsonschema:"the sender's domain (subdomains count) or exact address"`
	Proven      bool   `json:"proven,omitempty" jsonschema:"require a DKIM signature from the sender's domain"`
	Subject     string `json:"subject,omitempty" jsonschema:"text that the subject must contain"`
	Correlation string `json:"correlation,omitempty" jsonschema:"a token that the mail must contain, in a header or the body"`

	Expect   Kind   `json:"expect,omitempty" jsonschema:"link, code, both, any (a notice that needs neither), or none (no mail may come); a link or a code if left out"`
	LinkHost string `json:"link_host,omitempty" jsonschema:"the host that the link must be on (subdomains count)"`
	Pattern  string `json:"pattern,omitempty" jsonschema:"a regular expression that the link must match, or that finds the code"`
}

const maxCondition = 500

var wellFormedID = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$`)

// checked returns the spec in the form in which it is compared, or says what is wrong with it.
func (s Spec) checked() (Spec, error) {
	if err := cmp.Or(
		refusal.Longer("from", s.From, maxCondition), refusal.Longer("subject", s.Subject, maxCondition),
		refusal.Longer("correlation", s.Correlation, maxCondition), refusal.Longer("link_host", s.LinkHost, maxCondition),
		refusal.Longer("pattern", s.Pattern, maxCondition),
	); err != nil {
		return s, err
	}
	switch {
	case s.RunID != "" && !wellFormedID().MatchString(s.RunID):
		return s, refusal.Invalid.Errorf("run_id may have up to 128 letters, digits and . _ : -, and must begin with a letter or a digit")
	case !(s.TimeoutSeconds >= 0):
		return s, refusal.Invalid.Errorf("the timeout must be positive; leave it out for %s", DefaultTimeout)
	case !s.Expect.Valid():
		return s, refusal.Invalid.Errorf("expect is %.20q; write link, code, both, any or none", s.Expect)
	case s.Address != "" && s.After != "":
		return s, refusal.Invalid.Errorf("after and address each choose the run's address; give one of them")
	case s.Expect == Any && s.LinkHost+s.Pattern != "":
		return s, refusal.Invalid.Errorf("with expect any, no link or code is looked for; leave out link_host and pattern")
	case s.Expect == Code && s.LinkHost != "":
		return s, refusal.Invalid.Errorf("a code has no host; leave out link_host, or expect a link")
	}
	if _, err := regexp.Compile(s.Pattern); err != nil {
		return s, refusal.Invalid.Errorf("the pattern is not a regular expression in RE2 syntax: %v", err)
	}
	if s.LinkHost != "" && s.Expect == "" {
		s.Expect = Link
	}
	if s.Address != "" {
		own, err := address.Parse(s.Address)
		if err != nil {
			return s, refusal.Invalid.Errorf("address is %.100q; write one address, such as ana@example.com", s.Address)
		}
		s.Address = own.String()
	}
	var fromErr, hostErr error
	s.From, fromErr = sender(s.From)
	s.LinkHost, hostErr = host(s.LinkHost)
	return s, cmp.Or(fromErr, hostErr)
}

// sender reads a domain, also written @domain or *@domain, or one address.
func sender(text string) (string, error) {
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "*"), "@")
	if text == "" {
		return "", nil
	}
	if a, err := address.FromSpec(text); err == nil {
		return a.String(), nil
	}
	domain, err := address.Domain(text)
	if err != nil {
		return "", refusal.Invalid.Errorf("from is %q; write a domain, such as example.com", text)
	}
	return domain, nil
}

// host reads a host with an optional port, also out of a URL.
func host(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	link := text
	if !strings.Contains(link, "://") {
		link = "//" + link
	}
	u, err := url.Parse(link)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.Contains(u.Host, "*") {
		return "", refusal.Invalid.Errorf("link_host is %q; write a host, such as app.example.com or localhost:3000", text)
	}
	return u.Host, nil
}

// within reports whether name is the domain or a subdomain of it.
func within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }
