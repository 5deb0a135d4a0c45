// Package question is the one way to ask a person something: a permission, a draft's
// review or a signer's confirmation.
//
// A question is stored, so nothing waits in memory and it survives a restart. It is
// put to one address, is answered once, by that address or the operator, and expires.
// A closed one is kept for a while, so that a late answer is known for what it is.
package question

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"
	"unicode"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Schema creates the package's tables.
const Schema = `
CREATE TABLE asked (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	kind       TEXT NOT NULL,
	about      INTEGER NOT NULL,
	request    INTEGER NOT NULL,
	agent      TEXT NOT NULL,
	thread     TEXT NOT NULL,
	addressee  TEXT NOT NULL,
	code       TEXT NOT NULL UNIQUE,
	topic      TEXT NOT NULL,
	text       TEXT NOT NULL,
	asked_at   INTEGER NOT NULL,
	expires_at INTEGER NOT NULL,
	outcome    TEXT NOT NULL
) STRICT;
CREATE INDEX asked_open ON asked (kind, about) WHERE outcome = '';
CREATE TABLE asked_mail (message_id TEXT PRIMARY KEY, question INTEGER NOT NULL REFERENCES asked ON DELETE CASCADE) STRICT;
CREATE INDEX asked_mail_question ON asked_mail (question);`

// DetailSchema adds what helps a person to decide on a permission.
const DetailSchema = `
ALTER TABLE asked ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE asked ADD COLUMN diff TEXT NOT NULL DEFAULT '';
ALTER TABLE asked ADD COLUMN in_folder INTEGER NOT NULL DEFAULT 0;`

// Kind is what is asked.
type Kind string

// The kinds of question, with what each keeps in About, Topic and Text.
const (
	Permission Kind = "permission" // the turn; the tool; the exact command or change
	Review     Kind = "review"     // the draft
	Signer     Kind = "signer"     // nothing; the domain
)

var lifetimes = map[Kind]time.Duration{Permission: 24 * time.Hour, Review: 7 * 24 * time.Hour, Signer: 24 * time.Hour}

// Outcome is how a question was closed. It is empty while it is open.
type Outcome string

// The outcomes, which follow "it was".
const (
	Answered  Outcome = "answered already"
	Withdrawn Outcome = "withdrawn"
	Expired   Outcome = "left unanswered for too long"
)

// Question is one thing that was asked. Its Topic and Text come from an agent.
type Question struct {
	ID      int64  `json:"id"`
	Kind    Kind   `json:"kind"`
	About   int64  `json:"-"`
	Request int64  `json:"request,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Thread  string `json:"thread,omitempty"`
	// Addressee is the address that may answer, beside the operator. It is empty if there is no person to ask.
	Addressee string `json:"addressee,omitempty"`
	// Code is printed in the mail, and ties a reply to it where the Message-ID has been replaced.
	Code      string    `json:"-"`
	Topic     string    `json:"topic,omitempty"`
	Text      string    `json:"text,omitempty"`
	Reason    string    `json:"reason,omitempty"`    // for a permission, in the agent's words
	Diff      string    `json:"diff,omitempty"`      // Text again, if that is an edit
	InFolder  bool      `json:"in_folder,omitempty"` // it is an edit inside the agent's folder
	AskedAt   time.Time `json:"asked_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Outcome   Outcome   `json:"-"`
	// AfterRestore marks one that is asked again because a backup was put back. It is not stored.
	AfterRestore bool `json:"-"`
}

// OutcomeAt is the outcome, also of a question whose time is up and has not been closed yet.
func (q Question) OutcomeAt(now time.Time) Outcome {
	if q.Outcome == "" && !now.Before(q.ExpiresAt) {
		return Expired
	}
	return q.Outcome
}

