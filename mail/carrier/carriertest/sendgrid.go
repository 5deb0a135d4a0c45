package carriertest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"correo/mail/carrier"
)

func sendgridError(status int, message string) answer {
	return answerf(status, `{"errors":[{"message":%q,"field":null,"help":null}]}`, message)
}

func (s *Server) sendgrid(mux *http.ServeMux) http.Handler {
	mux.Handle("POST /v3/mail/send", route(s.sendgridSend))
	mux.Handle("POST /v3/logs", route(s.sendgridLogs))
	mux.Handle("GET /v3/scopes", route(func(http.Header, *http.Request) answer { return answer{200, `{"scopes":["mail.send"]}`} }))
	mux.Handle("GET /v3/whitelabel/domains", route(func(_ http.Header, r *http.Request) answer {
		return answerf(200, `[{"domain":%q,"valid":%t}]`, Domain, r.FormValue("domain") == Domain && s.behaviour.Fault != Unverified)
	}))
	return guard(mux, func(r *http.Request) answer {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Key:
			return sendgridError(401, "The provided authorization grant is invalid, expired, or revoked")
		case s.behaviour.SendOnly && r.URL.Path != "/v3/mail/send" && r.URL.Path != "/v3/scopes":
			return sendgridError(403, "access forbidden")
		}
		return answer{}
	})
}

type sendgridAddress struct{ Email, Name string }

func emails(addresses []sendgridAddress) (list []string) {
	for _, a := range addresses {
		list = append(list, a.Email)
	}
	return list
}

func (s *Server) sendgridSend(header http.Header, r *http.Request) answer {
	header.Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()+Wait))
	if fault, ok := map[Fault]answer{
		Unpaid:      sendgridError(401, "Maximum credits exceeded, "+Words),
		Unverified:  sendgridError(403, "The from address does not match a verified Sender Identity, "+Words),
		RateLimited: sendgridError(429, Words),
		Crashing:    sendgridError(500, Words),
		Rejecting:   sendgridError(413, Words),
		Hidden:      {200, ""},
	}[s.behaviour.Fault]; ok {
		return fault
	}
	var in struct {
		Personalizations [1]struct{ To, Cc []sendgridAddress }
		From             sendgridAddress
		ReplyTo          sendgridAddress `json:"reply_to"`
		Subject          string
		Content          [2]struct{ Type, Value string }
		Headers          map[string]string
		Attachments      []struct {
			Filename, Type, Disposition string
			Content                     []byte
			ContentID                   string `json:"content_id"`
		}
		Tracking map[string]map[string]bool `json:"tracking_settings"`
	}
	err := readJSON(r, &in)
	m := Mail{
		From: in.From.Email, FromName: in.From.Name, ReplyTo: in.ReplyTo.Email, Subject: in.Subject,
		To: emails(in.Personalizations[0].To), Cc: emails(in.Personalizations[0].Cc), Text: in.Content[0].Value, HTML: in.Content[1].Value,
	}
	m.Recipients = slices.Concat(m.To, m.Cc)
	valid := err == nil && in.Content[0].Type == "text/plain" && in.Content[1].Type == "text/html" &&
		len(slices.Compact(slices.Sorted(slices.Values(m.Recipients)))) == len(m.Recipients) &&
		fmt.Sprint(in.Tracking) == "map[click_tracking:map[enable:false enable_text:false] ganalytics:map[enable:false] "+
			"open_tracking:map[enable:false] subscription_tracking:map[enable:false]]"
	for name, value := range in.Headers {
		m.setHeader(name, value)
		valid = valid && !slices.Contains([]string{"reply-to", "from", "to", "subject", "content-type"}, strings.ToLower(name))
	}
	for _, a := range in.Attachments {
		m.Files = append(m.Files, File{a.Filename, a.Type, string(a.Content), a.ContentID})
		valid = valid && !strings.Contains(a.Type, ";") && (a.Disposition == "inline") == (a.ContentID != "")
	}
	switch {
	case !valid || !m.complete():
		return sendgridError(400, fmt.Sprint("a field is wrong: ", err))
	case !m.fromDomain():
		return sendgridError(403, "The from address does not match a verified Sender Identity")
	}
	header.Set("X-Message-Id", s.take(m))
	return answer{202, ""}
}

func (s *Server) sendgridLogs(_ http.Header, r *http.Request) answer {
	var in struct {
		Query string
		Limit int
	}
	if err := readJSON(r, &in); err != nil || in.Limit > 1000 || strings.Contains(in.Query, "LIKE") {
		return sendgridError(400, "invalid query")
	}
	status := map[carrier.Fate]string{carrier.Pending: "processed", carrier.Delayed: "deferred", carrier.Delivered: "delivered", carrier.Bounced: "bounced"}
	found := []string{`{"sg_message_id":"id-1000.recvd-1","status":"bounced"}`}
	for _, m := range s.mails {
		if strings.Contains(in.Query, "to_email = '"+m.To[0]+"'") {
			found = append(found, fmt.Sprintf(`{"sg_message_id":"%s.recvd-1","status":%q,"reason":%q}`, m.id, status[s.behaviour.Fate], BounceReason))
		}
	}
	return answerf(200, `{"messages":[%s]}`, strings.Join(found, ","))
}
