// Package account is the one owner of credentials: the mailbox's password or
// OAuth sign-in, and the keys that config.yaml names. A secret is read at the
// moment of use, and a new one is stored only after a server has accepted it.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"correo/agents/base/remedy"
	"correo/mail/account/signin"
	"correo/mail/config"
	"correo/secrets"
)

// ErrNoMailbox is returned by whatever needs a mailbox while there is none.
var ErrNoMailbox = remedy.New("no mailbox is connected", "run `correo connect ADDRESS`")

// Credentials are one home's. They are safe for concurrent use.
type Credentials struct {
	home    config.Home
	secrets *secrets.Store
	// Embedded, if set before use, signs in to the embedded provider in place of any mailbox.
	Embedded func(signin.Protocol) (signin.Account, error)

	mu      sync.Mutex
	pending *grant // the OAuth sign-in that is under way
	// IMAP and SMTP share one source of tokens, or each would spend the other's refresh token.
	tokens    signin.Source
	tokensFor config.OAuth
}

// New returns the credentials that are kept in store.
func New(home config.Home, store *secrets.Store) *Credentials {
	return &Credentials{home: home, secrets: store}
}

// Close abandons any sign-in that is under way.
func (c *Credentials) Close() { c.replaceGrant(nil) }

// The mailbox's secrets have names that no variable can have, so that no agent
// can be configured to receive them.
const (
	PasswordSecret = "mailbox.password"
	RefreshSecret  = "mailbox.refresh_token"
	clientSecret   = "mailbox.client_secret"
)

// SecretOf names the secret that signs a mailbox in.
func SecretOf(m config.Mailbox) string {
	if m.UsesOAuth() {
		return RefreshSecret
	}
	return PasswordSecret
}

// Account is how to sign in to one of a mailbox's servers with what is stored.
func (c *Credentials) Account(m config.Mailbox, protocol signin.Protocol) (a signin.Account, err error) {
	if c.Embedded != nil {
		return c.Embedded(protocol)
	}
	url := m.Server(protocol)
	if m.Address == "" {
		return a, ErrNoMailbox
	} else if url == "" {
		return a, remedy.Wrap(fmt.Errorf("mailbox.%s is not set", protocol), "run `correo connect %s` to find it", m.Address)
	}
	a = signin.Account{Login: cmp.Or(m.Login, m.Address), Credential: func(ctx context.Context) (signin.Credential, error) {
		return c.credential(ctx, m)
	}}
	if a.Server, err = signin.ParseServer(protocol, url); err != nil {
		return a, err
	}
	a.Roots, err = signin.Roots(c.home.Path(m.CAFile))
	return a, err
}

func (c *Credentials) credential(ctx context.Context, m config.Mailbox) (signin.Credential, error) {
	if !m.UsesOAuth() {
		password, err := c.mailboxSecret(PasswordSecret)
		return signin.Credential{Secret: password}, err
	}
	source, err := c.storedToken(m.OAuth)
	if err != nil {
		return signin.Credential{}, err
	}
	return source(ctx)
}

func (c *Credentials) mailboxSecret(name string) (string, error) {
	secret, err := c.secrets.Get(name)
	if errors.Is(err, secrets.ErrMissing) {
		err = remedy.New("no password or sign-in is stored for the mailbox", "run `correo connect ADDRESS`")
	}
	return secret, err
}

// Explain says what to do about a stored credential that has stopped working.
func Explain(err error) error {
	if _, refused := errors.AsType[*signin.AuthError](err); refused {
		return remedy.Wrap(fmt.Errorf("%w. Connect the mailbox again with a new app password or sign-in", err), "waiting mail is kept")
	}
	return err
}

// Stored returns why the mailbox's secret cannot be read, if it cannot.
func (c *Credentials) Stored(m config.Mailbox) error {
	_, err := c.mailboxSecret(SecretOf(m))
	return err
}

// Place says where the mailbox's secret is, or "" if there is none.
func (c *Credentials) Place(m config.Mailbox) secrets.Place {
	if place, saved := c.secrets.Where(SecretOf(m)); saved {
		return place
	}
	return ""
}

// PlaceName words a place for a sentence.
func (c *Credentials) PlaceName(place secrets.Place) string {
	if place == secrets.Keyring {
		return "the system's keyring"
	}
	return "the private file " + c.secrets.Path()
}

// Forget deletes the mailbox's secrets.
func (c *Credentials) Forget() error {
	return c.secrets.Delete(PasswordSecret, RefreshSecret, clientSecret)
}

// Key reads a named secret: the stored one, since that is what the operator can
// change without a restart, or else the variable of that name.
func (c *Credentials) Key(name string) (string, error) {
	value, err := c.secrets.Get(name)
	if variable := os.Getenv(name); err != nil && variable != "" {
		return variable, nil
	} else if errors.Is(err, secrets.ErrMissing) {
		return "", errUnset(name)
	}
	return value, err
}

// Peek is Key for a caller that asks often and only needs to know whether the
// secret is set. It does not ask the keyring, and gives no value.
func (c *Credentials) Peek(name string) (string, error) {
	if _, stored := c.secrets.Where(name); stored || os.Getenv(name) != "" {
		return "", nil
	}
	return "", errUnset(name)
}

func errUnset(name string) error {
	return remedy.Wrap(fmt.Errorf("the key %s is not set", name), "paste it in the console, or run `correo secret set %s`", name)
}