// Intro begins the sentence that asks for a permission. The tool's name is an agent's word, so only its letters are kept.
func (q Question) Intro() string {
	tool := strings.Join(strings.FieldsFunc(q.Topic, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
	if q.Diff != "" {
		return q.Agent + " wants to make this change"
	}
	if tool == "" || tool == "command" {
		return q.Agent + " wants to run this"
	}
	return q.Agent + " wants to run this, with its tool " + textutil.Truncate(tool, 60)
}

// Shown is the command or change, as a person reads it best.
func (q Question) Shown() string { return textutil.Visible(cmp.Or(q.Diff, q.Text)) }

// Always is what "always" would allow, for the rest of the conversation.
func (q Question) Always() string {
	if q.InFolder {
		return "any change to the files in its folder"
	}
	return "exactly this"
}

// Reference is the words that carry the code in a mail.
func (q Question) Reference() string { return "Correo question " + q.Code }

var reference = lazyregexp.New(`question[\s>]+([A-Z2-7]{12})\b`)

const columns = `kind, about, request, agent, thread, addressee, code, topic, text, reason, diff, in_folder, asked_at, expires_at, outcome`

func (q *Question) fields() []any {
	return []any{&q.Kind, &q.About, &q.Request, &q.Agent, &q.Thread, &q.Addressee, &q.Code, &q.Topic, &q.Text,
		&q.Reason, &q.Diff, &q.InFolder, store.Time(&q.AskedAt), store.Time(&q.ExpiresAt), &q.Outcome}
}

func selectWhere(ctx context.Context, db store.Querier, where string, args ...any) ([]Question, error) {
	return store.All(ctx, db, func(row store.Row) (q Question, err error) {
		err = row.Scan(append(q.fields(), &q.ID)...)
		return q, err
	}, `SELECT `+columns+`, id FROM asked WHERE `+where, args...)
}

// first returns the zero Question if there is none.
func first(all []Question, err error) (Question, error) {
	if len(all) == 0 {
		return Question{}, err
	}
	return all[0], err
}

// Ask stores a question, and gives it its id, code and times.
func Ask(tx *store.Tx, q Question, now time.Time) (Question, error) {
	q.Code, q.AskedAt, q.ExpiresAt = rand.Text()[:12], now, now.Add(lifetimes[q.Kind])
	err := tx.QueryRow(`INSERT INTO asked (`+columns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`, q.fields()...).Scan(&q.ID)
	return q, err
}

// Close closes the open question of a kind about something, if there is one.
func Close(tx *store.Tx, kind Kind, about int64, outcome Outcome) error {
	_, err := tx.Exec(`UPDATE asked SET outcome = ? WHERE outcome = '' AND kind = ? AND about = ?`, outcome, kind, about)
	return err
}

// Get returns a question, or the zero Question.
func Get(tx *store.Tx, id int64) (Question, error) {
	return first(selectWhere(store.InTx, tx, `id = ?`, id))
}

// Answer closes a question, or refuses if it is no longer open.
func Answer(tx *store.Tx, id int64, now time.Time) (Question, error) {
	q, err := Get(tx, id)
	switch {
	case err != nil:
		return q, err
	case q.ID == 0:
		return q, refusal.NotFound.Errorf("there is no question %d; `correo question` lists them", id)
	case q.OutcomeAt(now) != "":
		return q, refusal.Conflict.Errorf("question %d was %s", id, q.OutcomeAt(now))
	}
	_, err = tx.Exec(`UPDATE asked SET outcome = ? WHERE id = ?`, Answered, id)
	return q, err
}

// Open lists the open questions of one kind, oldest first.
func Open(ctx context.Context, db store.Querier, kind Kind) ([]Question, error) {
	return selectWhere(ctx, db, `outcome = '' AND kind = ? ORDER BY id`, kind)
}

// Latest returns the last question of a kind about something, or the zero Question.
func Latest(tx *store.Tx, kind Kind, about int64) (Question, error) {
	return first(selectWhere(store.InTx, tx, `kind = ? AND about = ? ORDER BY id DESC LIMIT 1`, kind, about))
}

// Reviewed lists the drafts that a reviewer has been asked about.
func Reviewed(tx *store.Tx) ([]int64, error) {
	return store.All(store.InTx, tx, store.Column[int64], `SELECT DISTINCT about FROM asked WHERE kind = ?`, Review)
}

// AskedBefore reports whether a request has had a question of that kind.
func AskedBefore(tx *store.Tx, kind Kind, request int64) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM asked WHERE kind = ? AND request = ?)`, kind, request))
}

// Expire closes the questions whose time is up, and returns them.
func Expire(tx *store.Tx, now time.Time) ([]Question, error) {
	overdue, err := selectWhere(store.InTx, tx, `outcome = '' AND expires_at <= ?`, store.At(now))
	if err == nil && len(overdue) > 0 {
		_, err = tx.Exec(`UPDATE asked SET outcome = ? WHERE outcome = '' AND expires_at <= ?`, Expired, store.At(now))
	}
	return overdue, err
}

// Mailed records the Message-ID under which a question was sent.
func Mailed(tx *store.Tx, id int64, messageID string) error {
	_, err := tx.Exec(`INSERT INTO asked_mail VALUES (?, ?)`, messageID, id)
	return err
}

// Rename records that a carrier delivered a mail under an id of its own.
func Rename(tx *store.Tx, ours, delivered string) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO asked_mail SELECT ?, question FROM asked_mail WHERE message_id = ?`, delivered, ours)
	return err
}

// MailedAs returns the question that was sent under a Message-ID, or the zero Question.
func MailedAs(tx *store.Tx, messageID string) (Question, error) {
	return first(selectWhere(store.InTx, tx, `id = (SELECT question FROM asked_mail WHERE message_id = ?)`, messageID))
}

// QuotedIn returns the first question whose reference a text holds, or the zero Question.
func QuotedIn(ctx context.Context, db store.Querier, text string) (Question, error) {
	const most = 20
	var codes []string
	for _, match := range reference().FindAllStringSubmatch(text, most) {
		codes = append(codes, match[1])
	}
	if codes == nil {
		return Question{}, nil
	}
	return first(selectWhere(ctx, db, `code = (SELECT value FROM json_each(?) JOIN asked ON code = value ORDER BY key LIMIT 1)`, store.JSON(&codes)))
}

// Prune forgets the questions that expired, or would have, before a time.
func Prune(ctx context.Context, db *store.DB, before time.Time) error {
	return db.DeleteInSteps(ctx, "asked", "id", `outcome != '' AND expires_at < ?`, store.At(before))
}
