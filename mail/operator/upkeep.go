package operator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"correo/agents/base/remedy"
	"correo/agents/store"
	"correo/mail/account"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/secrets"
	"correo/secrets/atomicfile"
)

// Upkeep looks after the home itself.
type Upkeep struct {
	settings *settings.Live
	db       *store.DB
	secrets  *secrets.Store
	feed     *feed.Feed
}

// NewUpkeep joins those actions to their parts.
func NewUpkeep(live *settings.Live, db *store.DB, keys *secrets.Store, events *feed.Feed) *Upkeep {
	return &Upkeep{live, db, keys, events}
}

// Backup writes a folder that is itself a home, so restoring needs no tool.
func (o *Upkeep) Backup(ctx context.Context, b control.Backup) (control.Outcome, error) {
	entries, absent := os.ReadDir(b.Dir)
	if len(entries) > 0 {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("%s is not empty", b.Dir), "name a new folder, so that no backup is overwritten")
	}
	// The files are gathered out of sight, so that half a backup never looks like a home.
	staging := filepath.Join(b.Dir, ".unfinished")
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return control.Outcome{}, fmt.Errorf("make the backup's folder: %w", err)
	}
	err := o.copyHome(ctx, config.HomeIn(staging), b.Secrets)
	staged, _ := os.ReadDir(staging)
	if err == nil {
		err = moveAll(staged, staging, b.Dir)
	}
	_ = os.RemoveAll(staging) // it is hidden, and no home
	if err != nil {
		for _, file := range staged {
			_ = os.Remove(filepath.Join(b.Dir, file.Name())) // if it came so far
		}
		if absent != nil {
			_ = os.Remove(b.Dir) // it is empty
		}
		return control.Outcome{}, fmt.Errorf("no backup was made: %w", err)
	}
	secrets := "It holds no secrets, so after a restore, connect again and set the keys."
	if b.Secrets {
		secrets = "It holds the password and keys in the clear, so keep it private."
	}
	return said("Copied config.yaml and the database to %s. %s", b.Dir, secrets), nil
}

func (o *Upkeep) copyHome(ctx context.Context, to config.Home, withSecrets bool) error {
	_ = o.feed.Save(ctx, o.db) // a full disk must not keep the rest from being copied
	err := o.db.Check(ctx)
	if err == nil {
		err = errors.Join(o.db.Backup(ctx, to.Database()), copyFile(o.settings.Get().Home.ConfigFile(), to.ConfigFile()))
	}
	if err == nil && withSecrets {
		err = o.secrets.CopyTo(to.Secrets())
	}
	return err
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return atomicfile.Write(to, data)
}

func (o *Upkeep) Variables(ctx context.Context) ([]control.Variable, error) {
	s := o.settings.Fresh(ctx)
	names := []string{s.CarrierConfig().Key}
	if s.Mailbox.Address != "" {
		names = append(names, account.SecretOf(s.Mailbox))
	}
	for _, agent := range s.Agents {
		names = append(append(names, agent.Model.Key), agent.Env...)
	}
	slices.Sort(names)
	variables := []control.Variable{}
	for _, name := range slices.Compact(names) {
		if place, stored := o.secrets.Where(name); stored {
			variables = append(variables, control.Variable{Name: name, Place: string(place)})
		} else if name != "" {
			variables = append(variables, control.Variable{Name: name})
		}
	}
	return variables, nil
}

func moveAll(files []os.DirEntry, from, to string) error {
	for _, file := range files {
		if err := os.Rename(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())); err != nil {
			return err
		}
	}
	return nil
}
