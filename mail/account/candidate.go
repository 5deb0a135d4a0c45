package account

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/mail/account/discover"
	"correo/mail/account/signin"
	"correo/mail/config"
	"correo/mail/watch"
	"correo/secrets"
)

// Candidate is one way to sign in that is yet to be tried.
type Candidate struct {
	Source signin.Source
	// Save stores it in place of the mailbox's old secret.
	Save func() (secrets.Place, error)
}

// Candidates returns the ways to sign in to m: what was pasted, or else the OAuth
// sign-in under way, or else the secret that is stored for the old mailbox.
func (c *Credentials) Candidates(ctx context.Context, pasted string, m, old config.Mailbox) (candidates []Candidate, err error) {
	for _, password := range passwordVariants(pasted) {
		candidates = append(candidates, Candidate{signin.Password(password), func() (secrets.Place, error) {
			return c.secrets.Replace([]string{RefreshSecret, clientSecret}, secrets.Secret{Name: PasswordSecret, Value: password})
		}})
	}
	if candidates != nil {
		return candidates, nil
	}
	if g := c.pendingGrant(); g != nil && m.UsesOAuth() {
		granted, err := c.awaitGrant(ctx, g)
		return []Candidate{granted}, err
	}
	place, stored := c.secrets.Where(SecretOf(m))
	if !stored || old.Address != m.Address {
		return nil, remedy.New("the password is empty", "paste the mailbox's app password")
	}
	account, err := c.Account(m, signin.IMAP)
	return []Candidate{{account.Credential, func() (secrets.Place, error) { return place, nil }}}, err
}

var grouped = regexp.MustCompile(`^[[:alnum:]]{4}(?: [[:alnum:]]{4}){3}$`)

// passwordVariants returns what a pasted password may mean, the likeliest first.
// Providers show app passwords in groups, and other passwords really hold spaces.
func passwordVariants(pasted string) (all []string) {
	typed, words := strings.Trim(pasted, "\r\n"), strings.Fields(pasted)
	if len(words) == 0 {
		return nil
	}
	candidates := []string{typed, strings.TrimSpace(typed), strings.Join(words, "")}
	if grouped.MatchString(strings.Join(words, " ")) {
		slices.Reverse(candidates)
	}
	for _, candidate := range candidates {
		if !slices.Contains(all, candidate) {
			all = append(all, candidate)
		}
	}
	return all
}

// TryReading signs in to IMAP with each candidate in turn, and returns the one that worked.
func (c *Credentials) TryReading(ctx context.Context, m config.Mailbox, candidates []Candidate) (survey *watch.Survey, worked Candidate, err error) {
	account, err := c.Account(m, signin.IMAP)
	if err != nil {
		return nil, worked, err
	}
	for _, worked = range candidates {
		account.Credential = worked.Source
		survey, err = watch.Look(ctx, account)
		if _, refused := errors.AsType[*signin.AuthError](err); !refused {
			return survey, worked, err
		}
	}
	return nil, worked, fmt.Errorf("%w. %s", err, AuthRemedy(m))
}

// AuthRemedy is the next step when a provider turns a new credential down.
func AuthRemedy(m config.Mailbox) string {
	provider, _ := discover.ByHost(m.IMAPHost())
	switch {
	case m.UsesOAuth():
		return "Sign in as " + m.Address + " itself, and check that the account allows IMAP"
	case provider.NoPassword:
		return provider.Name + " takes no password; sign in with --oauth " + provider.OAuth
	case provider.AppPassword:
		return "The account's ordinary password does not work here; make an app password at " + provider.PasswordPage
	}
	return "Check the password, that IMAP is switched on, and whether the account needs an app password or a separate login"
}
