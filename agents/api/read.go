package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
)

const (
	previewMessages = 5
	previewChars    = 200
	sharedSubjects  = 100
)

func (s *server) inboxOperations() []Operation {
	return []Operation{
		Op(Route{Method: http.MethodGet, Path: "/inbox", Tool: "mailbox_messages", For: agents,
			Summary: "Read your inbox, oldest first. Reading acknowledges nothing."}, s.received),
		Op(Route{Method: http.MethodGet, Path: "/outbox", Tool: "mailbox_outbox", For: agents,
			Summary: "List what you have sent, with each request's status."}, s.sent),
		Op(Route{Method: http.MethodGet, Path: "/inbox/summary", Tool: "mailbox_check", For: agents,
			Summary: "See who you are in the directory, and the first few unread messages."}, s.summary),
		Op(Route{Method: http.MethodGet, Path: "/inbox/wait", Tool: "mailbox_wait", For: chats,
			Summary: "Wait up to 25 seconds for an unread message. Use it only when you have nothing else to do."}, s.wait),
		Op(Route{Method: http.MethodPost, Path: "/inbox/{message_id}/ack", Tool: "mailbox_ack", For: agents,
			Summary: "Mark a message as read."}, s.ack),
		Op(Route{Method: http.MethodGet, Path: "/inbox/count", For: agents, Summary: "Count your unread messages, and all of them."},
			func(ctx context.Context, c directory.Caller, _ struct{}) (counts, error) { return s.count(ctx, c.ID) }),
		Op(Route{Method: http.MethodGet, Path: "/profiles/{profile_id}/activity", Tool: "mailbox_profile_activity", For: agents,
			Summary: "See how much waits for each chat of your own profile, with the subjects that senders chose to share."}, s.activity),
		Op(Route{Method: http.MethodGet, Path: "/messages/{message_id}", Tool: "mailbox_get_message", For: agents,
			Summary: "Read one message that you sent or were sent."}, s.message),
		Op(Route{Method: http.MethodGet, Path: "/threads/{message_id}", Tool: "mailbox_thread", For: agents,
			Summary: "Read a thread, given its id or the id of any of its messages."}, s.thread),
	}
}

type cursor struct {
	After int64 `json:"after_id,omitempty" jsonschema:"the last page's next_after_id"`
	Limit *int  `json:"limit,omitempty" jsonschema:"50 unless given, and 200 at most"`
}

type listInput struct {
	cursor
	Status   inbox.Status `json:"status,omitempty"`
	Thread   int64        `json:"thread_id,omitempty"`
	HasFiles *bool        `json:"has_attachments,omitempty"`
}

func (in listInput) filter() (inbox.Filter, error) {
	limit, err := pageSize(in.Limit)
	if err != nil {
		return inbox.Filter{}, err
	}
	filter := inbox.Filter{After: in.After, Limit: limit, Status: in.Status, Thread: in.Thread, HasFiles: in.HasFiles}
	return filter, notNegative("after_id", in.After)
}

type page struct {
	Messages []Message `json:"messages"`
	More     bool      `json:"has_more"`
	Next     int64     `json:"next_after_id"`
}

func (s *server) pageOf(p inbox.Page, err error) (page, error) {
	return page{convertAll(p.Messages, s.messageOf), p.More, p.Next}, err
}

func (s *server) received(ctx context.Context, c directory.Caller, in struct {
	listInput
	UnreadOnly *bool `json:"unread_only,omitempty" jsonschema:"true unless given"`
}) (page, error) {
	f, err := in.filter()
	if err != nil {
		return page{}, err
	}
	f.Unread = in.UnreadOnly == nil || *in.UnreadOnly
	return s.pageOf(s.Inbox.Received(ctx, c.ID, f))
}

func (s *server) sent(ctx context.Context, c directory.Caller, in listInput) (page, error) {
	f, err := in.filter()
	if err != nil {
		return page{}, err
	}
	return s.pageOf(s.Inbox.Sent(ctx, c.ID, f))
}

type thread struct {
	ID int64 `json:"thread_id"`
	page
}

func (s *server) thread(ctx context.Context, c directory.Caller, in struct {
	messageRef
	cursor
}) (thread, error) {
	f, err := listInput{cursor: in.cursor, Thread: in.MessageID}.filter()
	if err != nil {
		return thread{}, err
	}
	root, found, err := s.Inbox.Thread(ctx, c.ID, f)
	p, err := s.pageOf(found, err)
	return thread{root, p}, err
}

