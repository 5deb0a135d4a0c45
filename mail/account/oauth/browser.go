package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"correo/agents/base/remedy"
)

// Begin starts a sign-in in a browser, for the mailbox at address. A browser on
// this machine comes back by itself; for one elsewhere, see [Flow.Paste].
func (c Client) Begin(ctx context.Context, address string) (*Flow, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for the browser: %w", err)
	}
	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("login_hint", address)}
	config.RedirectURL = "http://" + listener.Addr().String()
	if c.Provider == Google { // which otherwise grants a refresh token only the first time
		options = append(options, oauth2.AccessTypeOffline, oauth2.ApprovalForce)
	} else { // Microsoft ignores the port only under this name
		config.RedirectURL = strings.Replace(config.RedirectURL, "127.0.0.1", "localhost", 1)
	}

	back := &callback{state: rand.Text(), answers: make(chan url.Values, 1)}
	f := &Flow{URL: config.AuthCodeURL(back.state, options...), callback: back}
	server := &http.Server{Handler: back, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	f.start(ctx, c, func(ctx context.Context) (*oauth2.Token, error) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case answer := <-back.answers:
			if answer.Has("error") {
				return nil, explain(answer.Get("error"), answer.Get("error_description"))
			}
			return config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier))
		}
	})
	f.running.Go(func() { _ = server.Serve(listener) }) // if it stops, pasting still works
	f.running.Go(func() {
		<-f.done
		ctx, cancel := context.WithTimeout(context.Background(), time.Second) // for the page to reach the browser
		defer cancel()
		_ = server.Shutdown(ctx)
		server.Close()
	})
	return f, nil
}

// Paste takes the address at which the browser ended up, even if the page did
// not load. After an error the flow goes on, so the operator can paste again.
func (f *Flow) Paste(text string) error {
	if f.callback == nil {
		return remedy.New("a device sign-in needs nothing pasted", "type the code on the provider's page")
	}
	select {
	case <-f.done:
		return f.err
	default:
	}
	text = strings.Trim(strings.Join(strings.Fields(text), ""), `"'<>`) // a terminal may have wrapped it
	text, _, _ = strings.Cut(text, "#")
	answer, _ := url.ParseQuery(text[strings.IndexByte(text, '?')+1:])
	return f.callback.take(answer)
}

// callback takes the provider's answer, from the browser or the operator.
type callback struct {
	state   string
	answers chan url.Values
}

func (c *callback) take(answer url.Values) error {
	if answer.Get("code") == "" && !answer.Has("error") {
		return remedy.New("that holds no code", "after signing in, copy the whole address from the browser's address bar")
	}
	if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(c.state)) != 1 {
		return remedy.New("that address is cut short, or from another sign-in", "use the latest link, and copy the whole address")
	}
	select {
	case c.answers <- answer:
	default: // the same answer, by both roads
	}
	return nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := c.take(r.URL.Query()); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, "Correo has the answer. Close this page and return to the terminal.")
}
