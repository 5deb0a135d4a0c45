package inbox

import (
	"context"

	"correo/agents/attachment"
	"correo/agents/refusal"
	"correo/agents/store"
)

// selectWhere returns the messages that an SQL condition matches, whoever they belong to.
func selectWhere(ctx context.Context, q store.Querier, where string, args ...any) ([]Message, error) {
	return store.All(ctx, q, scan, `SELECT `+columns+`, id FROM messages WHERE `+where, args...)
}

// Load returns a message, whoever it belongs to.
func Load(ctx context.Context, q store.Querier, id int64) (Message, error) {
	return one(ctx, q, id, `id = ?`, id)
}

// Attachments returns the content of a message's files.
func Attachments(ctx context.Context, q store.Querier, m Message) ([]attachment.File, error) {
	var files []attachment.File
	for i := range m.Files {
		f, err := LoadFile(ctx, q, m, i)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// LoadFile returns one of a message's attachments.
func LoadFile(ctx context.Context, q store.Querier, m Message, i int) (attachment.File, error) {
	f := attachment.File{Name: m.Files[i].Name, MediaType: m.Files[i].MediaType}
	err := q.QueryRowContext(ctx, `SELECT data FROM attachments WHERE message_id = ? AND position = ?`, m.ID, i).Scan((*blob)(&f.Data))
	return f, err
}

// blob keeps the driver's own copy of a value, which database/sql would copy once more.
type blob []byte

func (b *blob) Scan(value any) error {
	*b, _ = value.([]byte) // NULL is an empty file
	return nil
}

// The conditions under which the instance ?1 may read a message.
const (
	toCaller   = `to_kind = 'instance' AND to_id = ?1 AND place > 0`
	fromCaller = `from_kind = 'instance' AND from_id = ?1`
	ofCaller   = `(` + toCaller + ` OR ` + fromCaller + `)`
)

// An outsider cannot tell a message that is not theirs from one that does not exist.
func missing(id int64) error { return refusal.NotFound.Errorf("there is no message %d", id) }

func one(ctx context.Context, q store.Querier, id int64, where string, args ...any) (Message, error) {
	found, err := selectWhere(ctx, q, where, args...)
	if err != nil {
		return Message{}, err
	}
	if len(found) == 0 {
		return Message{}, missing(id)
	}
	return found[0], nil
}

func visible(ctx context.Context, q store.Querier, caller string, id int64) (Message, error) {
	return one(ctx, q, id, ofCaller+` AND id = ?2`, caller, id)
}

func received(ctx context.Context, q store.Querier, caller string, id int64) (Message, error) {
	return one(ctx, q, id, toCaller+` AND id = ?2`, caller, id)
}

// Get returns a message to one of its two parties.
func (in *Inbox) Get(ctx context.Context, caller string, id int64) (Message, error) {
	return visible(ctx, in.db, caller, id)
}

// Attachment returns one of a message's files, counted from 0, to one of its two parties.
func (in *Inbox) Attachment(ctx context.Context, caller string, id int64, index int) (attachment.File, error) {
	m, err := in.Get(ctx, caller, id)
	if err != nil {
		return attachment.File{}, err
	}
	if index < 0 || index >= len(m.Files) {
		return attachment.File{}, refusal.NotFound.Errorf("message %d has no attachment %d", id, index)
	}
	return LoadFile(ctx, in.db, m, index)
}

// Filter narrows a listing. Zero fields other than Limit match everything.
type Filter struct {
	After    int64
	Limit    int
	Status   Status
	Thread   int64 // the id of any of its messages
	HasFiles *bool
	Unread   bool
}

// Page is part of a listing, oldest first.
type Page struct {
	Messages []Message
	More     bool
	Next     int64 // the After of the next page
}

// Received lists what an instance was sent.
func (in *Inbox) Received(ctx context.Context, caller string, f Filter) (Page, error) {
	return in.list(ctx, toCaller, true, caller, f)
}

// Sent lists what an instance sent.
func (in *Inbox) Sent(ctx context.Context, caller string, f Filter) (Page, error) {
	return in.list(ctx, fromCaller, false, caller, f)
}

// Thread lists the part of f.Thread that an instance sent or was sent.
func (in *Inbox) Thread(ctx context.Context, caller string, f Filter) (root int64, page Page, err error) {
	first, err := in.list(ctx, ofCaller, false, caller, Filter{Thread: f.Thread, Limit: 1})
	if err != nil {
		return 0, page, err
	}
	if f.Thread == 0 || len(first.Messages) == 0 {
		return 0, page, refusal.NotFound.Errorf("there is no thread %d", f.Thread)
	}
	page, err = in.list(ctx, ofCaller, false, caller, f)
	return first.Messages[0].Root, page, err
}

func (in *Inbox) list(ctx context.Context, where string, byPlace bool, caller string, f Filter) (Page, error) {
	if f.Status != "" {
		if err := checkStatus(f.Status); err != nil {
			return Page{}, err
		}
	}
	order := "id"
	if byPlace {
		order = "place"
	}
	if f.Unread {
		where += ` AND acknowledged_at = 0`
	}
	if f.Thread != 0 {
		// A thread keeps the id of its first message, also once that is deleted.
		where += ` AND thread = coalesce((SELECT thread FROM messages WHERE id = ?2), (SELECT thread FROM messages WHERE root = ?2))`
	}
	found, err := selectWhere(ctx, in.db, where+` AND `+order+` > ?3 AND ?4 IN ('', status) AND (?5 IS NULL OR ?5 = (files != '[]'))
		ORDER BY `+order+` LIMIT ?6`, caller, f.Thread, f.After, f.Status, f.HasFiles, f.Limit+1)
	page := Page{Messages: found[:min(len(found), f.Limit)], More: len(found) > f.Limit, Next: f.After}
	for _, m := range page.Messages {
		page.Next = m.ID
		if byPlace {
			page.Next = m.Place
		}
	}
	return page, err
}

// SharedSubjects lists an instance's first unread messages whose senders let its profile see their subjects.
func (in *Inbox) SharedSubjects(ctx context.Context, instance string, limit int) ([]Message, error) {
	return selectWhere(ctx, in.db, toCaller+` AND acknowledged_at = 0 AND share_subject ORDER BY place LIMIT ?2`, instance, limit)
}

// Unread counts the messages that an instance has not acknowledged.
func (in *Inbox) Unread(ctx context.Context, caller string) (int, error) {
	return in.count(ctx, toCaller+` AND acknowledged_at = 0`, caller)
}

// Total counts the messages in an instance's inbox.
func (in *Inbox) Total(ctx context.Context, caller string) (int, error) {
	return in.count(ctx, toCaller, caller)
}

func (in *Inbox) count(ctx context.Context, where, caller string) (int, error) {
	return store.Column[int](in.db.QueryRowContext(ctx, `SELECT count(*) FROM messages WHERE `+where, caller))
}
