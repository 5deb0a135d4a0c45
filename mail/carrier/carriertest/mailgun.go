package carriertest

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"correo/mail/carrier"
)

func (s *Server) mailgun(mux *http.ServeMux) http.Handler {
	mux.Handle("POST /v3/"+Domain+"/messages.mime", route(s.mailgunSend))
	mux.Handle("GET /v4/domains/"+Domain, route(func(http.Header, *http.Request) answer {
		return answerf(200, `{"domain":{"state":%q,"is_disabled":%t}}`,
			choose(s.behaviour.Fault == Unverified, "unverified", "active"), s.behaviour.Fault == Unpaid)
	}))
	mux.Handle("GET /v3/"+Domain+"/events", route(func(_ http.Header, r *http.Request) answer {
		if s.behaviour.NoEvents {
			return answer{404, `{"message":"Not Found"}`}
		}
		return s.mailgunEvents(func(id string) bool { return id == r.FormValue("message-id") })
	}))
	mux.Handle("POST /v1/analytics/logs", route(func(_ http.Header, r *http.Request) answer {
		var query struct {
			Start, End         string
			Filter, Pagination map[string]any
		}
		err := readJSON(r, &query)
		if _, bad := time.Parse(time.RFC1123Z, query.Start); err != nil || bad != nil {
			return answer{400, `{"message":"invalid query"}`}
		}
		return s.mailgunEvents(func(string) bool { return true })
	}))
	return guard(mux, func(r *http.Request) answer {
		user, key, _ := r.BasicAuth()
		if user != "api" || key != Key || s.behaviour.SendOnly && !strings.HasSuffix(r.URL.Path, "/messages.mime") {
			return answer{401, "Forbidden"}
		}
		return answer{}
	})
}

func (s *Server) mailgunSend(_ http.Header, r *http.Request) answer {
	if fault, ok := map[Fault]answer{
		Unpaid:     answerf(403, `{"message":"Domain is not allowed to send: %s"}`, Words),
		Unverified: answerf(400, `{"message":"The domain is unverified and requires DNS configuration, %s"}`, Words),
		RateLimited: answerf(429, `{"message":"%s: request limit exceeded, try again after %s"}`,
			Words, time.Now().Add(Wait*time.Second).UTC().Format(time.RFC1123)),
		Crashing:  answerf(500, `{"message":%q}`, Words),
		Rejecting: answerf(413, `{"message":%q}`, Words),
		Hidden:    {200, "Mailgun Magnificent API"},
	}[s.behaviour.Fault]; ok {
		return fault
	}
	raw, _, err := r.FormFile("message")
	if err != nil || r.FormValue("to") == "" {
		return answer{400, `{"message":"to or message parameter is missing"}`}
	}
	defer raw.Close()
	for name, values := range r.MultipartForm.Value {
		if name != "to" && (!strings.HasPrefix(name, "o:tracking") || values[0] != "no") {
			return answerf(400, `{"message":"unexpected %s"}`, name)
		}
	}
	m, err := readMIME(raw, r.MultipartForm.Value["to"])
	if err != nil || !m.fromDomain() || len(r.MultipartForm.Value) != 4 {
		return answer{400, `{"message":"bad MIME, a foreign sender, or tracking left on"}`}
	}
	s.take(m)
	return answerf(200, `{"id":%q,"message":"Queued. Thank you."}`, m.MessageID)
}

// mailgunEvents lists them out of order, with another recipient's bounce among them.
func (s *Server) mailgunEvents(wanted func(id string) bool) answer {
	var items []string
	for _, m := range s.mails {
		id := strings.Trim(m.MessageID, "<>")
		add := func(event, severity, to string) {
			items = append(items, fmt.Sprintf(`{"event":%q,"severity":%q,"recipient":%q,"timestamp":1.5,
				"delivery-status":{"code":550,"message":%q},"message":{"headers":{"message-id":%q}}}`, event, severity, to, BounceReason, id))
		}
		if !wanted(id) {
			continue
		}
		switch s.behaviour.Fate {
		case carrier.Delivered:
			add("delivered", "", m.To[0])
		case carrier.Bounced:
			add("failed", "permanent", m.To[0])
		}
		if s.behaviour.Fate != carrier.Pending {
			add("failed", "temporary", m.To[0])
		}
		add("accepted", "", m.To[0])
		add("failed", "permanent", "other@example.org")
	}
	return answerf(200, `{"items":[%s]}`, strings.Join(items, ","))
}
