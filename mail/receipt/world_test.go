package receipt_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/mail/message"
	"correo/mail/receipt"
)

const owner = "tester"

// world is a service on a real database, with a mailbox that it sweeps.
type world struct {
	*receipt.Service
	t    *testing.T
	db   *store.DB
	stop func()

	sweeping sync.Mutex
	mu       sync.Mutex
	unread   []receipt.Mail
	fault    func(context.Context) error // of the mailbox
	sweeps   int
	feed     []string
	deleted  []string
}

// inBubble runs a test on a virtual clock, where sleeping takes no time.
func inBubble(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, db: storetest.Open(t, receipt.Schema, receipt.AddressSchema, receipt.MailFileSchema)}
		w.boot()
		defer func() { w.stop() }()
		test(t, w)
	})
}

func (w *world) boot() {
	w.Service = receipt.New(receipt.Options{
		DB:      w.db,
		Address: func(tag string) (string, error) { return "agents+" + tag + "@example.org", nil },
		Sweep:   w.sweep, Embedded: true,
		Limits:  func() receipt.Limits { return receipt.Limits{MaxTimeout: 10 * time.Minute, Keep: 24 * time.Hour} },
		Event:   func(e receipt.Event) { w.with(func() { w.feed = append(w.feed, e.Text) }) },
		Decided: func(tag string, _ receipt.Receipt) { w.with(func() { w.deleted = append(w.deleted, tag) }) },
	})
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	w.stop = func() { cancel(); running.Wait() }
}

func (w *world) with(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) sweep(ctx context.Context) error {
	var fault func(context.Context) error
	w.with(func() { fault, w.sweeps = w.fault, w.sweeps+1 })
	if fault != nil {
		return fault(ctx)
	}
	w.sweeping.Lock()
	defer w.sweeping.Unlock()
	var batch []receipt.Mail
	w.with(func() { batch, w.unread = w.unread, nil })
	for i := range batch {
		if !w.Wants(ctx, batch[i].Tag) {
			batch[i].Raw = nil
		}
	}
	return w.db.Write(ctx, func(tx *store.Tx) (err error) {
		for _, m := range batch {
			err = errors.Join(err, w.Observe(tx, m))
		}
		return err
	})
}

func (w *world) breakMailbox(fault func(context.Context) error) { w.with(func() { w.fault = fault }) }

func refused(context.Context) error {
	return errors.New("sign in as agents@example.org: password refused")
}

func (w *world) deliver(mails ...receipt.Mail) {
	for _, m := range mails {
		m.ReceivedAt = time.Now().Truncate(time.Second)
		w.with(func() { w.unread = append(w.unread, m) })
	}
}

func (w *world) start(spec receipt.Spec) receipt.Run {
	w.t.Helper()
	run, err := w.Start(w.t.Context(), owner, spec)
	if err != nil {
		w.t.Fatal(err)
	}
	return run
}

func (w *world) wait(run receipt.Run) receipt.Result {
	w.t.Helper()
	result, err := w.Wait(w.t.Context(), owner, run.RunID, time.Hour)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

// pass lets time go by, and everything that was due in it happen.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) told(text string) (found bool) {
	w.with(func() { found = strings.Contains(strings.Join(w.feed, "\n"), text) })
	return found
}

func tagOf(run receipt.Run) string {
	return strings.TrimSuffix(strings.TrimPrefix(run.Address, "agents+"), "@example.org")
}

// letter is a mail to a run. rest is further fields, an empty line and the body.
func letter(run receipt.Run, subject, rest string) receipt.Mail {
	raw := []byte("From: Acme <hello@mail.example.com>\nTo: " + run.Address + "\nSubject: " + subject + "\n" + rest)
	header, _ := message.ReadHeader(raw)
	return receipt.Mail{Tag: tagOf(run), Folder: "INBOX", Header: header, Raw: raw, From: "hello@mail.example.com"}
}

func codeMail(run receipt.Run, code string) receipt.Mail {
	return letter(run, "Sign in", plain("Your code is "+code))
}
