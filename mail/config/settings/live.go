package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"correo/agents/base/remedy"
	"correo/mail/account/discover"
	"correo/mail/config"
	"correo/secrets/atomicfile"
)

// Options are where the settings are, and who hears of a change.
type Options struct {
	Home config.Home
	// Embedded, if set, stands in for the mailbox of config.yaml.
	Embedded *config.Mailbox
	// Prepare completes a snapshot before anyone sees it.
	Prepare func(context.Context, *Snapshot) error
	// Applied follows each snapshot's coming into force. The first time, old is nil.
	Applied func(ctx context.Context, old, now *Snapshot)
	// Reloaded hears of each edit by hand, and why it is not in force if it is not.
	Reloaded func(error)
}

// Live is the settings in force. It is safe for concurrent use.
type Live struct {
	options  Options
	changing sync.Mutex // held while the snapshot is being replaced
	snapshot atomic.Pointer[Snapshot]
	stamp    atomic.Pointer[fileStamp]
}

// New returns settings that have yet to be loaded.
func New(o Options) *Live { return &Live{options: o} }

// Load reads config.yaml and puts it in force.
func (l *Live) Load(ctx context.Context) error {
	path := l.options.Home.ConfigFile()
	stamp := stampOf(path)
	c, err := config.Load(path)
	if err != nil {
		return err
	}
	return l.apply(ctx, c, stamp, nil)
}

// Get returns the settings without looking at the file, so it is safe in a transaction.
func (l *Live) Get() *Snapshot { return l.snapshot.Load() }

// Lists reports whether an address is on the list at this moment.
func (l *Live) Lists(address string) bool { return l.Get().Lists(address) }

// Change edits config.yaml and puts the result in force. Every action that
// alters a setting comes through here. If it fails, nothing has changed.
func (l *Live) Change(ctx context.Context, edit func(*config.Config) error) (*Snapshot, error) {
	return l.ChangeWith(ctx, edit, nil)
}

// ChangeWith is Change for settings that go with a secret. last stores that, once
// all else has worked; if it fails, the old settings are put back.
func (l *Live) ChangeWith(ctx context.Context, edit func(*config.Config) error, last func() error) (*Snapshot, error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	path, old := l.options.Home.ConfigFile(), l.Get()
	if stampOf(path).size == 0 && !old.empty() {
		return nil, errVanished(path)
	}
	before, missing := os.ReadFile(path)
	c, err := config.Update(path, edit)
	if err != nil {
		return nil, err
	}
	if err = l.apply(ctx, c, stampOf(path), last); err == nil {
		return l.Get(), nil
	}
	undo := func() error { return atomicfile.Write(path, before) }
	if missing != nil {
		undo = func() error { return os.RemoveAll(path) }
	}
	_ = l.options.Prepare(context.WithoutCancel(ctx), new(*old)) // or else the file's new stamp has it tried again
	return nil, errors.Join(err, undo())
}

// fileStamp changes when a file does. A missing file's is zero.
type fileStamp struct{ size, modified int64 }

func stampOf(path string) *fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return &fileStamp{}
	}
	return &fileStamp{info.Size(), info.ModTime().UnixNano()}
}

func errVanished(path string) error {
	return remedy.Wrap(fmt.Errorf("%s is missing or empty", path), "put it back")
}

// Fresh returns the settings, after taking in any edit that was made by hand.
func (l *Live) Fresh(ctx context.Context) *Snapshot {
	path := l.options.Home.ConfigFile()
	if *stampOf(path) == *l.stamp.Load() {
		return l.Get()
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	stamp := stampOf(path)
	if *stamp == *l.stamp.Load() {
		return l.Get()
	}
	// An editor may be half way through saving, and half a file can be valid.
	for last := (&fileStamp{size: -1}); *stamp != *last; last, stamp = stamp, stampOf(path) {
		time.Sleep(50 * time.Millisecond)
	}
	c, err := config.Load(path)
	if stamp.size == 0 && !l.Get().empty() {
		err = cmp.Or(err, errVanished(path))
	}
	if err != nil {
		defer l.stamp.Store(stamp) // it stays broken until it changes again
	} else {
		err = l.apply(ctx, c, stamp, nil)
	}
	l.options.Reloaded(err)
	return l.Get()
}

// apply notes the file's stamp only once its settings are in force, so that
// nobody who finds the stamp unchanged can still judge by the old ones.
func (l *Live) apply(ctx context.Context, c *config.Config, stamp *fileStamp, last func() error) error {
	ctx = context.WithoutCancel(ctx)
	s := &Snapshot{Config: c, Home: l.options.Home, Embedded: l.options.Embedded != nil, Limits: c.Limits.InForce()}
	if s.Embedded {
		c.Mailbox = *l.options.Embedded
	}
	s.Gate.Policy = Policy(c)
	s.Provider, _ = discover.ByHost(c.Mailbox.IMAPHost())
	if err := l.options.Prepare(ctx, s); err != nil {
		return err
	}
	if last != nil {
		if err := last(); err != nil {
			return err
		}
	}
	l.options.Applied(ctx, l.snapshot.Swap(s), s)
	l.stamp.Store(stamp)
	return nil
}
