package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/inbox"
	"correo/agents/refusal"
)

// Client is an instance's side of the API, for `correo mcp` and `correo agent wait`.
type Client struct {
	URL   string // the base, without /mcp
	Token string
	// Transport, if set, replaces the default one.
	Transport http.RoundTripper

	pause time.Duration // between tries, if not a second
}

// ServeMCP speaks MCP on in and out until in ends, and passes each call to the
// engine. While the engine is down, calls fail and the session stays.
func (c Client) ServeMCP(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	var local *mcp.Server
	err := c.withSession(ctx, func(remote *mcp.ClientSession) error {
		hello := remote.InitializeResult()
		local = newMCPServer(cmp.Or(hello.ServerInfo, &mcp.Implementation{}).Version, hello.Instructions)
		for tool, err := range remote.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			local.AddTool(tool, c.forward)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return local.Run(ctx, &mcp.IOTransport{Reader: in, Writer: nopWriteCloser{out}})
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

func (c Client) forward(ctx context.Context, req *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
	call := &mcp.CallToolParams{Name: req.Params.Name}
	if len(req.Params.Arguments) > 0 {
		call.Arguments = req.Params.Arguments
	}
	err := c.withSession(ctx, func(remote *mcp.ClientSession) error {
		answer, err := remote.CallTool(ctx, call)
		if err == nil {
			result = &mcp.CallToolResult{Content: answer.Content, StructuredContent: answer.StructuredContent, IsError: answer.IsError}
		}
		return err
	})
	if err != nil {
		return toolError(err.Error()), nil
	}
	return result, nil
}

// withSession connects afresh each time. The server keeps no sessions, so that is
// cheap, and a restart of the engine leaves nothing broken behind.
func (c Client) withSession(ctx context.Context, f func(*mcp.ClientSession) error) error {
	session, err := mcp.NewClient(implementation(""), nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: c.endpoint("/mcp"), HTTPClient: c.http(), DisableStandaloneSSE: true, MaxRetries: -1,
	}, nil)
	if err != nil {
		return c.explain(err)
	}
	defer session.Close()
	return c.explain(f(session))
}

// Leave takes the instance out of the directory. Whoever waits for its answer is told.
func (c Client) Leave(ctx context.Context) error {
	_, err := call[deleted[string]](ctx, c, http.MethodDelete, "/agents/me")
	return err
}

// NextRequest blocks until the inbox holds an unread request, and returns it still
// unread. Once it has reached the engine, it waits through a restart.
func (c Client) NextRequest(ctx context.Context) (Message, error) {
	if _, err := get[agent](ctx, c, "/agents/me"); err != nil {
		return Message{}, err
	}
	for after := int64(0); ; {
		var m Message
		event, err := get[waited](ctx, c, fmt.Sprint("/inbox/wait?after_id=", after))
		if err == nil && event.Changed {
			m, err = get[Message](ctx, c, fmt.Sprint("/messages/", *event.MessageID))
		}
		switch kind := refusal.KindOf(err); {
		case m.Type == inbox.Request:
			return m, nil
		case err == nil:
			after = event.Cursor
			continue
		case kind != 0 && kind != refusal.Busy:
			return Message{}, err
		}
		select {
		case <-time.After(cmp.Or(c.pause, time.Second)):
		case <-ctx.Done():
			return Message{}, ctx.Err()
		}
	}
}

func get[T any](ctx context.Context, c Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path)
}

func call[T any](ctx context.Context, c Client, method, path string) (out T, err error) {
	req, err := http.NewRequestWithContext(ctx, method, c.endpoint(path), nil)
	if err != nil {
		return out, c.explain(err)
	}
	res, err := c.http().Do(req)
	if err != nil {
		return out, c.explain(err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return out, fmt.Errorf("call Correo at %s: it answered %s", c.URL, res.Status)
	}
	return out, c.explain(json.NewDecoder(res.Body).Decode(&out))
}

func (c Client) endpoint(path string) string {
	return strings.TrimSuffix(strings.TrimRight(c.URL, "/"), "/mcp") + path
}

func (c Client) http() *http.Client {
	return &http.Client{
		Transport: bearer{c.Token, cmp.Or(c.Transport, http.DefaultTransport)}, Timeout: 2 * MaxWait,
		// The token must not follow a redirect elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// explain unwraps a refusal or a network error, so that the user reads its cause.
func (c Client) explain(err error) error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("reach Correo at %s: %w; check that `correo serve` is running", c.URL, failed.Err)
	}
	if err != nil {
		return fmt.Errorf("call Correo at %s: %w", c.URL, err)
	}
	return nil
}

// bearer adds the token, and turns a refusal of the caller into its reason.
type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	res, err := b.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	kind := refusal.Kind(res.StatusCode)
	if kind != refusal.Unauthorized && kind != refusal.Forbidden && kind != refusal.Busy {
		return res, nil
	}
	defer res.Body.Close()
	reason := errorBody{res.Status}
	_ = json.NewDecoder(io.LimitReader(res.Body, maxBody)).Decode(&reason) // else the status is the reason
	return nil, kind.Errorf("%s", reason.Detail)
}
