package inbox

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Messages stores messages. A new one is withheld from its recipient until it is delivered.
type Messages struct {
	now     func() time.Time
	waiters waiters
}

// NewMessages returns the storage. A nil now means [time.Now].
func NewMessages(now func() time.Time) *Messages {
	if now == nil {
		now = time.Now
	}
	return &Messages{now: now}
}

// Add stores a message. An empty Thread begins a new one. No limit of size applies.
func (s *Messages) Add(tx *store.Tx, m Message, files []attachment.File) (Message, error) {
	if err := s.insert(tx, &m, files); err != nil {
		return Message{}, fmt.Errorf("store a message: %w", err)
	}
	return m, nil
}

func (s *Messages) insert(tx *store.Tx, m *Message, files []attachment.File) error {
	m.CreatedAt = s.now().Truncate(time.Microsecond)
	m.UpdatedAt = m.CreatedAt
	m.Status = cmp.Or(m.Status, Queued)
	m.Thread = cmp.Or(m.Thread, strings.ToLower(rand.Text()[:16]))
	if m.Type == Request {
		m.Fingerprint = newFingerprint()
	}
	m.Files = []File{}
	for _, f := range files {
		m.Files = append(m.Files, File{Name: f.Name, MediaType: cmp.Or(f.MediaType, "application/octet-stream"), Size: len(f.Data)})
	}
	fields := m.fields()
	err := tx.QueryRow(`INSERT INTO messages (`+columns+`) VALUES (?`+strings.Repeat(", ?", len(fields)-1)+`) RETURNING id`, fields...).Scan(&m.ID)
	if err != nil {
		return err
	}
	for i, f := range files {
		if _, err := tx.Exec(`INSERT INTO attachments VALUES (?, ?, ?)`, m.ID, i, f.Data); err != nil {
			return err
		}
	}
	return tx.QueryRow(`UPDATE messages SET root = coalesce((SELECT root FROM messages WHERE thread = ?1 AND id < ?2 LIMIT 1), id)
		WHERE id = ?2 RETURNING root`, m.Thread, m.ID).Scan(&m.Root)
}

func newFingerprint() string {
	sum := sha256.Sum256([]byte(rand.Text()))
	return hex.EncodeToString(sum[:])
}

// Answer is an agent's reply to a request.
type Answer struct {
	Text        string
	Attachments Attached
	Status      Status // what the request becomes; Completed if empty
	Hops        int    // if the work behind it went further than the request had
}

// AddAnswer stores a reply to a request, even to a closed one. Unfinished work stays unread.
func (s *Messages) AddAnswer(tx *store.Tx, request Message, a Answer) (Message, error) {
	a.Status = cmp.Or(a.Status, Completed)
	replies, err := countReplies(tx, request.ID)
	if err != nil {
		return Message{}, err
	}
	closes := a.Status.Closed() && !request.Status.Closed()
	if replies >= maxReplies && !closes {
		return Message{}, refusal.Busy.Errorf("request %d has had %d replies; only one that completes it can follow", request.ID, replies)
	}
	if err := s.Mark(tx, request.ID, a.Status, ""); err != nil {
		return Message{}, err
	}
	reply := replyTo(request, a.Status, a.Text)
	reply.Hops = max(reply.Hops, a.Hops)
	return s.Add(tx, reply, a.Attachments)
}

func countReplies(tx *store.Tx, id int64) (int, error) {
	return store.Column[int](tx.QueryRow(`SELECT count(*) FROM messages WHERE in_reply_to = ? AND type = 'reply' AND NOT notice`, id))
}

// AddNotice stores Correo's words on why there is no answer, or none yet, and gives the request that status.
func (s *Messages) AddNotice(tx *store.Tx, request Message, status Status, text string) (Message, error) {
	if err := s.Mark(tx, request.ID, status, text); err != nil {
		return Message{}, err
	}
	notice := replyTo(request, status, text)
	notice.Notice = true
	return s.Add(tx, notice, nil)
}

func replyTo(request Message, status Status, text string) Message {
	return Message{
		From: request.To, To: request.From, Type: Reply, InReplyTo: request.ID, Thread: request.Thread, Subject: request.Subject,
		Text: text, Status: status, StemsFrom: request.StemsFrom, Hops: request.Hops, Entry: request.Entry,
	}
}

// DeliverNew gives a message to its recipient, in the transaction that has added it.
func (s *Messages) DeliverNew(tx *store.Tx, m Message) (Message, error) {
	m.Place = m.ID
	return m, s.place(tx, m)
}

// Deliver gives a withheld message to its recipient. Any other is left alone.
func (s *Messages) Deliver(tx *store.Tx, id int64) error {
	m, err := Load(store.InTx, tx, id)
	if err != nil || !m.Withheld() {
		return err
	}
	// Spending an id puts it after every message so far, and before all to come.
	if err := tx.QueryRow(`UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'messages' RETURNING seq`).Scan(&m.Place); err != nil {
		return err
	}
	return s.place(tx, m)
}

func (s *Messages) place(tx *store.Tx, m Message) error {
	if m.To.Kind == Instance {
		tx.AfterCommit(func() { s.waiters.wake(m.To.ID) })
	}
	_, err := tx.Exec(`UPDATE messages SET place = ? WHERE id = ?`, m.Place, m.ID)
	return err
}

// Mark sets a message's status. A closed one no longer counts as unread.
func (s *Messages) Mark(tx *store.Tx, id int64, status Status, note string) error {
	_, err := tx.Exec(`UPDATE messages SET status = ?, status_note = ?, updated_at = ? WHERE id = ?`, status, note, store.At(s.now()), id)
	if err != nil || !status.Closed() {
		return err
	}
	return s.Acknowledge(tx, id)
}

// Acknowledge marks a message as read.
func (s *Messages) Acknowledge(tx *store.Tx, id int64) error {
	_, err := tx.Exec(`UPDATE messages SET acknowledged_at = ? WHERE id = ? AND acknowledged_at = 0`, store.At(s.now()), id)
	return err
}

// Reopen makes a request queued and unread again, and withholds it, so that its
// next delivery reaches a recipient whose cursor has passed it.
func (s *Messages) Reopen(tx *store.Tx, id int64) error {
	_, err := tx.Exec(`UPDATE messages SET status = ?, status_note = '', acknowledged_at = 0, place = 0, updated_at = ? WHERE id = ?`,
		Queued, store.At(s.now()), id)
	return err
}

// Rewrite replaces a message's text.
func (s *Messages) Rewrite(tx *store.Tx, id int64, text string) error {
	_, err := tx.Exec(`UPDATE messages SET text = ?, updated_at = ? WHERE id = ?`, text, store.At(s.now()), id)
	return err
}

// Delete removes a message, with its files.
func (s *Messages) Delete(tx *store.Tx, id int64) error {
	_, err := tx.Exec(`DELETE FROM messages WHERE id = ?`, id)
	return err
}
