package carrier

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"correo/mail/reply"
)

type resend struct{ *api }

type resendError struct{ Name, Message string }

func bearer(r *http.Request, key string) { r.Header.Set("Authorization", "Bearer "+key) }

func openResend(a *api) Carrier {
	a.authorize = bearer
	a.explain = func(r *response, kind Kind) (string, Kind) {
		var e resendError
		r.decode(&e)
		switch {
		case e.Name == "concurrent_idempotent_requests":
			return e.Message, Later
		case strings.HasSuffix(e.Name, "_quota_exceeded"), mentions(e.Message, "api key is invalid", "not verified"):
			return e.Message, Broken
		}
		return e.Message, kind
	}
	return resend{a}
}

func restricted(r *response) bool {
	var e resendError
	return r.decode(&e) && e.Name == "restricted_api_key"
}

type resendMail struct {
	From        string            `json:"from"`
	To          []string          `json:"to"`
	Cc          []string          `json:"cc,omitempty"`
	ReplyTo     string            `json:"reply_to"`
	Subject     string            `json:"subject"`
	Text        string            `json:"text"`
	HTML        string            `json:"html"`
	Headers     map[string]string `json:"headers"`
	Attachments []resendFile      `json:"attachments,omitempty"`
}

type resendFile struct {
	Name      string `json:"filename"`
	Type      string `json:"content_type"`
	Content   []byte `json:"content"`
	ContentID string `json:"content_id,omitempty"`
}

func (c resend) Send(ctx context.Context, m reply.Mail) (Sent, error) {
	l, err := c.address(m)
	if err != nil {
		return Sent{}, err
	}
	html, files := l.Render()
	payload := resendMail{l.sender(), l.To, l.Cc, l.ReplyTo, l.ReplySubject(), l.text(), html, l.headerMap(), nil}
	for _, file := range files {
		// Resend silently loses a mail if a file's extension contradicts its type.
		mediaType := cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), file.Type)
		payload.Attachments = append(payload.Attachments, resendFile{file.Name, bareType(mediaType), content(file), file.ContentID})
	}
	q := post("/emails", payload)
	// The same key with another payload is an error, so the payload makes the key.
	q.header.Set("Idempotency-Key", fmt.Sprintf("%x-%d", sha256.Sum256(q.body), l.Date.UnixMicro()))
	var answer struct{ ID string }
	if _, err := c.fetch(ctx, q, &answer); err != nil {
		return Sent{}, err
	}
	if answer.ID == "" {
		return Sent{}, c.unexpectedAnswer()
	}
	return l.sent(answer.ID), nil
}

func (c resend) Check(ctx context.Context) (report Report, err error) {
	var answer struct {
		Data []struct {
			Name, Status string
			Clicks       bool `json:"click_tracking"`
			Opens        bool `json:"open_tracking"`
		}
	}
	r, err := c.fetch(ctx, get("/domains"), &answer)
	if restricted(r) {
		report = sendOnly()
		report.Warnings = append(report.Warnings, "Resend tracks by domain, which this key cannot see: make sure that open and click tracking are off")
		return report, nil
	} else if err != nil {
		return report, err
	}
	for _, domain := range answer.Data {
		if !strings.EqualFold(domain.Name, c.domain) {
			continue
		}
		switch domain.Status {
		case "verified":
		case "partially_verified", "partially_failed": // such as for sending, and not for receiving
			report.Warnings = []string{c.domain + " is only partly verified, so the first reply will show whether it can send"}
		default:
			return report, c.broken(fmt.Sprintf("%s is not verified (%s)", c.domain, r.quote(domain.Status)), "add the DNS records that Resend lists for it")
		}
		if domain.Clicks || domain.Opens {
			report.Warnings = append(report.Warnings,
				"open or click tracking is on for "+c.domain+", and cannot be switched off for one mail: do so in Resend's domain settings")
		}
		return report, nil
	}
	return report, c.broken(fmt.Sprintf("%s is not among this account's domains", c.domain), "add and verify it at Resend")
}

func (c resend) Track(ctx context.Context, sent Sent) (Delivery, error) {
	var answer struct {
		Event     string `json:"last_event"`
		MessageID string `json:"message_id"`
	}
	r, err := c.fetch(ctx, get("/emails/"+url.PathEscape(sent.ID)), &answer)
	switch {
	case restricted(r):
		return Delivery{}, ErrUntracked
	case r.status == http.StatusNotFound: // not recorded yet
		return Delivery{}, nil
	case err != nil:
		return Delivery{}, err
	}
	delivery := Delivery{MessageID: bareID(answer.MessageID)}
	switch answer.Event {
	case "delivered", "opened", "clicked", "complained":
		delivery.Fate = Delivered
	case "delivery_delayed":
		delivery.note(Delayed, "Resend reports a delay, and keeps trying")
	case "bounced", "failed", "suppressed", "canceled":
		delivery.note(Bounced, "Resend reports it as "+answer.Event+"; its dashboard has the reason")
	}
	return delivery, nil
}
