// Package notice paces the mail that Correo writes in its own words.
//
// A responder that answers whatever it gets would turn notices into a loop, so they
// are capped for each thread and sender, and far higher for the list entry, which stops
// a responder that changes its address. A notice over a cap is put off, and later
// leaves in one mail with the sender's others.
package notice

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Schema creates the package's tables. They replace format 1's count for each entry.
const Schema = `
DROP TABLE notices;
CREATE TABLE notices_sent (entry TEXT NOT NULL, sender TEXT NOT NULL, thread TEXT NOT NULL, class INTEGER NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX notices_sent_entry ON notices_sent (entry, class);
CREATE TABLE notices_put_off (
	id      INTEGER PRIMARY KEY,
	sender  TEXT NOT NULL,
	class INTEGER NOT NULL,
	request INTEGER,
	notice  TEXT NOT NULL,
	UNIQUE (request, sender) -- only the latest word on a request is worth sending
) STRICT;
CREATE INDEX notices_put_off_sender ON notices_put_off (sender);`

// Notice is one thing to tell a sender, under the mail that it is about.
type Notice struct {
	Original thread.Original `json:"original"`
	Thread   string          `json:"thread,omitempty"`
	Request  int64           `json:"request,omitempty"`
	Reply    int64           `json:"reply,omitempty"` // the inbox message that holds it
	Text     string          `json:"text"`
	Class    Class           `json:"class"`
}

// Class is what a notice is counted with, so that one kind never keeps back another.
type Class int

// The stored values must not change.
const (
	Trouble Class = iota // why there is no answer
	Routine              // the reply to /status, or a note that work goes on
	Alert                // to the operator
)

// counts are notices in the last hour and the last day.
type counts struct{ threadHour, threadDay, senderHour, entryHour, entryDay int }

var caps = map[Class]counts{
	Trouble: {threadHour: 3, threadDay: 12, senderHour: 10, entryHour: 60, entryDay: 300},
	Routine: {threadHour: 30, threadDay: 100, senderHour: 30, entryHour: 200, entryDay: 1000},
	Alert:   {threadHour: 6, threadDay: 24, senderHour: 6, entryHour: 6, entryDay: 24},
}

// Submit returns what to mail now: n, merged with whatever was put off for its sender.
// If n is over a cap, it is put off too, and ok is false.
func Submit(tx *store.Tx, n Notice, now time.Time) (merged Notice, ok bool, err error) {
	_, err = tx.Exec(`REPLACE INTO notices_put_off (sender, class, request, notice) VALUES (?, ?, nullif(?, 0), ?)`,
		n.Original.Sender, n.Class, n.Request, store.JSON(&n))
	if err != nil {
		return n, false, err
	}
	return release(tx, n, now)
}

// Withdraw forgets what was put off about a request, since it has been answered.
func Withdraw(tx *store.Tx, request int64) error {
	_, err := tx.Exec(`DELETE FROM notices_put_off WHERE request = ?`, request)
	return err
}

// Recipients returns the recipient of each notice that is put off.
func Recipients(ctx context.Context, q store.Querier) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT sender FROM notices_put_off`)
}

// GiveUpOn forgets what was put off for someone who is off the list.
func GiveUpOn(tx *store.Tx, recipient string) error {
	_, err := tx.Exec(`DELETE FROM notices_put_off WHERE sender = ?`, recipient)
	return err
}

// AnyPutOff reports whether any notice is put off.
func AnyPutOff(ctx context.Context, q store.Querier) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM notices_put_off)`))
}

// Due returns the notices that were put off and may be mailed now, merged for each sender.
func Due(tx *store.Tx, now time.Time) (due []Notice, err error) {
	newest, err := putOff(tx, `id IN (SELECT max(id) FROM notices_put_off GROUP BY sender, class, notice ->> 'thread') ORDER BY id DESC`)
	for _, n := range newest {
		if slices.ContainsFunc(due, func(d Notice) bool { return d.Original.Sender == n.Original.Sender && d.Class == n.Class }) {
			continue
		}
		merged, ok, err := release(tx, n, now)
		if err != nil {
			return nil, err
		} else if ok {
			due = append(due, merged)
		}
	}
	return due, err
}

