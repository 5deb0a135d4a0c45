// Package carriertest runs strict local stand-ins for the carriers. Each refuses
// a wrong path, credential or field, and can fail as its carrier documents.
package carriertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"correo/mail/account/signin"
	"correo/mail/carrier"
)

// What a stand-in accepts.
const (
	Key    = "key-3f9a61c07be24d58"
	Domain = "squad.example"
)

// Fault is a way for a stand-in to refuse mail.
type Fault string

// The faults. The account's, Unpaid and Unverified, show in checks too where the carrier tells.
const (
	None        Fault = ""
	Unpaid      Fault = "unpaid"
	Unverified  Fault = "unverified"
	RateLimited Fault = "rate limited" // with a wait of [Wait] seconds
	Crashing    Fault = "crashing"
	Rejecting   Fault = "rejecting" // this message
	Hidden      Fault = "hidden"    // an error inside a 200
)

// Wait is how many seconds a rate-limited stand-in asks for.
const Wait = 30

// Words is in the text of every fault, and BounceReason in every bounce that has one.
const (
	Words        = "so says the carrier"
	BounceReason = "550 no such user"
)

// Behaviour is how a stand-in acts. The zero value takes mail, and reports it pending.
type Behaviour struct {
	Fault    Fault
	Fate     carrier.Fate
	SendOnly bool // the key cannot look anything up
	Tracking bool // left on in the account
	NoEvents bool // Mailgun has retired its events API
}

// Server is one carrier's stand-in.
type Server struct {
	Name string
	URL  string // of an HTTP carrier

	account signin.Account // of SMTP

	mu        sync.Mutex
	behaviour Behaviour
	mails     []Mail
	replays   map[string]string // Resend's idempotency keys
	arrived   chan struct{}
}

// Start runs the stand-in for the named carrier until the test ends.
func Start(t testing.TB, name string) *Server {
	t.Helper()
	s := &Server{Name: name, replays: map[string]string{}, arrived: make(chan struct{})}
	if name == carrier.NameSMTP {
		s.account = SMTP(t, SMTPOptions{Reply: s.smtpReply, Take: func(m Mail) { s.locked(func() { s.take(m) }) }})
		return s
	}
	routes, ok := map[string]func(*http.ServeMux) http.Handler{
		"mailgun": s.mailgun, "resend": s.resend, "postmark": s.postmark, "sendgrid": s.sendgrid,
	}[name]
	if !ok {
		t.Fatalf("no stand-in for %q", name)
	}
	handler := routes(http.NewServeMux())
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.locked(func() { handler.ServeHTTP(w, r) })
	}))
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

// Carrier returns the real carrier, pointed at the stand-in.
func (s *Server) Carrier(t testing.TB, key func() (string, error)) carrier.Carrier {
	t.Helper()
	if s.Name == carrier.NameSMTP {
		return Submitter(t, withKey(s.account, key))
	}
	c, err := carrier.New(carrier.Config{Name: s.Name, Domain: Domain, URL: s.URL, Key: key})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Set changes how the stand-in acts from now on.
func (s *Server) Set(b Behaviour) { s.locked(func() { s.behaviour = b }) }

// Mails returns what has been accepted so far.
func (s *Server) Mails() (mails []Mail) {
	s.locked(func() { mails = slices.Clone(s.mails) })
	return mails
}

// Arrival returns a channel that closes when the next mail is accepted.
func (s *Server) Arrival() (next <-chan struct{}) {
	s.locked(func() { next = s.arrived })
	return next
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// take accepts a mail and returns the carrier's id for it.
func (s *Server) take(m Mail) string {
	m.id = fmt.Sprint("id-", len(s.mails)+1)
	s.mails = append(s.mails, m)
	close(s.arrived)
	s.arrived = make(chan struct{})
	return m.id
}

func (s *Server) find(id string) (Mail, bool) {
	if i := slices.IndexFunc(s.mails, func(m Mail) bool { return m.id == id }); i >= 0 {
		return s.mails[i], true
	}
	return Mail{}, false
}

// answer is a status with its body.
type answer struct {
	status int
	body   string
}

func answerf(status int, format string, args ...any) answer {
	return answer{status, fmt.Sprintf(format, args...)}
}

type route func(http.Header, *http.Request) answer

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := handle(w.Header(), r)
	w.WriteHeader(a.status)
	fmt.Fprint(w, a.body)
}

// guard answers with refuse's answer, if it has one, before any route is tried.
func guard(mux *http.ServeMux, refuse func(*http.Request) answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a := refuse(r); a.status != 0 {
			route(func(http.Header, *http.Request) answer { return a }).ServeHTTP(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
