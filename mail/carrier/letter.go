package carrier

import (
	"cmp"
	"net/mail"
	"strings"
	"time"

	"correo/mail/reply"
)

// letter is a mail as an HTTP carrier will take it.
type letter struct {
	reply.Mail
	at time.Time
}

// address moves From to the carrier's domain, the only one that it may send
// from, while Reply-To still leads to the mailbox. It also names each recipient
// once, as SendGrid insists.
func (a *api) address(m reply.Mail) (letter, error) {
	m.ReplyTo = cmp.Or(m.ReplyTo, m.From)
	m.From = m.From[:strings.LastIndexByte(m.From, '@')+1] + a.domain
	if len(m.Only) > 0 { // most of these carriers deliver to whomever the header names
		m.To, m.Cc, m.Only = m.Only[:1], m.Only[1:], nil
	}
	header := m
	header.Markdown, header.Files = "", nil
	if _, err := header.MIME(); err != nil {
		return letter{}, &Error{Kind: Rejected, Err: err}
	}
	seen := map[string]bool{}
	once := func(addresses []string) (kept []string) {
		for _, to := range addresses {
			to = envelope(to)
			if !seen[strings.ToLower(to)] {
				kept, seen[strings.ToLower(to)] = append(kept, to), true
			}
		}
		return kept
	}
	m.To = once(m.To)
	m.Cc = once(m.Cc)
	return letter{m, time.Now()}, nil
}

func (l letter) sender() string {
	return (&mail.Address{Name: l.name(), Address: l.From}).String()
}

func (l letter) name() string { return strings.Join(strings.Fields(l.FromName), " ") }

func (l letter) sent(id string) Sent { return Sent{ID: id, From: l.From, To: l.To[0], At: l.at} }

// The JSON APIs refuse a whole mail over an empty part, so it goes as one line end.

func (l letter) text() string { return cmp.Or(l.Text(), "\n") }

func content(file reply.Attachment) []byte {
	if len(file.Data) == 0 {
		return []byte("\n")
	}
	return file.Data
}

func (l letter) headerMap() map[string]string {
	headers := map[string]string{}
	for _, field := range l.Headers() {
		headers[field.Name] = field.Value
	}
	return headers
}

// bareType is a media type without its parameters.
func bareType(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return bare
}

func bareID(id string) string { return strings.Trim(id, "<> ") }

// sendOnly is the report on a key that is good for nothing but sending.
func sendOnly() Report {
	return Report{
		SendOnly: true,
		Warnings: []string{"this is a send-only key: the domain cannot be checked, and replies may end as \"accepted, delivery unknown\""},
	}
}

// note keeps the most final of a mail's events, which come in no order.
func (d *Delivery) note(fate Fate, reason string) {
	if fate >= d.Fate {
		d.Fate, d.Reason = fate, reason
	}
}
