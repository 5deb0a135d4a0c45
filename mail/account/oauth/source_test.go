package oauth_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"correo/mail/account/oauth"
	"correo/mail/account/oauth/oauthtest"
	"correo/mail/account/signin"
)

type vault struct {
	token string
	full  bool
}

func (v *vault) load() (string, error) { return v.token, nil }

func (v *vault) save(token string) error {
	if v.full {
		return errors.New("disk full")
	}
	v.token = token
	return nil
}

func signIn(t *testing.T, server *oauthtest.Server, source signin.Source) {
	t.Helper()
	if c, err := source(t.Context()); err != nil || !c.Bearer || !server.Valid(c.Secret) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTokenIsSharedRefreshedAndRotated(t *testing.T) {
	server, now := oauthtest.Start(t), time.Now()
	secrets, client := &vault{token: server.Grant()}, server.Client(oauth.Microsoft)
	source := client.SourceAt(func() time.Time { return now }, secrets.load, secrets.save)
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() { signIn(t, server, source) })
	}
	together.Wait()

	server.Expire()
	now = now.Add(2 * time.Minute)
	signIn(t, server, source)
	signIn(t, server, client.Source(secrets.load, secrets.save)) // after a restart
	if got := server.Refreshes(); got != 3 {
		t.Errorf("%d refreshes", got)
	}
}

func TestRotatedTokenSurvivesAFailedSave(t *testing.T) {
	server := oauthtest.Start(t)
	server.SetLifetime(30)
	secrets, client := &vault{token: server.Grant(), full: true}, server.Client(oauth.Microsoft)
	source := client.Source(secrets.load, secrets.save)
	signIn(t, server, source)
	server.Expire()
	secrets.full = false
	signIn(t, server, source)
	signIn(t, server, client.Source(secrets.load, secrets.save))
}

func TestWithdrawnGrantNamesTheRemedy(t *testing.T) {
	server := oauthtest.Start(t)
	revoked := server.Grant()
	server.Revoke()
	secrets := &vault{}
	source := server.Client(oauth.Google).Source(secrets.load, secrets.save)
	for _, secrets.token = range []string{"", revoked} {
		_, err := source(t.Context())
		if _, refused := errors.AsType[*signin.AuthError](err); !refused || strings.Contains(err.Error(), revoked) {
			t.Errorf("err = %v", err)
		}
		says(t, err, "sign in again with `correo connect`")
	}
	secrets.token = server.Grant()
	signIn(t, server, source)
}

func TestOutageIsNoRefusal(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot serve "+r.FormValue("refresh_token"), http.StatusBadGateway)
	}))
	defer down.Close()
	secrets := &vault{token: "the-refresh-token"}
	_, err := oauth.Client{Provider: oauth.Google, ID: "x", TokenURL: down.URL}.Source(secrets.load, secrets.save)(t.Context())
	if _, refused := errors.AsType[*signin.AuthError](err); refused || err.Error() != "refresh the OAuth token at 127.0.0.1: 502 Bad Gateway" {
		t.Errorf("err = %v", err)
	}
}
