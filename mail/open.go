package mail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"correo/agents/base/remedy"
	"correo/agents/directory"
	"correo/agents/question"
	"correo/agents/store"
	"correo/mail/account"
	"correo/mail/config"
	"correo/mail/embedded"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/restore"
	"correo/mail/watch"
	"correo/secrets"
	"correo/secrets/atomicfile"
)

// ErrLocked is returned while another process has the home open.
var ErrLocked = errors.New("another Correo is using this home")

// Open takes the home's lock and loads its state.
func Open(ctx context.Context, o Options) (_ *Engine, err error) {
	if o.LookupTXT == nil {
		o.LookupTXT = net.DefaultResolver.LookupTXT
	}
	e := &Engine{options: o, secrets: secrets.Open(o.Home.Secrets(), o.Secrets), keys: exchange.NewKeyCache(o.LookupTXT)}
	e.credentials = account.New(o.Home, e.secrets)
	defer func() {
		if err != nil {
			e.Close()
		}
	}()
	if err := e.takeLock(); err != nil {
		return nil, err
	}
	if err := requireSettings(ctx, o.Home); err != nil {
		return nil, err
	}
	if err := e.openStores(ctx); err != nil {
		return nil, err
	}
	e.join()
	if err := e.settings.Load(ctx); err != nil {
		return nil, e.db.Explain(err)
	}
	e.feed.Prune(retention(e.settings.Get(), time.Now()))
	e.warnOfLostDatabase()
	if o.LookOnly {
		return e, nil
	}
	if err := e.noticeRestore(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine) takeLock() error {
	home := e.options.Home
	if _, err := os.Stat(home.Lock()); errors.Is(err, fs.ErrNotExist) {
		if e.options.LookOnly {
			return nil // no engine has ever run here
		}
		if err := home.Create(); err != nil {
			return err
		}
	}
	e.lock = flock.New(home.Lock())
	locked, err := e.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", home.Lock(), err)
	}
	if !locked {
		return ErrLocked
	}
	_ = atomicfile.Adopt(home.Lock()) // only root can fail, and only to give it away
	return nil
}

// requireSettings refuses a home whose database was used with a config.yaml that is not there.
// Most often the environment differs, as cron's does, and the file is only being looked for in the wrong place.
func requireSettings(ctx context.Context, home config.Home) error {
	if home.HasSettings() || !home.HasDatabase() {
		return nil
	}
	db, err := store.Preview(ctx, home.Database(), migrations...)
	if err != nil {
		return err
	}
	defer db.Close()
	hasAgents, err := directory.HasConfigured(ctx, db)
	if err != nil {
		return db.Explain(err)
	}
	mailboxes, err := watch.Mailboxes(ctx, db)
	if err != nil {
		return db.Explain(err)
	}
	hasMailbox := slices.ContainsFunc(mailboxes, func(name string) bool { return name != embedded.Address })
	if !hasAgents && !hasMailbox {
		return nil
	}
	return remedy.Wrap(fmt.Errorf("%s is missing or empty, but the database %s is in use, so nothing was changed", home.ConfigFile(), home.Database()),
		"put the file back, or set CORREO_HOME and XDG_CONFIG_HOME as they were; to begin afresh, move the database away")
}

func (e *Engine) openStores(ctx context.Context) (err error) {
	home := e.options.Home
	if e.db, err = e.openDatabase(ctx); err != nil {
		return err
	}
	if e.feed, err = feed.Open(ctx, e.db); err != nil {
		return err
	}
	if e.restore, err = restore.Open(ctx, e.db, home.Generation()); err != nil {
		return err
	}
	e.directory, err = directory.Open(ctx, e.db, nil)
	return e.db.Explain(err)
}

func (e *Engine) openDatabase(ctx context.Context) (*store.DB, error) {
	home := e.options.Home
	if e.options.LookOnly {
		return store.Preview(ctx, home.Database(), migrations...)
	}
	if err := home.Create(); err != nil {
		return nil, err
	}
	return store.Open(ctx, home.Database(), migrations...)
}

func (e *Engine) warnOfLostDatabase() {
	mailbox := e.settings.Get().Mailbox
	wasConnected := e.options.Embedded == nil && mailbox.Address != ""
	if !e.db.Created || !wasConnected || e.credentials.Stored(mailbox) != nil {
		return
	}
	what := " was missing, so Correo starts afresh."
	if e.options.LookOnly {
		what = " is missing, so Correo will start afresh."
	}
	e.Warning = e.options.Home.Database() + what + " Earlier conversations, queued requests and agents' tokens " +
		"are gone, and mail that is already in the mailbox is left alone. To get them back, stop Correo and restore a backup"
	e.feed.Say(feed.Warning, "%s", e.Warning)
}

// noticeRestore takes back the consent that a restored database holds and has not acted on.
func (e *Engine) noticeRestore(ctx context.Context) error {
	restored, err := e.restore.Check(ctx, func(tx *store.Tx) error {
		reviewed, err := question.Reviewed(tx)
		if err != nil {
			return err
		}
		if err := e.outbox.Withhold(tx, reviewed); err != nil {
			return err
		}
		return e.work.AskAgain(tx)
	})
	if restored {
		e.feed.Say(feed.Warning, "the database was restored from a backup: no earlier \"yes\" or \"send\" counts, and those questions are asked again")
	}
	return err
}

// Close lets go of the home. An engine that was started must have stopped.
func (e *Engine) Close() {
	ctx := context.Background()
	if e.sending != nil {
		e.sending.Close()
	}
	e.keys.Close()
	e.credentials.Close()
	if e.feed != nil {
		_ = e.feed.Save(ctx, e.db) // only history is at stake
	}
	if e.run.Load() != nil {
		_ = e.restore.Advance(ctx) // the next start does so too
	}
	if e.db != nil {
		e.db.Close()
	}
	if e.lock != nil {
		e.lock.Close()
	}
}