func (s *server) message(ctx context.Context, c directory.Caller, in messageRef) (Message, error) {
	m, err := s.Inbox.Get(ctx, c.ID, in.MessageID)
	return s.messageOf(m), err
}

type counts struct {
	Pending int `json:"pending"`
	Total   int `json:"total"`
}

func (s *server) count(ctx context.Context, instance string) (counts, error) {
	pending, errPending := s.Inbox.Unread(ctx, instance)
	total, err := s.Inbox.Total(ctx, instance)
	return counts{pending, total}, cmp.Or(errPending, err)
}

type summary struct {
	counts
	Instance agent     `json:"instance"`
	Preview  []Message `json:"preview" jsonschema:"with long texts cut short"`
	More     bool      `json:"has_more"`
}

func (s *server) summary(ctx context.Context, c directory.Caller, _ struct{}) (summary, error) {
	me, errMe := s.Directory.Instance(c.ID)
	counted, errCount := s.count(ctx, c.ID)
	first, err := s.pageOf(s.Inbox.Received(ctx, c.ID, inbox.Filter{Unread: true, Limit: previewMessages}))
	for i, m := range first.Messages {
		if text := []rune(m.Text); len(text) > previewChars {
			first.Messages[i].Text = string(text[:previewChars]) + "… (cut short: read the whole message)"
		}
	}
	return summary{counted, agentOf(me), first.Messages, first.More}, cmp.Or(errMe, errCount, err)
}

type waitInput struct {
	After   int64    `json:"after_id,omitempty" jsonschema:"the last wait's event_cursor, to pass over what you have seen"`
	Timeout *float64 `json:"timeout,omitempty" jsonschema:"seconds, from 1 to 25; 25 unless given"`
}

type waited struct {
	Changed   bool   `json:"changed"`
	MessageID *int64 `json:"message_id"`
	After     int64  `json:"after_id"`
	Cursor    int64  `json:"event_cursor"`
	Millis    int64  `json:"waited_ms"`
}

func (s *server) wait(ctx context.Context, c directory.Caller, in waitInput) (waited, error) {
	seconds, err := inRange("timeout", in.Timeout, MaxWait.Seconds(), 1, MaxWait.Seconds())
	if err != nil {
		return waited{}, err
	}
	if err := notNegative("after_id", in.After); err != nil {
		return waited{}, err
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	defer cancel()
	m, err := s.Inbox.Wait(ctx, c.ID, in.After)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return waited{m.ID != 0, optional(m.ID), in.After, max(in.After, m.Place), time.Since(start).Milliseconds()}, err
}

type acknowledged struct {
	ID           int64 `json:"id"`
	Acknowledged bool  `json:"acknowledged"`
}

func (s *server) ack(ctx context.Context, c directory.Caller, in messageRef) (acknowledged, error) {
	return acknowledged{in.MessageID, true}, s.Inbox.Ack(ctx, c.ID, in.MessageID)
}

type sharedSubject struct {
	ID      int64  `json:"id"`
	Subject string `json:"subject"`
	Created string `json:"created_at_iso"`
}

type instanceActivity struct {
	ID   string `json:"instance_id"`
	Name string `json:"instance_name"`
	counts
	Subjects []sharedSubject `json:"shared_subjects"`
}

type activity struct {
	ProfileID string             `json:"profile_id"`
	Instances []instanceActivity `json:"instances"`
	Pending   int                `json:"pending_total"`
}

func (s *server) activity(ctx context.Context, c directory.Caller, in profileRef) (activity, error) {
	members, _, err := s.Directory.Discover(directory.Query{Profile: c.Profile})
	if err := cmp.Or(in.ownedBy(c), err); err != nil {
		return activity{}, err
	}
	all := activity{ProfileID: c.Profile}
	for _, member := range members {
		counted, errCount := s.count(ctx, member.ID)
		shared, err := s.Inbox.SharedSubjects(ctx, member.ID, sharedSubjects)
		if err := cmp.Or(errCount, err); err != nil {
			return activity{}, err
		}
		subjects := convertAll(shared, func(m inbox.Message) sharedSubject {
			return sharedSubject{m.ID, m.Subject, m.CreatedAt.UTC().Format(time.RFC3339)}
		})
		all.Instances = append(all.Instances, instanceActivity{member.ID, member.InstanceName, counted, subjects})
		all.Pending += counted.Pending
	}
	return all, nil
}
