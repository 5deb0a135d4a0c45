package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"correo/mail/account/signin"
)

// session is one signed-in connection. One goroutine uses it.
type session struct {
	client    *imapclient.Client
	conn      *guardedConn
	responses *repairedConn
	host      string
	release   func() bool
	// fetching is the one command that may run beside the session's goroutine,
	// which must wait for it before it sends another.
	fetching sync.WaitGroup
	// announced is set when the server tells of new mail.
	announced atomic.Bool

	swept   bool // every folder has been read once
	primed  bool // the identity fields have been asked for by name
	canIdle bool
	// heardNothing is set if the last IDLE ran its full time.
	heardNothing bool
	namespaces   namespaces
	// lastIdle is the IDLE whose DONE was the last thing sent before the present command, if any.
	lastIdle   *imapclient.IdleCommand
	filesByTag bool     // there are folders named after agents, which IDLE does not cover
	watched    []folder // beside the inbox, as of the last sweep
	listed     []folder // every folder, as of listedAt
	listedAt   time.Time
	selected   string
	validity   uint32
	since      time.Time // when the mailbox was connected
}

// unreachable is a failure before any sign-in was tried.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// open connects and signs in. arrived is called, and must only signal, when the
// server announces mail: a command sent from there would deadlock the client.
func open(ctx context.Context, account signin.Account, timeout time.Duration, arrived func()) (*session, error) {
	credential, err := account.Credential(ctx)
	if err != nil {
		return nil, unreachable{err}
	}
	conn, err := account.Dial(ctx)
	if err != nil {
		return nil, unreachable{err}
	}
	s := &session{conn: &guardedConn{Conn: conn, timeout: timeout}, host: account.Server.Host}
	s.release = context.AfterFunc(ctx, func() { conn.Close() })
	options := &imapclient.Options{
		TLSConfig: account.TLS(),
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: func(data *imapclient.UnilateralDataMailbox) {
			if data.NumMessages != nil {
				s.announced.Store(true)
				arrived()
			}
		}},
	}
	err = s.guard(func() error { return s.greet(account, options) })
	if err != nil {
		err = unreachable{account.Explain(err)}
	} else {
		err = s.signIn(account.Login, credential)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// declined reports whether the server said no, on a connection that still works.
func declined(err error) bool {
	_, ok := errors.AsType[*imap.Error](err)
	return ok
}

// run sends commands under the watchdog.
func (s *session) run(action string, commands func() error) error {
	err := s.guard(commands)
	if err == nil || declined(err) {
		s.lastIdle = nil
	}
	if err != nil {
		return fmt.Errorf("%s at %s: %w", action, s.host, err)
	}
	return nil
}

func (s *session) examine(folder string) (data *imap.SelectData, err error) {
	s.selected = ""
	err = s.run("open "+folder, func() (err error) {
		data, err = s.client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
		return err
	})
	if err == nil {
		s.selected, s.validity = folder, data.UIDValidity
	}
	return data, err
}

// fixUIDs opens a folder for writing once, and writes nothing. Until some client has done
// that, Courier keeps no UIDs, and gives a new UIDVALIDITY each time that it is asked.
func (s *session) fixUIDs(folder string) (*imap.SelectData, error) {
	s.selected = ""
	err := s.run("open "+folder, func() error {
		_, err := s.client.Select(folder, nil).Wait()
		return err
	})
	if err != nil && !declined(err) {
		return nil, err
	}
	return s.examine(folder)
}

func (s *session) search(criteria *imap.SearchCriteria) (uids []imap.UID, err error) {
	err = s.run("search "+s.selected, func() error {
		data, err := s.client.UIDSearch(criteria, nil).Wait()
		if err == nil {
			uids = data.AllUIDs()
		}
		return err
	})
	slices.Sort(uids)
	return uids, err
}

func (s *session) close() {
	s.release()
	s.conn.Close()
	if s.client != nil {
		s.client.Close()
	}
}

// guardedConn is a connection with a watchdog. A proxy or a sleeping laptop can
// leave one open and dead, and only silence shows it.
type guardedConn struct {
	net.Conn
	timeout time.Duration
	moved   atomic.Bool
}

func (c *guardedConn) Read(p []byte) (int, error) {
	defer c.moved.Store(true)
	return c.Conn.Read(p)
}

// Write goes in pieces, so that a long upload is not taken for silence.
func (c *guardedConn) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, 32<<10) {
		n, err := c.Conn.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		c.moved.Store(true)
	}
	return written, nil
}

var errNoAnswer = errors.New("no answer")

// guard runs f, and closes the connection if nothing moves on it meanwhile.
func (c *guardedConn) guard(f func() error) error {
	var stalled atomic.Bool
	done := make(chan struct{})
	defer close(done)
	go func() {
		const looks = 4
		for silent := 0; silent < looks; silent++ {
			select {
			case <-done:
				return
			case <-time.After(c.timeout / looks):
			}
			if c.moved.Swap(false) {
				silent = -1
			}
		}
		stalled.Store(true)
		c.Close()
	}()
	err := f()
	switch {
	case err != nil && stalled.Load():
		return fmt.Errorf("%w for %v", errNoAnswer, c.timeout)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, net.ErrClosed):
		return errors.New("the connection was closed")
	}
	return err
}
