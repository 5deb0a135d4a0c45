package watch

import (
	"errors"
	"strings"
	"testing"
	"time"

	"correo/mail/account/signin"
	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
)

// answerTo makes the proxy answer a command itself. The tag replaces %s.
func answerTo(command, response string) func(*mailtest.Line) {
	return func(l *mailtest.Line) {
		if tag, rest, _ := strings.Cut(l.Text, " "); l.FromClient && strings.HasPrefix(rest, command) {
			l.Text, l.Answer = "", strings.ReplaceAll(response, "%s", tag)+"\r\n"
		}
	}
}

func TestAnOddResponseDoesNotStopReading(t *testing.T) {
	before := func(line, odd string) func(*mailtest.Line) {
		return func(l *mailtest.Line) {
			if !l.FromClient && strings.HasPrefix(l.Text, line) {
				l.Text = odd + "\r\n" + l.Text
			}
		}
	}
	id := func(response string) func(*mailtest.Line) {
		return func(l *mailtest.Line) {
			if answerTo("ID ", response+"\r\n%s OK done")(l); !l.FromClient {
				l.Text = strings.Replace(l.Text, " IDLE", " IDLE ID", 1)
			}
		}
	}
	for name, rule := range map[string]func(*mailtest.Line){
		"a raw ampersand":   before("* LIST", `* LIST () "/" "R&D"`),
		"the same, literal": before("* LIST", "* LIST () \"/\" {3}\r\nR&D"),
		"a name in braces":  before("* LIST", "* LIST () \"/\" {10}\r\nTax {2024}"),
		"a Latin-1 name":    before("* LIST", "* LIST () \"/\" \"Entw\xfcrfe\""),
		"an unquoted space": before("* LIST", `* LIST () "/" Old mail`),
		"an ID with NIL":    id(`* ID ("name" "Imap" "version" NIL)`),
		"Exchange's sign-in": func(l *mailtest.Line) {
			if tag, _, _ := strings.Cut(l.Text, " "); !l.FromClient && tag != "*" && strings.Contains(l.Text, " OK [CAPABILITY") {
				l.Text = tag + ` OK [Error="WrongServerException: not allowed" Proxy=a.example:1993:SSL] AUTHENTICATE completed.` + "\r\n"
			}
		},
		"Yahoo's one section": func(l *mailtest.Line) {
			if strings.Count(l.Text, "BODY.PEEK[") > 1 {
				answerTo("", "%s BAD [CLIENTBUG] too many sections")(l)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, played := newRig(t, mailtest.Loopback(t)), mailtest.Log[string]{}
			r.proxy.SetRule(func(l *mailtest.Line) {
				text := l.Text
				if rule(l); l.Text != text {
					played.Add(text)
				}
			})
			r.start().Put("scout", time.Now(), letter{Subject: "filed"})
			mailtest.Must(t, r.Sweep(t.Context()))
			r.want("filed")
			if refused := name == "Yahoo's one section"; (len(played.All()) == 0) != refused || r.sent("AUTHENTICATE") != 1 {
				t.Errorf("changed %q, with %d sign-ins", played.All(), r.sent("AUTHENTICATE"))
			}
		})
	}
}

func TestMailThatLooksLikeResponsesIsNotRepaired(t *testing.T) {
	t.Parallel()
	const body = "* BYE\r\n* LIST R&D\r\nT1 OK [Error=\"x\"] {9}\r\n"
	r, bodies := newRig(t, mailtest.Loopback(t)), mailtest.Log[string]{}
	r.read = bodies.Add
	r.start().Send(letter{Subject: "one", Body: strings.ReplaceAll(body, "\r", "")})
	if r.want("one"); !strings.Contains(bodies.All()[0], body) {
		t.Errorf("read %q", bodies.All())
	}
}

func TestABusyServerIsNotAWrongPassword(t *testing.T) {
	const notConnected = "%s BAD User is authenticated but not connected."
	for _, c := range []struct{ command, response, shown string }{
		{"AUTHENTICATE", "%s NO [ALERT] Too many simultaneous connections. (Failure)", "Too many simultaneous"},
		{"AUTHENTICATE", "%s NO Server Unavailable. 15", "Server Unavailable"},
		{"AUTHENTICATE", notConnected, "switch IMAP on"},
		{"LIST", notConnected, "switch IMAP on"},
	} {
		r := newRig(t, mailtest.Loopback(t))
		r.proxy.SetRule(answerTo(c.command, c.response))
		h := r.launch().failure(c.shown)
		if _, refused := errors.AsType[*signin.AuthError](h.Err); refused {
			t.Errorf("%s: taken for a wrong password", c.response)
		}
		r.proxy.SetRule(nil)
		r.health.Await(t, "a sweep", func(h Health) bool { return !h.LastSuccess.IsZero() })
	}
}

func TestTheEndOfATokensSessionIsNoError(t *testing.T) {
	t.Parallel()
	const bye = "* BYE Session invalidated - AccessTokenExpired"
	r := newRig(t, mailtest.Loopback(t))
	r.options.Intervals.Retry = time.Hour
	r.start()
	var said bool
	once := func(l *mailtest.Line) {
		if !said && strings.Contains(l.Text, " EXISTS") {
			said, l.Text = true, bye+"\r\n"
		}
	}
	r.proxy.SetRule(once)
	r.proxy.Commands.Await(t, "IDLE", func(line string) bool { return strings.Contains(line, " IDLE") })
	r.Send(letter{Subject: "one"})
	r.want("one")
	if failures := r.health.Count(func(h Health) bool { return h.Err != nil }); failures > 0 || r.sent("AUTHENTICATE") != 2 {
		t.Errorf("%d failures were reported, in %d sign-ins", failures, r.sent("AUTHENTICATE"))
	}
	r.proxy.SetRule(answerTo("", bye))
	r.Wake()
	r.failure("closed") // a server that keeps saying so is not hammered
}

func TestStartTLS(t *testing.T) {
	t.Parallel()
	s := mailtest.Loopback(t, func(o *loopback.Options) { o.StartTLS = true })
	account := s.Account(s.IMAP)
	if _, err := Look(t.Context(), account); err != nil || !account.Server.StartTLS {
		t.Errorf("%s: %v", s.IMAP, err)
	}
	account.Roots = nil
	if _, err := Look(t.Context(), account); err == nil || !strings.Contains(err.Error(), "mailbox.ca_file") {
		t.Errorf("with an unknown certificate: %v", err)
	}
}
