package watch

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-imap/v2"

	"correo/agents/base/bug"
	"correo/agents/store"
	"correo/mail/message"
)

// Place is where a message is, for as long as its folder keeps its UIDVALIDITY.
type Place struct {
	Folder   string `json:"folder"`
	Validity uint32 `json:"validity"`
	UID      uint32 `json:"uid"`
}

// Message is one new message. Its methods work only while it is being judged.
type Message struct {
	Place
	Tag      string // that its folder is named after, if any
	Junk     bool
	Received time.Time // by the server's clock; it may be zero before Complete
	Size     int64     // likewise
	// Header holds at least Options.Fields. Unreadable is set if it came, and makes no sense.
	Header     message.Header
	Unreadable error
	// Barred means that a message with the same fingerprint was barred.
	Barred bool
	// Forced means that the operator asked for another judgement.
	Forced bool
	// Attempts counts the times that it has been deferred.
	Attempts int

	fingerprint int64
	whole       bool
	session     *session
	broken      error // the connection failed while fetching it
}

// Outcome is what becomes of a message.
type Outcome struct {
	// Commit, if set, runs in the transaction that moves the cursor. If it fails, it is
	// undone, the message is deferred, and Failed runs in its place.
	Commit, Failed func(*store.Tx) error
	// Committed, if set, runs once the outcome is stored.
	Committed func()
	// Urgent commits before the next message is judged, and not with the batch.
	Urgent bool
	Seen   SeenState
}

// SeenState is how a message is remembered, should it turn up again under another UID.
type SeenState int

// The stored values must not change.
const (
	// Unseen leaves no trace, so that mail rescued from Junk is new.
	Unseen SeenState = iota
	// Seen spares it a rescan. Anywhere else it is judged afresh, so that a
	// forgery cannot keep out the genuine mail that it imitates.
	Seen
	// Barred also tells the judge, wherever it turns up.
	Barred
	history
)

// clockSlack is how far the server's clock may lag ours without new mail being
// taken for history. Mail from those last minutes is told by its fingerprint.
const clockSlack = 2 * time.Minute

func (m *Message) old() bool {
	return !m.Received.IsZero() && m.Received.Before(m.session.since.Add(-clockSlack))
}

var errHistory = errors.New("older than the connection")

// Complete fetches the rest of the header, and the time of arrival. A judge must
// call it before it acts on a message, and return its error: that is also how
// the message can turn out to be history.
func (m *Message) Complete() error {
	if m.whole {
		return nil
	}
	raw, err := m.download(&imap.FetchItemBodySection{Peek: true, Specifier: imap.PartSpecifierHeader})
	if err != nil {
		return err
	} else if m.old() {
		return errHistory
	}
	m.whole = true
	m.readHeader(raw)
	return nil
}

// readHeader takes a header that trips the parser for an unreadable one.
func (m *Message) readHeader(raw []byte) {
	m.Header = message.Header{}
	m.Unreadable = bug.Catch(func() (err error) {
		m.Header, err = message.ReadHeader(raw)
		return err
	})
}

// Body downloads the raw message.
func (m *Message) Body() ([]byte, error) {
	return m.download(&imap.FetchItemBodySection{Peek: true})
}

// Beginning downloads the first n bytes of the raw message.
func (m *Message) Beginning(n int64) ([]byte, error) {
	return m.download(&imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: n}})
}

func (m *Message) download(section *imap.FetchItemBodySection) (raw []byte, err error) {
	m.session.fetching.Wait()
	action, undated := fmt.Sprintf("fetch message %d of %s", m.UID, m.Folder), m.Received.IsZero()
	options := &imap.FetchOptions{UID: true, InternalDate: undated, RFC822Size: undated, BodySection: []*imap.FetchItemBodySection{section}}
	err = m.session.fetch(action, imap.UIDSetNum(imap.UID(m.UID)), options, func(a fetchResult) {
		raw = a.raw
		if undated {
			m.Received, m.Size = a.received, a.size
		}
	})
	if err == nil && len(raw) == 0 {
		return nil, fmt.Errorf("%s: %s answered without it", action, m.session.host)
	} else if err != nil && !declined(err) {
		m.broken = err
	}
	return raw, err
}

// identityFields tell a message wherever it is moved. Fingerprints are stored,
// so these must not change.
var identityFields = []string{"From", "To", "Cc", "Subject", "Content-Type", "Message-ID", "Date"}

func fingerprintOf(m *Message) int64 {
	text := make([]byte, 0, 512)
	for _, name := range identityFields {
		text = append(append(text, m.Header.Get(name)...), 0)
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// headers fetches the given fields, or with nil whole headers, from the selected
// folder. It returns what came even when the command failed part way.
func (s *session) headers(set imap.NumSet, fields []string, dated bool) (map[imap.UID]*Message, error) {
	section := &imap.FetchItemBodySection{Peek: true, Specifier: imap.PartSpecifierHeader, HeaderFields: fields}
	options := &imap.FetchOptions{UID: true, InternalDate: dated, RFC822Size: dated, BodySection: []*imap.FetchItemBodySection{section}}
	s.primed = s.primed || fields != nil
	fetched := map[imap.UID]*Message{}
	err := s.fetch("fetch headers from "+s.selected, set, options, func(a fetchResult) {
		if a.raw == nil {
			return
		}
		m := &Message{Place: Place{s.selected, s.validity, uint32(a.uid)}, Received: a.received, Size: a.size, whole: fields == nil, session: s}
		m.readHeader(a.raw)
		m.fingerprint, fetched[a.uid] = fingerprintOf(m), m
	})
	return fetched, err
}
