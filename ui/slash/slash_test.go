package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"correo/mail/config"
	"correo/mail/control"
)

// engine notes what it is asked, and refuses the password "wrong".
type engine struct {
	control.Operator
	calls []string
}

func (e *engine) note(call ...any) (control.Outcome, error) {
	e.calls = append(e.calls, strings.TrimSuffix(fmt.Sprintln(call...), "\n"))
	return control.Outcome{Text: "done"}, nil
}

func (e *engine) Allow(_ context.Context, s string) (control.Outcome, error) {
	return e.note("allow", s)
}
func (e *engine) Deny(_ context.Context, s string) (control.Outcome, error) { return e.note("deny", s) }
func (e *engine) Disconnect(context.Context) (control.Outcome, error)       { return e.note("off") }

func (e *engine) Connect(_ context.Context, c control.Connection) (control.Connected, error) {
	outcome, err := e.note("connect", c.Mailbox.Address, c.Mailbox.IMAP, c.Default, c.Password)
	if c.Password == "wrong" {
		err = errors.New("password refused")
	}
	return control.Connected{Outcome: outcome, Phrase: "k7mq2xw9fd"}, err
}

func (e *engine) Ask(_ context.Context, q control.Prompt) (control.Asked, error) {
	_, err := e.note("ask", q.Agent, q.Thread, q.Text)
	return control.Asked{Thread: "t1"}, err
}

var status = control.Status{
	Allow:  []string{"ana@example.com"},
	Agents: []control.AgentStatus{{Agent: config.Agent{Name: "scout"}, Address: "agents+scout@example.com"}},
}

// play enters the lines, and returns the engine's calls and all that the screen would keep.
func play(t *testing.T, lines ...string) (calls, kept string) {
	e := &engine{}
	s := &Session{Operator: e}
	for _, line := range lines {
		c := s.Parse(line, "scout", status)
		answer, err := c.Run(t.Context())
		s.Settle(answer)
		kept += fmt.Sprintln(c.Shown, c.Recall, c.Confirm.Ask, answer.Text, answer.Link, err)
	}
	return strings.Join(e.calls, "; "), kept
}

func TestAPasswordIsKnownByItsPlace(t *testing.T) {
	for _, password := range []string{"hunter2", "p@ss.example", "abcd efgh ijkl", "allow me in", "/slashed", "offbeat"} {
		for _, line := range []string{"/email " + password, password} {
			calls, kept := play(t, "/email agents@example.com", line, "/email")
			if calls != "connect agents@example.com imaps://imap.example.com:993 scout "+password || strings.Contains(kept, password) {
				t.Errorf("%q: called %q, kept %q", line, calls, kept)
			}
		}
	}
}

func TestAMisplacedPasswordGoesNowhere(t *testing.T) {
	for _, line := range []string{"/email hunter2", "/email agents@example.com hunter2", "/emial hunter2", " /EMAIL  x hunter2"} {
		if calls, kept := play(t, line); calls != "" || strings.Contains(kept, "hunter2") || !strings.Contains(kept, "/email ADDRESS") {
			t.Errorf("%q: called %q, kept %q", line, calls, kept)
		}
	}
	s := &Session{Operator: &engine{}}
	s.Parse("/email agents@example.com", "", status) // not run, as if the look-up were slow
	if _, err := s.Parse("/email hunter2", "", status).Run(t.Context()); err == nil {
		t.Error("a password was taken before its servers were named")
	}
}

func TestCommands(t *testing.T) {
	const connect = "connect a@example.com imaps://imap.example.com:993 scout "
	for _, c := range []struct{ lines, calls, said string }{
		{"/email", "", "No mailbox is connected"},
		{"/email a@example.com", "", "imap.example.com:993 and sends through smtp.example.com:465 (only a guess)"},
		{"/email a@gmail.com", "", "https://myaccount.google.com/apppasswords"},
		{"/email a@outlook.com|hello", "ask scout  hello", "takes no password"},
		{"/email a@example.com|/email wrong|/email right", connect + "wrong; " + connect + "right", "password refused"},
		{"/email a@example.com|/email cancel|hello", "ask scout  hello", "nothing has changed"},
		{"/email a@example.com|/email allow b@example.com", "allow b@example.com", "done"},
		{"/email allow squad.test", "allow squad.test", "Allow everyone at squad.test?"},
		{"/email deny Ana <ana@example.com>|/email off", "deny Ana <ana@example.com>; off", "done"},
		{"/email allow", "", "name an address or a domain"},
		{"one|two|/new|three", "ask scout  one; ask scout t1 two; ask scout  three", "new conversation"},
		{"/agent nobody", "", `no agent "nobody"`},
		{"help|:help|/HELP|h", "", "| Line | Does |"},
		{"q|:q|:q!|/quit|/email a@example.com|q", "", ""},
		{"help me", "ask scout  help me", ""},
		{"/email a@example.com|pw", connect + "pw", "may already hold a request"},
		{"/email a@example.com|pw", connect + "pw", "strangers stays unread, since"},
		{"/nonsense", "", "no such command"},
	} {
		if calls, kept := play(t, strings.Split(c.lines, "|")...); calls != c.calls || !strings.Contains(kept, c.said) {
			t.Errorf("%s: called %q, kept %q", c.lines, calls, kept)
		}
	}
}

func TestBareEmailSaysWhereThingsStandInFewWords(t *testing.T) {
	connected := status
	connected.Mailbox.Mailbox = config.Mailbox{Address: "agents@example.com", IMAP: "imaps://imap.example.com:993"}
	connected.Allow = slices.Repeat(status.Allow, 2000)
	answer, _ := new(Session).Parse("/email", "scout", connected).Run(t.Context())
	for _, want := range []string{"imap.example.com", "own thread", "and 1995 more", "/email allow", "/email deny", "/email off"} {
		if !strings.Contains(answer.Text, want) || len(answer.Text) > 600 {
			t.Errorf("want %q in a short answer, got:\n%s", want, answer.Text)
		}
	}
}

func TestComplete(t *testing.T) {
	for line, want := range map[string][]string{
		"/e": {"/email "}, "/email d": {"/email deny "}, "/email deny a": {"/email deny ana@example.com"},
		"/agent ": {"/agent scout"}, "hello": nil,
	} {
		if got := new(Session).Complete(line, status); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