func putOff(tx *store.Tx, where string, args ...any) ([]Notice, error) {
	return store.All(store.InTx, tx, func(row store.Row) (n Notice, err error) {
		err = row.Scan(store.JSON(&n))
		return n, err
	}, `SELECT notice FROM notices_put_off WHERE `+where, args...)
}

// release takes all that waits for n's sender, to go under n's mail, if the caps allow one more.
func release(tx *store.Tx, n Notice, now time.Time) (_ Notice, ok bool, err error) {
	if ok, err = spend(tx, n, now); err != nil || !ok {
		return n, false, err
	}
	all, err := putOff(tx, `sender = ? AND class = ? ORDER BY id`, n.Original.Sender, n.Class)
	if err != nil {
		return n, false, err
	}
	if len(all) > 1 && n.Class == Alert {
		n.Text = latest(all)
	} else if len(all) > 1 {
		n.Text = merge(all)
	}
	_, err = tx.Exec(`DELETE FROM notices_put_off WHERE sender = ? AND class = ?`, n.Original.Sender, n.Class)
	return n, err == nil, err
}

// spend counts n, unless a cap is reached. Notices from the future count too, so that
// a clock set back forgets none, but not for longer than a day.
func spend(tx *store.Tx, n Notice, now time.Time) (bool, error) {
	const day = 24 * time.Hour
	_, err := tx.Exec(`DELETE FROM notices_sent WHERE entry = ? AND abs(at - ?) >= ?`, n.Original.Entry, store.At(now), day.Microseconds())
	if err != nil {
		return false, err
	}
	var sent counts
	err = tx.QueryRow(`SELECT count(*) FILTER (WHERE in_thread AND recent), count(*) FILTER (WHERE in_thread),
			count(*) FILTER (WHERE to_sender AND recent), count(*) FILTER (WHERE recent), count(*)
		FROM (SELECT sender = ?1 AS to_sender, sender = ?1 AND thread = ?2 AS in_thread, abs(at - ?3) < ?4 AS recent
			FROM notices_sent WHERE entry = ?5 AND class = ?6)`,
		n.Original.Sender, n.Thread, store.At(now), time.Hour.Microseconds(), n.Original.Entry, n.Class).
		Scan(&sent.threadHour, &sent.threadDay, &sent.senderHour, &sent.entryHour, &sent.entryDay)
	most := caps[n.Class]
	if err != nil || sent.threadHour >= most.threadHour || sent.threadDay >= most.threadDay ||
		sent.senderHour >= most.senderHour || sent.entryHour >= most.entryHour || sent.entryDay >= most.entryDay {
		return false, err
	}
	_, err = tx.Exec(`INSERT INTO notices_sent VALUES (?, ?, ?, ?, ?)`, n.Original.Entry, n.Original.Sender, n.Thread, n.Class, store.At(now))
	return err == nil, err
}

// merge says each different thing once, above the subjects of the mails that it is about.
func merge(all []Notice) string {
	const mostSubjects = 20
	var texts []string
	subjects := map[string][]string{}
	for _, n := range all {
		if subjects[n.Text] == nil {
			texts = append(texts, n.Text)
		}
		subject := "(no subject)"
		if n.Original.Subject != "" {
			subject = reply.Literal(textutil.Truncate(n.Original.Subject, 100))
		}
		subjects[n.Text] = append(subjects[n.Text], subject)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "This is about %d of your mails.\n", len(all))
	for _, text := range texts {
		fmt.Fprintf(&b, "\n%s\n\nAbout:\n\n%s\n", text, textutil.Bullets(subjects[text], mostSubjects))
	}
	return b.String()
}

// latest tells the last few in their order, since each may undo the one before.
func latest(all []Notice) string {
	const most = 20
	texts := []string{fmt.Sprintf("%d alerts came too fast to be mailed one by one. The latest is last.", len(all))}
	for _, n := range all[max(0, len(all)-most):] {
		texts = append(texts, n.Text)
	}
	return strings.Join(texts, "\n\n---\n\n")
}
