// Package oauth signs a mailbox in at Google or Microsoft with the operator's own
// client, and keeps it supplied with access tokens.
//
// A sign-in in the browser is bound to this process by PKCE and a random state.
// Tokens travel only over TLS or loopback, and are in no error.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/mail/account/endpoint"
)

// The providers.
const (
	Google    = "google"
	Microsoft = "microsoft"
)

const requestTimeout = 30 * time.Second

// Client is an application that the operator has registered at a provider.
type Client struct {
	Provider string
	ID       string
	Secret   string // Google gives its desktop clients one
	Tenant   string // at Microsoft; "common" if empty

	// These replace the provider's own.
	AuthURL, TokenURL, DeviceURL string
}

func (c Client) config() (*oauth2.Config, error) {
	config := &oauth2.Config{ClientID: strings.TrimSpace(c.ID), ClientSecret: strings.TrimSpace(c.Secret)}
	var auth, token, device string
	switch c.Provider {
	case Google:
		auth, token = "https://accounts.google.com/o/oauth2/auth", "https://oauth2.googleapis.com/token"
		config.Scopes = []string{"https://mail.google.com/"}
	case Microsoft:
		base := "https://login.microsoftonline.com/" + url.PathEscape(cmp.Or(c.Tenant, "common")) + "/oauth2/v2.0/"
		auth, token, device = base+"authorize", base+"token", base+"devicecode"
		config.Scopes = []string{"https://outlook.office.com/IMAP.AccessAsUser.All", "https://outlook.office.com/SMTP.Send", "offline_access"}
	default:
		return nil, remedy.Wrap(fmt.Errorf("%q is not an OAuth provider", c.Provider), "choose google or microsoft")
	}
	if config.ClientID == "" {
		return nil, fmt.Errorf("OAuth needs the id of a client that you have registered at %s", c.Provider)
	}
	for _, override := range []string{c.AuthURL, c.TokenURL, c.DeviceURL} {
		if err := endpoint.Check(override); override != "" && err != nil {
			return nil, fmt.Errorf("mailbox.oauth: %w", err)
		}
	}
	config.Endpoint = oauth2.Endpoint{
		AuthURL: cmp.Or(c.AuthURL, auth), TokenURL: cmp.Or(c.TokenURL, token), DeviceAuthURL: cmp.Or(c.DeviceURL, device),
		AuthStyle: oauth2.AuthStyleInParams,
	}
	return config, nil
}

// overHTTP makes x/oauth2 use a client that follows no redirect and gives up in time.
func overHTTP(ctx context.Context) context.Context {
	client := *endpoint.Client
	client.Timeout = requestTimeout
	return context.WithValue(ctx, oauth2.HTTPClient, &client)
}

// remedies are the next steps for the error codes of RFC 6749 and RFC 8628.
var remedies = map[string]string{
	"invalid_grant":        "sign in again with `correo connect`",
	"interaction_required": "sign in again with `correo connect`",
	"invalid_client":       "check the client's id and secret",
	"unauthorized_client":  "check the client's id, and that it is registered as a desktop or public client",
	"invalid_scope":        "give the client permission for IMAP and SMTP",
	"access_denied":        "start again and allow access",
	"expired_token":        "start again, and enter the code sooner",
}

// explain words a provider's error, with its remedy and without any of secrets.
func explain(code, description string, secrets ...string) error {
	description, _, _ = strings.Cut(description, "\n") // Microsoft's goes on with trace ids
	words := strings.TrimSuffix(code+": "+strings.TrimSpace(description), ": ")
	for _, secret := range secrets {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, "[secret]")
		}
	}
	err := errors.New(textutil.Clip(words, 400))
	if strings.HasPrefix(description, "AADSTS7000218") { // its code, invalid_client, would blame a secret that is not needed
		return remedy.Wrap(err, `switch on "Allow public client flows", under Authentication in the client's registration`)
	} else if step, ok := remedies[code]; ok {
		return remedy.Wrap(err, "%s", step)
	}
	return err
}

// describe replaces x/oauth2's error, which would quote the provider's whole answer.
func describe(err error, secrets ...string) error {
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return explain(cmp.Or(e.ErrorCode, e.Response.Status), e.ErrorDescription, secrets...)
	}
	return err
}
