package oauth_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"correo/mail/account/endpoint"
	"correo/mail/account/oauth"
	"correo/mail/account/oauth/oauthtest"
)

func begin(t *testing.T, client oauth.Client) *oauth.Flow {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the flow outlives the request that began it
	flow, err := client.Begin(ctx, "agents@example.com")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(flow.Close)
	return flow
}

// visit opens a page, and returns its status and where it redirects.
func visit(t *testing.T, page string) (int, string) {
	t.Helper()
	response, err := endpoint.Client.Get(page)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func finishes(t *testing.T, server *oauthtest.Server, flow *oauth.Flow) {
	t.Helper()
	refresh, err := flow.Wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	secrets := &vault{token: refresh}
	signIn(t, server, server.Client(oauth.Google).Source(secrets.load, secrets.save))
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestBrowserComesBackByItself(t *testing.T) {
	for provider, host := range map[string]string{oauth.Google: "http://127.0.0.1:", oauth.Microsoft: "http://localhost:"} {
		server := oauthtest.Start(t)
		flow := begin(t, server.Client(provider))
		_, back := visit(t, flow.URL)
		if status, _ := visit(t, strings.Replace(back, "state=", "state=other", 1)); status != http.StatusBadRequest {
			t.Errorf("another state got %d", status)
		}
		if status, _ := visit(t, back); status != http.StatusOK || !strings.HasPrefix(back, host) {
			t.Errorf("%s got %d", back, status)
		}
		finishes(t, server, flow)
	}
}

func TestAddressIsPastedBack(t *testing.T) {
	server := oauthtest.Start(t)
	flow := begin(t, server.Client(oauth.Google))
	_, back := visit(t, flow.URL)
	says(t, flow.Paste(flow.URL), "holds no code")
	says(t, flow.Paste(""), "holds no code")
	says(t, flow.Paste(back[:len(back)-3]), "cut short")
	for range 2 {
		if err := flow.Paste(` "` + back[:40] + "\r\n" + back[40:] + "#\"\n"); err != nil {
			t.Fatal(err)
		}
	}
	finishes(t, server, flow)
}

func TestCodeOfAnotherSignInIsUseless(t *testing.T) {
	server := oauthtest.Start(t)
	ours, other := begin(t, server.Client(oauth.Google)), begin(t, server.Client(oauth.Google))
	_, back := visit(t, other.URL)
	if err := ours.Paste("?code=" + param(back, "code") + "&state=" + param(ours.URL, "state")); err != nil {
		t.Fatal(err)
	}
	_, err := ours.Wait(t.Context())
	says(t, err, "invalid_grant")
}

func param(address, name string) string {
	u, _ := url.Parse(address)
	return u.Query().Get(name)
}

func TestUserDeclines(t *testing.T) {
	flow := begin(t, oauthtest.Start(t).Client(oauth.Google))
	visit(t, param(flow.URL, "redirect_uri")+"?error=access_denied&state="+param(flow.URL, "state"))
	_, err := flow.Wait(t.Context())
	says(t, err, "sign in at google: access_denied; start again and allow access")
}

func TestClosingEndsTheWait(t *testing.T) {
	flow := begin(t, oauthtest.Start(t).Client(oauth.Google))
	flow.Close()
	if _, err := flow.Wait(t.Context()); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestDeviceCode(t *testing.T) {
	server := oauthtest.Start(t)
	client := server.Client(oauth.Microsoft)
	flow, err := client.BeginDevice(t.Context())
	if err != nil || flow.UserCode == "" {
		t.Fatal(flow, err)
	}
	defer flow.Close()
	says(t, flow.Paste("ABCD"), "nothing pasted")
	visit(t, flow.URL)
	finishes(t, server, flow)

	client.ID = "mistyped"
	_, err = client.BeginDevice(t.Context())
	says(t, err, "check the client's id")
	client.Provider, client.DeviceURL = oauth.Google, ""
	_, err = client.BeginDevice(t.Context())
	says(t, err, "paste back")
}

func TestProvidersOwnPages(t *testing.T) {
	for want, client := range map[string]oauth.Client{
		"https://accounts.google.com/o/oauth2/auth?access_type=offline":        {Provider: oauth.Google, ID: "x"},
		"https://login.microsoftonline.com/common/oauth2/v2.0/authorize?":      {Provider: oauth.Microsoft, ID: "x"},
		"https://login.microsoftonline.com/example.com/oauth2/v2.0/authorize?": {Provider: oauth.Microsoft, ID: "x", Tenant: "example.com"},
	} {
		if got := begin(t, client).URL; !strings.HasPrefix(got, want) || param(got, "login_hint") != "agents@example.com" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBadClients(t *testing.T) {
	for want, client := range map[string]oauth.Client{
		"choose google or microsoft": {Provider: "yahoo", ID: "x"},
		"needs the id":               {Provider: oauth.Google, ID: " "},
		"in the clear":               {Provider: oauth.Google, ID: "x", TokenURL: "http://login.example.com/token"},
	} {
		_, err := client.Begin(t.Context(), "agents@example.com")
		says(t, err, want)
	}
}

func TestMicrosoftsDeviceSignInNeedsAPublicClient(t *testing.T) {
	err := oauth.Explain("invalid_client", "AADSTS7000218: The request body must contain the following parameter: 'client_assertion' or 'client_secret'.")
	if !strings.Contains(err.Error(), `; switch on "Allow public client flows"`) {
		t.Error(err)
	}
}
