// Package oauthtest runs a strict local authorisation server. It checks PKCE,
// spends each code once, and replaces the refresh token at every use.
package oauthtest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"correo/mail/account/oauth"
)

// ClientID is the one registered client.
const ClientID = "test-client"

// Server plays the provider, and a user who allows everything: opening a flow's
// URL redirects at once, or approves the device code.
type Server struct {
	URL string

	mu        sync.Mutex
	codes     map[string]url.Values // with the request that each answers
	refresh   map[string]bool
	access    map[string]bool
	approved  bool
	lifetime  int
	refreshes int
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{codes: map[string]url.Values{}, refresh: map[string]bool{}, access: map[string]bool{}, lifetime: 3600}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /authorize", s.authorize)
	mux.HandleFunc("POST /token", s.token)
	mux.HandleFunc("GET /device", func(http.ResponseWriter, *http.Request) { s.approved = true })
	mux.HandleFunc("POST /devicecode", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") != ClientID {
			refuse(w, "invalid_client", "")
			return
		}
		s.approved = false
		fmt.Fprintf(w, `{"device_code":"device","user_code":"ABCD-1234","verification_uri":"%s/device","interval":1,"expires_in":900}`, s.URL)
	})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		s.locked(func() { mux.ServeHTTP(w, r) })
	}))
	t.Cleanup(web.Close)
	s.locked(func() { s.URL = web.URL })
	return s
}

// Client is the registered client, pointed at this server.
func (s *Server) Client(provider string) oauth.Client {
	return oauth.Client{Provider: provider, ID: ClientID, AuthURL: s.URL + "/authorize", TokenURL: s.URL + "/token", DeviceURL: s.URL + "/devicecode"}
}

// Grant returns a refresh token, as if the user had signed in.
func (s *Server) Grant() (refreshToken string) {
	s.locked(func() { refreshToken = issue(s.refresh) })
	return refreshToken
}

// Valid reports whether a mail server should take an access token.
func (s *Server) Valid(accessToken string) (valid bool) {
	s.locked(func() { valid = s.access[accessToken] })
	return valid
}

// SetLifetime sets the expires_in of later tokens. At a few seconds, a client
// refreshes for every sign-in.
func (s *Server) SetLifetime(seconds int) { s.locked(func() { s.lifetime = seconds }) }

// Expire ends every access token.
func (s *Server) Expire() { s.locked(func() { clear(s.access) }) }

// Revoke ends every refresh token.
func (s *Server) Revoke() { s.locked(func() { clear(s.refresh) }) }

// Refreshes counts the refresh tokens that have been redeemed.
func (s *Server) Refreshes() (n int) {
	s.locked(func() { n = s.refreshes })
	return n
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func issue(valid map[string]bool) string {
	token := rand.Text()
	valid[token] = true
	return token
}

func refuse(w http.ResponseWriter, code, description string) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, code, description)
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	back, err := url.Parse(q.Get("redirect_uri"))
	offline := q.Get("access_type") == "offline" || strings.Contains(q.Get("scope"), "offline_access")
	if err != nil || back.Hostname() != "127.0.0.1" && back.Hostname() != "localhost" ||
		q.Get("client_id") != ClientID || q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || !offline {
		refuse(w, "invalid_request", "a wrong client or redirect, no PKCE, or no offline access")
		return
	}
	code := rand.Text()
	s.codes[code] = q
	back.RawQuery = url.Values{"code": {code}, "state": {q.Get("state")}}.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("client_id") != ClientID {
		refuse(w, "invalid_client", "unknown client")
		return
	}
	granted := false
	switch r.FormValue("grant_type") {
	case "authorization_code":
		asked := s.codes[r.FormValue("code")]
		delete(s.codes, r.FormValue("code"))
		granted = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.FormValue("redirect_uri")
	case "refresh_token":
		granted = s.refresh[r.FormValue("refresh_token")]
		if granted {
			delete(s.refresh, r.FormValue("refresh_token"))
			s.refreshes++
		}
	case "urn:ietf:params:oauth:grant-type:device_code":
		granted = r.FormValue("device_code") == "device"
		if !s.approved {
			refuse(w, "authorization_pending", "")
			return
		}
	}
	if !granted {
		refuse(w, "invalid_grant", "expired or revoked "+r.FormValue("refresh_token")) // echoed, to catch a client that shows it
		return
	}
	fmt.Fprintf(w, `{"token_type":"Bearer","access_token":%q,"refresh_token":%q,"expires_in":%d}`, issue(s.access), issue(s.refresh), s.lifetime)
}
