package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"correo/mail/account/signin"
)

// reuse is how long an access token serves further sign-ins. Those are rare, and
// a provider may revoke a token early: with so short a cache, a refused one is
// never offered for long.
const reuse = time.Minute

// Source supplies access tokens, and is meant to be shared by IMAP and SMTP.
// load gives the stored refresh token, and save stores one that replaces it. A
// grant that the provider has withdrawn is a [*signin.AuthError].
func (c Client) Source(load func() (string, error), save func(refreshToken string) error) signin.Source {
	return (&source{client: c, load: load, save: save, now: time.Now}).credential
}

type source struct {
	client Client
	load   func() (string, error)
	save   func(string) error
	now    func() time.Time

	once singleflight.Group // also guards the fields below

	stored  string // the refresh token as it was last loaded or saved
	refresh string // the newest, which differs while it cannot be saved
	access  string
	until   time.Time
}

// credential lets a refresh finish even if its caller gives up, since the answer
// may hold the only refresh token that still works.
func (s *source) credential(ctx context.Context) (signin.Credential, error) {
	fetched := s.once.DoChan("", func() (any, error) { return s.fetch(overHTTP(context.WithoutCancel(ctx))) })
	select {
	case <-ctx.Done():
		return signin.Credential{}, ctx.Err()
	case result := <-fetched:
		return signin.Credential{Secret: result.Val.(string), Bearer: true}, result.Err
	}
}

func (s *source) fetch(ctx context.Context) (string, error) {
	stored, err := s.load()
	if err != nil {
		return "", err
	}
	if stored != s.stored { // the operator has signed in again
		s.stored, s.refresh, s.until = stored, stored, time.Time{}
	}
	if !s.now().Before(s.until) {
		if err := s.renew(ctx); err != nil {
			return "", err
		}
	}
	// If saving fails, the token in memory keeps mail flowing, and the next sign-in tries again.
	if s.refresh != s.stored && s.save(s.refresh) == nil {
		s.stored = s.refresh
	}
	return s.access, nil
}

func (s *source) renew(ctx context.Context) error {
	config, err := s.client.config()
	if err != nil {
		return err
	}
	server, _ := url.Parse(config.Endpoint.TokenURL)
	if s.refresh == "" {
		return &signin.AuthError{Host: server.Hostname(), Words: explain("invalid_grant", "no refresh token is stored").Error()}
	}
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: s.refresh}).Token()
	if err != nil {
		described := describe(err, s.refresh, config.ClientSecret)
		if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && remedies[e.ErrorCode] != "" {
			return &signin.AuthError{Host: server.Hostname(), Words: described.Error()}
		}
		return fmt.Errorf("refresh the OAuth token at %s: %w", server.Hostname(), described)
	}
	s.access, s.refresh, s.until = token.AccessToken, token.RefreshToken, s.now()
	if token.Expiry.IsZero() || time.Until(token.Expiry) > 2*reuse {
		s.until = s.until.Add(reuse)
	}
	return nil
}
