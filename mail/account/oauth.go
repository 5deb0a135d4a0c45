package account

import (
	"context"
	"errors"
	"strings"

	"correo/agents/base/remedy"
	"correo/mail/account/oauth"
	"correo/mail/account/signin"
	"correo/mail/config"
	"correo/secrets"
)

type grant struct {
	*oauth.Flow
	client oauth.Client
}

func clientOf(o config.OAuth, secret string) oauth.Client {
	return oauth.Client{
		Provider: o.Provider, ID: o.ClientID, Secret: secret, Tenant: o.Tenant,
		AuthURL: o.AuthURL, TokenURL: o.TokenURL, DeviceURL: o.DeviceURL,
	}
}

// replaceGrant abandons any sign-in under way for g, which may be nil.
func (c *Credentials) replaceGrant(g *grant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil {
		c.pending.Close()
	}
	c.pending = g
}

func (c *Credentials) pendingGrant() *grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending
}

// BeginOAuth starts a sign-in to m, in a browser or with a code on another device.
func (c *Credentials) BeginOAuth(ctx context.Context, m config.Mailbox, secret string, device bool) (flow *oauth.Flow, err error) {
	client := clientOf(m.OAuth, strings.TrimSpace(secret))
	if device {
		flow, err = client.BeginDevice(ctx)
	} else {
		flow, err = client.Begin(ctx, m.Address)
	}
	if err == nil {
		c.replaceGrant(&grant{flow, client})
	}
	return flow, err
}

// PasteOAuth takes the address at which the browser ended up.
func (c *Credentials) PasteOAuth(url string) error {
	g := c.pendingGrant()
	if g == nil {
		return remedy.New("no sign-in is under way", "begin it again")
	}
	return g.Paste(url)
}

// awaitGrant waits for the browser. The refresh token stays in memory until the
// mailbox has accepted it, so that a failure leaves the old sign-in whole.
func (c *Credentials) awaitGrant(ctx context.Context, g *grant) (Candidate, error) {
	token, err := g.Wait(ctx)
	if ctx.Err() == nil {
		c.replaceGrant(nil)
	}
	source := g.client.Source(
		func() (string, error) { return token, nil },
		func(rotated string) error { token = rotated; return nil })
	return Candidate{source, func() (secrets.Place, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.tokens = nil
		return c.secrets.Replace([]string{PasswordSecret},
			secrets.Secret{Name: clientSecret, Value: g.client.Secret}, secrets.Secret{Name: RefreshSecret, Value: token})
	}}, err
}

// storedToken supplies access tokens from the stored sign-in.
func (c *Credentials) storedToken(o config.OAuth) (signin.Source, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tokens != nil && c.tokensFor == o {
		return c.tokens, nil
	}
	secret, err := c.secrets.Get(clientSecret)
	if err != nil && !errors.Is(err, secrets.ErrMissing) {
		return nil, err
	}
	c.tokensFor, c.tokens = o, clientOf(o, secret).Source(
		func() (string, error) { return c.mailboxSecret(RefreshSecret) },
		func(rotated string) error {
			_, err := c.secrets.Set(RefreshSecret, rotated)
			return err
		})
	return c.tokens, nil
}
