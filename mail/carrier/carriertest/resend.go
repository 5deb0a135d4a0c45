package carriertest

import (
	"fmt"
	"net/http"
	"slices"

	"correo/mail/carrier"
)

func resendError(status int, name, message string) answer {
	return answerf(status, `{"statusCode":%d,"name":%q,"message":%q}`, status, name, message)
}

func (s *Server) resend(mux *http.ServeMux) http.Handler {
	mux.Handle("POST /emails", route(s.resendSend))
	mux.Handle("GET /domains", route(func(http.Header, *http.Request) answer {
		return answerf(200, `{"data":[{"name":"other.example","status":"verified"},{"name":%q,"status":%q,"click_tracking":%t}]}`,
			Domain, choose(s.behaviour.Fault == Unverified, "pending", "verified"), s.behaviour.Tracking)
	}))
	mux.Handle("GET /emails/{id}", route(func(_ http.Header, r *http.Request) answer {
		m, ok := s.find(r.PathValue("id"))
		if !ok {
			return resendError(404, "not_found", "Email not found")
		}
		event := map[carrier.Fate]string{
			carrier.Pending: "sent", carrier.Delayed: "delivery_delayed", carrier.Delivered: "delivered", carrier.Bounced: "bounced",
		}
		return answerf(200, `{"last_event":%q,"message_id":%q,"created_at":"2026-04-03 22:13:42.674981+00"}`, event[s.behaviour.Fate], m.MessageID)
	}))
	return guard(mux, func(r *http.Request) answer {
		switch sending := r.Method == http.MethodPost; {
		case r.UserAgent() == "":
			return answer{403, "error code: 1010"}
		case r.Header.Get("Authorization") != "Bearer "+Key && sending:
			return resendError(401, "validation_error", "API key is invalid: "+r.Header.Get("Authorization"))
		case r.Header.Get("Authorization") != "Bearer "+Key:
			return resendError(400, "validation_error", "API key is invalid")
		case s.behaviour.SendOnly && !sending:
			return resendError(401, "restricted_api_key", "This API key is restricted to only send emails")
		}
		return answer{}
	})
}

func (s *Server) resendSend(header http.Header, r *http.Request) answer {
	if s.behaviour.Fault == RateLimited {
		header.Set("Retry-After", fmt.Sprint(Wait))
	}
	if fault, ok := map[Fault]answer{
		Unpaid:      resendError(429, "monthly_quota_exceeded", Words),
		Unverified:  resendError(403, "validation_error", "The domain is not verified, "+Words),
		RateLimited: resendError(429, "rate_limit_exceeded", Words),
		Crashing:    resendError(500, "internal_server_error", Words),
		Rejecting:   resendError(422, "invalid_attachment", Words),
		Hidden:      {200, "{}"},
	}[s.behaviour.Fault]; ok {
		return fault
	}
	var in struct {
		From, Subject, Text, HTML string
		To, Cc                    []string
		ReplyTo                   string `json:"reply_to"`
		Headers                   map[string]string
		Attachments               []struct {
			Filename  string
			Content   []byte
			Type      string `json:"content_type"`
			ContentID string `json:"content_id"`
		}
	}
	err := readJSON(r, &in)
	m := Mail{To: in.To, Cc: in.Cc, Recipients: slices.Concat(in.To, in.Cc), ReplyTo: in.ReplyTo, Subject: in.Subject, Text: in.Text, HTML: in.HTML}
	m.setFrom(in.From)
	for name, value := range in.Headers {
		m.setHeader(name, value)
	}
	for _, a := range in.Attachments {
		m.Files = append(m.Files, File{a.Filename, a.Type, string(a.Content), a.ContentID})
	}
	key := r.Header.Get("Idempotency-Key")
	switch {
	case err != nil || !m.complete() || key == "" || len(key) > 256:
		return resendError(422, "validation_error", fmt.Sprint("a field or the idempotency key is wrong: ", err))
	case !m.fromDomain():
		return resendError(403, "validation_error", "The domain is not verified")
	case s.replays[key] == "":
		m.MessageID = fmt.Sprintf("<replaced-%d@mailer.example>", len(s.mails)+1)
		s.replays[key] = s.take(m)
	}
	return answerf(200, `{"id":%q}`, s.replays[key])
}
