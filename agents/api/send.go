package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
)

func (s *server) messageOperations() []Operation {
	return []Operation{
		Op(Route{Tool: "mailbox_request", For: agents,
			Summary: "Ask one colleague for something concrete. It returns at once, and the answer arrives later as a reply."}, s.request),
		Op(Route{Method: http.MethodPost, Path: "/messages", Tool: "mailbox_send", Status: http.StatusCreated, For: agents,
			Summary: "Send a request or a note to one instance, with any attachments. It waits for an instance that is offline."}, s.send),
		Op(Route{Method: http.MethodPost, Path: "/messages/{message_id}/reply", Tool: "mailbox_reply", Status: http.StatusCreated, For: chats,
			Summary: "Answer a request in its thread. One that is in_progress or blocked stays in your inbox. " +
				"If it came by email, the answer is mailed to its sender. A note that has a request_fingerprint takes one answer, with no status."}, s.reply),
		Op(Route{Method: http.MethodPatch, Path: "/messages/{message_id}/status", Tool: "mailbox_status", For: chats,
			Summary: "Say how a request that you were sent is getting on. Set in_progress when you take it up."}, s.setStatus),
		Op(Route{Method: http.MethodPost, Path: "/broadcast", Tool: "mailbox_broadcast", Status: http.StatusCreated, For: agents,
			Summary: "Send one text to at most 50 instances. To gather independent opinions, give message_type request: " +
				"it wakes each one, and each replies to you alone. Otherwise it is a note, which starts no turn."}, s.broadcast),
	}
}

type sendInput struct {
	ToInstance   string     `json:"to_instance_id,omitempty" jsonschema:"the exact id from the directory"`
	ToAgent      string     `json:"to_agent_id,omitempty" jsonschema:"another name for to_instance_id"`
	Subject      string     `json:"subject,omitempty" jsonschema:"up to 180 characters"`
	Text         string     `json:"text,omitempty" jsonschema:"Markdown, up to 32,768 characters; required unless there are attachments"`
	Type         inbox.Type `json:"message_type,omitempty" jsonschema:"request (unless given), note or reply"`
	ShareSubject bool       `json:"share_subject,omitempty"`
	InReplyTo    int64      `json:"in_reply_to,omitempty" jsonschema:"a message whose thread this continues"`
	Attachments  []upload   `json:"attachments,omitempty" jsonschema:"up to 3, of 10 MiB in all"`
	Key          string     `json:"idempotency_key,omitempty" jsonschema:"makes sending this again harmless"`
	// Agent Mailbox's bridge always sends these two.
	DeliveryMode string `json:"delivery_mode,omitempty" jsonschema:"ignored: a request wakes an agent that is wakeable"`
	WakeBacklog  bool   `json:"wake_backlog,omitempty" jsonschema:"ignored"`
}

func (s *server) send(ctx context.Context, c directory.Caller, in sendInput) (Message, error) {
	to := cmp.Or(in.ToInstance, in.ToAgent)
	switch {
	case in.ToAgent != "" && in.ToAgent != to:
		return Message{}, refusal.Invalid.Errorf("to_instance_id and to_agent_id differ; give one of them")
	case strings.Contains(to, "@"):
		return Message{}, refusal.NotFound.Errorf("an email address is no instance; a person is written to only by a reply to their own request")
	}
	files, err := attachmentsOf(in.Attachments)
	if err != nil {
		return Message{}, err
	}
	if err := refusal.Blank("to_instance_id", to); err != nil {
		return Message{}, err
	}
	m, err := s.Inbox.Send(ctx, inbox.Letter{
		From: c.ID, To: to, Type: in.Type, Subject: in.Subject, Text: in.Text, ShareSubject: in.ShareSubject,
		InReplyTo: in.InReplyTo, Attachments: files, Key: in.Key, Turn: c.Turn,
	})
	return s.messageOf(m), err
}

type requestInput struct {
	To             string `json:"to_instance_id" jsonschema:"the exact id from mailbox_discover"`
	Subject        string `json:"subject" jsonschema:"up to 180 characters"`
	Task           string `json:"task" jsonschema:"the goal"`
	Context        string `json:"context,omitempty" jsonschema:"what the colleague needs to know; it cannot see your conversation"`
	ExpectedOutput string `json:"expected_output,omitempty" jsonschema:"the result and the evidence that you want back"`
	ShareSubject   bool   `json:"share_subject,omitempty"`
	InReplyTo      int64  `json:"in_reply_to,omitempty" jsonschema:"the request that you are working on, or an earlier message with this colleague"`
	Key            string `json:"idempotency_key,omitempty" jsonschema:"makes sending this again harmless"`
}

