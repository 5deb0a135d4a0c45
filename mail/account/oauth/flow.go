package oauth

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"correo/agents/base/remedy"
)

const flowTimeout = 15 * time.Minute

// Flow is a sign-in under way. It outlives the context that began it, and ends
// when it is finished or closed, or after a quarter of an hour.
type Flow struct {
	URL      string // the page to open
	UserCode string // to type there, in a device sign-in

	callback *callback // nil in a device sign-in
	cancel   context.CancelFunc
	running  sync.WaitGroup

	done    chan struct{}
	refresh string
	err     error
}

// start obtains the token in the background, so that a code is spent while it is fresh.
func (f *Flow) start(ctx context.Context, client Client, obtain func(context.Context) (*oauth2.Token, error)) {
	ctx, f.cancel = context.WithTimeout(overHTTP(context.WithoutCancel(ctx)), flowTimeout)
	f.done = make(chan struct{})
	f.running.Go(func() {
		defer close(f.done)
		defer f.cancel()
		token, err := obtain(ctx)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			err = remedy.New("it was not finished in time", "start again")
		case err == nil && token.RefreshToken == "":
			err = remedy.New("no refresh token was granted", "allow the client offline access, and start again")
		case err == nil:
			f.refresh = token.RefreshToken
			return
		}
		f.err = fmt.Errorf("sign in at %s: %w", client.Provider, describe(err, client.Secret))
	})
}

// BeginDevice starts a sign-in by a code that is typed on any other device.
func (c Client) BeginDevice(ctx context.Context) (*Flow, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	if config.Endpoint.DeviceAuthURL == "" {
		return nil, remedy.Wrap(fmt.Errorf("%s grants no mail access by device code", c.Provider),
			"sign in with a browser on any machine, and paste back the address at which it ends up")
	}
	device, err := config.DeviceAuth(overHTTP(ctx))
	if err != nil {
		return nil, fmt.Errorf("ask %s for a device code: %w", c.Provider, describe(err, c.Secret))
	}
	f := &Flow{URL: device.VerificationURI, UserCode: device.UserCode}
	f.start(ctx, c, func(ctx context.Context) (*oauth2.Token, error) { return config.DeviceAccessToken(ctx, device) })
	return f, nil
}

// Wait returns the refresh token. If ctx ends first, the flow goes on.
func (f *Flow) Wait(ctx context.Context) (refreshToken string, err error) {
	select {
	case <-f.done:
		return f.refresh, f.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Close abandons the sign-in if it is unfinished, and frees its port.
func (f *Flow) Close() {
	f.cancel()
	f.running.Wait()
}
