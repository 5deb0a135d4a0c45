package carriertest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"correo/mail/carrier"
)

func postmarkError(status, code int, message string) answer {
	return answerf(status, `{"ErrorCode":%d,"Message":%q}`, code, message)
}

func (s *Server) postmark(mux *http.ServeMux) http.Handler {
	mux.Handle("POST /email", route(s.postmarkSend))
	mux.Handle("GET /server", route(func(http.Header, *http.Request) answer {
		return answerf(200, `{"ApiTokens":[%q],"TrackOpens":%t,"TrackLinks":"None","DeliveryType":"Live"}`, Key, s.behaviour.Tracking)
	}))
	mux.Handle("GET /messages/outbound/{id}/{view}", route(func(_ http.Header, r *http.Request) answer {
		m, ok := s.find(r.PathValue("id"))
		switch view := r.PathValue("view"); {
		case ok && view == "dump":
			return answerf(200, `{"Body":%q}`, "Message-ID: "+m.MessageID+"\r\n\r\n")
		case ok && view == "details":
			event := map[carrier.Fate]string{
				carrier.Pending: "SubscriptionChanged", carrier.Delayed: "Transient", carrier.Delivered: "Delivered", carrier.Bounced: "Bounced",
			}
			return answerf(200, `{"Status":"Sent","MessageEvents":[
				{"Recipient":%q,"Type":%q,"Details":{"Summary":%q,"BounceID":42}},
				{"Recipient":"other@example.org","Type":"Bounced","Details":{"BounceID":"43"}}]}`, m.To[0], event[s.behaviour.Fate], BounceReason)
		}
		return postmarkError(422, 701, "This message was not found.")
	}))
	return guard(mux, func(r *http.Request) answer {
		if r.Header.Get("X-Postmark-Server-Token") != Key {
			return postmarkError(401, 10, "Request does not contain a valid Server token.")
		}
		if r.Header.Get("Accept") != "application/json" {
			return postmarkError(422, 409, "JSON required")
		}
		return answer{}
	})
}

func (s *Server) postmarkSend(header http.Header, r *http.Request) answer {
	var in struct {
		From, To, Cc, ReplyTo, Subject, TextBody, HTMLBody string
		TrackLinks, MessageStream                          string
		TrackOpens                                         *bool
		Headers                                            []struct{ Name, Value string }
		Attachments                                        []struct {
			Name, ContentType, ContentID string
			Content                      []byte
		}
	}
	err := readJSON(r, &in)
	if s.behaviour.Fault == RateLimited {
		header.Set("Retry-After", fmt.Sprint(Wait))
	}
	if fault, ok := map[Fault]answer{
		Unpaid:      postmarkError(422, 405, Words),
		Unverified:  postmarkError(422, 300, "The 'From' address is not a Sender Signature, "+Words),
		RateLimited: postmarkError(429, 0, Words),
		Crashing:    postmarkError(500, 0, Words),
		Rejecting:   postmarkError(422, 411, Words),
		Hidden:      answerf(200, `{"ErrorCode":0,"MessageID":"x","Message":"Message OK, but will not deliver to these inactive addresses: %s. Inactive recipients have bounced."}`, in.To),
	}[s.behaviour.Fault]; ok {
		return fault
	}
	m := Mail{To: bare(in.To), Cc: bare(in.Cc), ReplyTo: in.ReplyTo, Subject: in.Subject, Text: in.TextBody, HTML: in.HTMLBody}
	m.Recipients = slices.Concat(m.To, m.Cc)
	m.setFrom(in.From)
	for _, h := range in.Headers {
		m.setHeader(h.Name, h.Value)
	}
	for _, a := range in.Attachments {
		mediaType, _, _ := strings.Cut(a.ContentType, ";")
		m.Files = append(m.Files, File{a.Name, mediaType, string(a.Content), strings.TrimPrefix(a.ContentID, "cid:")})
	}
	switch {
	case err != nil || !m.complete() || in.TrackLinks != "None" || in.TrackOpens == nil || *in.TrackOpens || in.MessageStream != "outbound":
		return postmarkError(422, 300, fmt.Sprint("Invalid email request: ", err))
	case !m.fromDomain():
		return postmarkError(422, 400, "Sender Signature not found")
	}
	m.MessageID = fmt.Sprintf("<replaced-%d@mailer.example>", len(s.mails)+1) // as if X-PM-KeepID did nothing
	return answerf(200, `{"ErrorCode":0,"Message":"OK","MessageID":%q}`, s.take(m))
}