func (s *server) request(ctx context.Context, c directory.Caller, in requestInput) (Message, error) {
	if err := refusal.Blank("task", in.Task); err != nil {
		return Message{}, err
	}
	var sections []string
	for _, section := range [][2]string{{"Task", in.Task}, {"Context", in.Context}, {"Expected output", in.ExpectedOutput}} {
		if text := strings.TrimSpace(section[1]); text != "" {
			sections = append(sections, "## "+section[0]+"\n\n"+text)
		}
	}
	return s.send(ctx, c, sendInput{
		ToInstance: in.To, Subject: in.Subject, Text: strings.Join(sections, "\n\n"), ShareSubject: in.ShareSubject, InReplyTo: in.InReplyTo, Key: in.Key,
	})
}

type messageRef struct {
	MessageID int64 `json:"message_id"`
}

type replyInput struct {
	messageRef
	Fingerprint string       `json:"request_fingerprint" jsonschema:"copied from the request"`
	Text        string       `json:"text,omitempty" jsonschema:"Markdown, up to 32,768 characters; required unless there are attachments"`
	Status      inbox.Status `json:"status,omitempty" jsonschema:"completed (unless given) or cancelled, which close the request; in_progress or blocked"`
	Attachments []upload     `json:"attachments,omitempty" jsonschema:"up to 3, of 10 MiB in all"`
	Key         string       `json:"idempotency_key,omitempty" jsonschema:"makes sending this again harmless"`
}

type replied struct {
	Reply        Message `json:"reply"`
	Request      Message `json:"request"`
	Acknowledged bool    `json:"acknowledged"`
	Replayed     bool    `json:"delivery_replayed,omitempty"`
	Draft        bool    `json:"draft,omitempty" jsonschema:"the operator will read it before it is mailed"`
}

func (s *server) reply(ctx context.Context, c directory.Caller, in replyInput) (replied, error) {
	files, err := attachmentsOf(in.Attachments)
	if err != nil {
		return replied{}, err
	}
	reply, request, err := s.Inbox.Reply(ctx, inbox.BoundReply{
		From: c.ID, Request: in.MessageID, Fingerprint: in.Fingerprint, Key: in.Key,
		Answer: inbox.Answer{Text: in.Text, Status: in.Status, Attachments: files},
	})
	draft := reply.To.Kind.Mailed() && reply.Withheld()
	return replied{s.messageOf(reply), s.messageOf(request), !request.AcknowledgedAt.IsZero(), reply.Replayed, draft}, err
}

type statusInput struct {
	messageRef
	Status inbox.Status `json:"status" jsonschema:"queued, in_progress, blocked, completed or cancelled"`
	Note   string       `json:"note,omitempty" jsonschema:"up to 2,000 characters; it is never mailed"`
}

func (s *server) setStatus(ctx context.Context, c directory.Caller, in statusInput) (Message, error) {
	m, err := s.Inbox.SetStatus(ctx, c.ID, in.MessageID, in.Status, in.Note)
	return s.messageOf(m), err
}

type broadcastInput struct {
	Text       string     `json:"text"`
	Kinds      []string   `json:"kinds,omitempty" jsonschema:"only instances of these kinds"`
	OnlineOnly bool       `json:"online_only,omitempty"`
	Type       inbox.Type `json:"message_type,omitempty" jsonschema:"note (unless given), or request when you want answers"`
	InReplyTo  int64      `json:"in_reply_to,omitempty" jsonschema:"the request that you are working on"`
}

type broadcast struct {
	ID       string    `json:"broadcast_id"`
	Sent     int       `json:"sent_count"`
	Messages []Message `json:"messages"`
	// Unsent counts those whose inbox is full, or who are beyond what one turn may ask.
	Unsent int `json:"not_sent_count,omitempty"`
}

func (s *server) broadcast(ctx context.Context, c directory.Caller, in broadcastInput) (broadcast, error) {
	found, _, err := s.Directory.Discover(directory.Query{Online: optional(in.OnlineOnly)})
	if err != nil {
		return broadcast{}, err
	}
	var to []string
	for _, m := range found {
		wanted := len(in.Kinds) == 0 || slices.ContainsFunc(in.Kinds, func(kind string) bool { return strings.EqualFold(kind, m.Kind) })
		if wanted && m.ID != c.ID {
			to = append(to, m.ID)
		}
	}
	sent, err := s.Inbox.Broadcast(ctx, inbox.Letter{From: c.ID, Type: in.Type, Text: in.Text, InReplyTo: in.InReplyTo, Turn: c.Turn}, to)
	return broadcast{uuid.NewString(), len(sent), convertAll(sent, s.messageOf), len(to) - len(sent)}, err
}
