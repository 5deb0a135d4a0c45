package mailtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

// Scout is the address of the agent that letters go to unless they say otherwise.
const Scout = "agents+scout@plane.test"

// Letter is a mail to send. The zero Letter is from Ana to Scout.
type Letter struct {
	From, To string
	Envelope string // the address that it is delivered to; To if that is the mailbox
	ID       string
	Subject  string
	Header   []string // further lines
	Body     string
	Forged   bool // nobody signs it
}

func (l Letter) complete() Letter {
	l.From, l.To, l.ID = cmp.Or(l.From, Ana), cmp.Or(l.To, Scout), cmp.Or(l.ID, rand.Text()+"@example.com")
	if l.Envelope == "" && strings.HasSuffix(l.To, "@plane.test") && !strings.Contains(l.To, ",") {
		l.Envelope = l.To
	}
	l.Envelope = cmp.Or(l.Envelope, Mailbox)
	return l
}

func (l Letter) domain() string { return l.From[strings.LastIndexByte(l.From, '@')+1:] }

// Bytes is the letter as its sender's program wrote it.
func (l Letter) Bytes() []byte {
	l = l.complete()
	var text strings.Builder
	fmt.Fprintf(&text, "From: %s\nTo: %s\nSubject: %s\nMessage-ID: <%s>\nDate: %s\n", l.From, l.To, l.Subject, l.ID, time.Now().Format(time.RFC1123Z))
	for _, line := range l.Header {
		text.WriteString(line + "\n")
	}
	text.WriteString("\n" + l.Body + "\n")
	return []byte(strings.ReplaceAll(text.String(), "\n", "\r\n"))
}

// Answer is the letter that a mail program would write in reply.
func (r Reply) Answer(body string) Letter {
	to, _ := r.Header.Addresses("Reply-To")
	id := "<" + r.Header.MessageID() + ">"
	return Letter{
		From: r.Recipient, To: to[0], Subject: r.Subject, Body: body,
		Header: []string{"In-Reply-To: " + id, "References: " + r.Header.Get("References") + " " + id},
	}
}

// ReplyTo waits for the first reply to a Message-ID.
func (s *Server) ReplyTo(id string) Reply {
	s.t.Helper()
	return s.Replies.Await(s.t, "a reply to "+id, func(r Reply) bool { return r.Header.InReplyTo() == id })
}
