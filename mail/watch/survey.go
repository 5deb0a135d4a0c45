package watch

import (
	"context"
	"time"

	"github.com/emersion/go-imap/v2"

	"correo/agents/base/timing"
	"correo/agents/store"
	"correo/mail/account/signin"
)

// surveyed bounds the folders that are opened at connection, beside the inbox.
const surveyed = 12

// Survey is a mailbox at one moment. Once saved, all that it saw is history.
type Survey struct {
	Idle       bool
	Messages   int    // in the inbox
	Junk, Sent string // the folders' names, if there are any

	at      time.Time
	cursors map[string]cursor
	recent  []seenMail
}

// Look signs in, surveys the mailbox and leaves.
func Look(ctx context.Context, account signin.Account) (*Survey, error) {
	s, err := open(ctx, account, timing.Intervals{}.OrDefaults().Silence, func() {})
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.survey()
}

// Empty is the survey of a mailbox that has just been made.
func Empty() *Survey { return &Survey{at: time.Now()} }

// Save makes everything that the survey saw history, unless the mailbox already
// has a saved survey: see [Forget].
func (v *Survey) Save(tx *store.Tx, mailbox string) error {
	err := tx.QueryRow(`INSERT OR IGNORE INTO mailboxes VALUES (?, ?) RETURNING name`, mailbox, store.At(v.at)).Scan(&mailbox)
	if err != nil {
		return absent(err)
	}
	for folder, c := range v.cursors {
		if err := (ledger{mailbox: mailbox}).advance(tx, folder, c); err != nil {
			return err
		}
	}
	return remember(tx, v.recent)
}

// begin marks existing mail as history, for a mailbox that was written into config.yaml by hand.
func (w *Watcher) begin(ctx context.Context, s *session) error {
	v, err := s.survey()
	if err != nil {
		return err
	}
	s.since = v.at
	return w.DB.Write(ctx, func(tx *store.Tx) error { return v.Save(tx, w.Mailbox) })
}

func (s *session) survey() (*Survey, error) {
	v := &Survey{Idle: s.canIdle, at: time.Now(), cursors: map[string]cursor{}}
	folders, err := s.folders()
	if err != nil {
		return nil, err
	}
	v.Junk, v.Sent = named(folders, junk), named(folders, sent)
	for _, f := range folders[:min(len(folders), surveyed)] {
		if err := s.surveyFolder(v, f.name); err != nil && !declined(err) {
			return nil, err
		}
	}
	return v, s.surveyFolder(v, inbox)
}

func named(folders []folder, r role) string {
	for _, f := range folders {
		if f.role == r {
			return f.name
		}
	}
	return ""
}

// surveyFolder notes where a folder ends, and fingerprints its newest mail, back
// to where the date alone shows that a message is history.
func (s *session) surveyFolder(v *Survey, folder string) error {
	data, err := s.examine(folder)
	if err != nil {
		return err
	}
	v.Messages = int(data.NumMessages) // the inbox is surveyed last
	c := cursor{validity: data.UIDValidity, last: max(data.UIDNext, 1) - 1}
	for end, size, recent := data.NumMessages, uint32(50), true; end > 0 && recent; size = batchSize {
		start := end - min(end, size) + 1
		fetched, err := s.headers(imap.SeqSet{{Start: start, Stop: end}}, identityFields, true)
		if err != nil && !declined(err) {
			return err
		}
		end, recent = start-1, false
		for uid, m := range fetched {
			c.last, v.recent = max(c.last, uid), append(v.recent, seenMail{m.fingerprint, history})
			recent = recent || m.Received.After(v.at.Add(-clockSlack))
		}
	}
	v.cursors[folder] = c
	return nil
}
