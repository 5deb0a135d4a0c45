//go:build contract

package contract

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"correo/agents/runner"
	"correo/agents/runner/tool"
)

// issuer stands in for Claude Code's sign-in service, behind a proxy. Its refresh token works once.
type issuer struct {
	mu       sync.Mutex
	renewals int
	refusals int
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/oauth/token" {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if !strings.Contains(string(body), fmt.Sprint("refresh-", i.renewals)) {
		i.refusals++
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	i.renewals++
	fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 28800, "scope": "user:inference user:profile"}`, i.renewals)
}

// serve sends all of a rig's HTTPS to the issuer, under a certificate that the rig trusts.
func (i *issuer) serve(r *rig) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "issuer"}, DNSNames: []string{"platform.claude.com", "api.anthropic.com"},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	r.must(err)
	server := httptest.NewUnstartedServer(i)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	r.t.Cleanup(server.Close)

	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		inner, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer inner.Close()
		outer, _, _ := http.NewResponseController(w).Hijack()
		defer outer.Close()
		fmt.Fprint(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(inner, outer) //nolint:errcheck // it ends with the connection
		_, _ = io.Copy(outer, inner)
	}))
	r.t.Cleanup(tunnel.Close)
	r.plant(input{"issuer.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))})
	r.t.Setenv("NODE_EXTRA_CA_CERTS", r.path("issuer.pem"))
	r.t.Setenv("HTTPS_PROXY", tunnel.URL)
}

const signInFile = ".claude/.credentials.json"

// newExpiredRig is Claude Code with a subscription whose access token has run out.
func newExpiredRig(t *testing.T, refreshToken string) (*rig, *issuer) {
	s := subscribed()
	delete(s.env, "CLAUDE_CODE_OAUTH_TOKEN")
	r, i := newRig(t, s, tool.Read, true), &issuer{}
	i.serve(r)
	r.plant(input{signInFile: fmt.Sprintf(`{"claudeAiOauth": {"accessToken": "access-0", "refreshToken": %q, "expiresAt": %d, `+
		`"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}}`, refreshToken, time.Now().Add(-time.Hour).UnixMilli())})
	return r, i
}

func TestOnePrivateTurnRenewsTheSignInForAll(t *testing.T) {
	r, issuer := newExpiredRig(t, "refresh-0")
	r.model.play(done)
	var turns sync.WaitGroup
	for _, thread := range []string{"one", "two", "three"} {
		turns.Go(func() {
			turn := r.turn
			turn.Thread = thread
			if _, err := r.runner.Run(t.Context(), r.spec, turn); err != nil {
				t.Error(err)
			}
		})
	}
	turns.Wait()
	if issuer.renewals != 1 || issuer.refusals != 0 || !strings.Contains(r.content(signInFile), "refresh-1") {
		t.Errorf("%d renewals and %d refusals left %s", issuer.renewals, issuer.refusals, r.content(signInFile))
	}
}

func TestAnExpiredSubscriptionIsASignOutAndBlanksNothing(t *testing.T) {
	r, issuer := newExpiredRig(t, "spent")
	before := r.content(signInFile)
	_, err := r.try(t.Context(), step{status: http.StatusUnauthorized, text: "OAuth token has expired."})
	failure, _ := errors.AsType[*runner.Error](err)
	r.check("it has tried to renew", issuer.refusals > 0, true)
	r.check("it is signed out", failure != nil && failure.Kind == runner.SignedOut, true)
	r.check("the operator's sign-in is as it was", r.content(signInFile) == before, true)
}
