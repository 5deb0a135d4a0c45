package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/agents/work"
	"correo/agents/work/worktest"
)

// The test binary also stands in for `correo mcp`, and for command agents.
func TestMain(m *testing.M) {
	client := Client{URL: os.Getenv("CORREO_API"), Token: os.Getenv("CORREO_TOKEN")}
	var err error
	switch os.Getenv("STAND_IN") {
	case "mcp":
		err = client.ServeMCP(context.Background(), os.Stdin, os.Stdout)
	case "agent":
		err = commandAgent(client)
	default:
		goleak.VerifyTestMain(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// rig is the API on loopback, with one extra operation for verifiers.
type rig struct {
	*server
	t      testing.TB
	db     *store.DB
	parts  *worktest.Parts
	url    string
	key    string
	mailed chan inbox.Message
	faults chan error

	document func() document
}

type echoed struct {
	Word string `json:"word"`
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, db: storetest.Open(t, worktest.Migrations...), mailed: make(chan inbox.Message, 16), faults: make(chan error, 16)}
	r.parts = worktest.Join(t, r.db, worktest.Options{Mail: func(tx *store.Tx, reply inbox.Message) error {
		tx.AfterCommit(func() { r.mailed <- reply })
		return nil
	}})
	dir := r.parts.Directory
	echo := Op(Route{Method: http.MethodGet, Path: "/echo/{word}", Tool: "echo", For: Verifiers, Summary: "Echo."},
		func(_ context.Context, _ directory.Caller, in echoed) (echoed, error) { return in, nil })
	r.server = New(Options{
		Directory: dir, Inbox: r.parts.Inbox, Revoke: dir.Revoke,
		Extra: []Operation{echo}, Fault: func(err error) { r.faults <- err },
	}).(*server)
	r.document = sync.OnceValue(r.describe)
	listening := httptest.NewServer(r.server)
	t.Cleanup(listening.Close)
	r.url = listening.URL
	key, _, err := dir.MintKey(t.Context(), directory.JoinKey)
	r.must(err)
	r.key = key
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// object is JSON as a foreign client sees it, with none of this package's types.
type object map[string]any

// at returns the value at a dotted path, as text.
func (o object) at(path string) string {
	var v any = map[string]any(o)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[step]
		case []any:
			v = nil
			for i, item := range parent {
				if fmt.Sprint(i) == step {
					v = item
				}
			}
			if step == "#" {
				v = len(parent)
			}
		}
	}
	return fmt.Sprint(v)
}

// has checks pairs of the form "path=value".
func (o object) has(t testing.TB, pairs ...string) object {
	t.Helper()
	for _, pair := range pairs {
		if path, want, _ := strings.Cut(pair, "="); o.at(path) != want {
			t.Errorf("%s is %.200s, want %s, in %.600s", path, o.at(path), want, fmt.Sprint(o))
		}
	}
	return o
}

// do sends a request such as "GET /inbox". A string body goes as it is.
func (r *rig) do(token, request string, body any, header ...string) (int, object) {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	data, err := json.Marshal(body)
	r.must(err)
	if text, raw := body.(string); raw {
		data = []byte(text)
	}
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, bytes.NewReader(data))
	r.must(err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := http.DefaultClient.Do(req)
	r.must(err)
	defer res.Body.Close()
	data, err = io.ReadAll(res.Body)
	r.must(err)
	var out object
	if err := json.Unmarshal(data, &out); err != nil {
		r.t.Fatalf("%s gave %d %q", request, res.StatusCode, data)
	}
	r.conforms(req, res.StatusCode, out)
	return res.StatusCode, out
}

// conforms holds every success in these tests to the OpenAPI document.
func (r *rig) conforms(req *http.Request, status int, out object) {
	r.t.Helper()
	_, pattern := r.routes.Handler(req)
	method, path, routed := strings.Cut(pattern, " ")
	if !routed || status >= 400 {
		return
	}
	response, listed := r.document().Paths[path][strings.ToLower(method)].Responses[fmt.Sprint(status)]
	if !listed {
		r.t.Fatalf("the document has no %d for %s", status, pattern)
	}
	schema, err := response.Content["application/json"].Schema.Resolve(nil)
	r.must(err)
	r.must(schema.Validate(map[string]any(out)))
}

func (r *rig) want(status int, token, request string, body any, header ...string) object {
	r.t.Helper()
	got, out := r.do(token, request, body, header...)
	if got != status || status >= 400 && out["detail"] == nil {
		r.t.Fatalf("%s gave %d %.300s, want %d", request, got, fmt.Sprint(out), status)
	}
	return out
}

// chat is a joined instance.
type chat struct{ id, token string }

func (r *rig) join(name string) chat {
	r.t.Helper()
	joined := r.want(201, r.key, "POST /join", object{"name": name, "kind": "test"})
	return chat{joined.at("agent.id"), joined.at("token")}
}

func (r *rig) ask(from, to chat, text string) object {
	r.t.Helper()
	return r.want(201, from.token, "POST /messages", object{"to_instance_id": to.id, "text": text})
}

func (r *rig) admit(agent, text string) {
	r.must(r.db.Write(r.t.Context(), func(tx *store.Tx) error {
		_, err := r.parts.Work.Admit(tx, work.Incoming{
			From: inbox.Party{Kind: inbox.Email, ID: "ana@example.com"}, Agent: agent, Subject: "Budget", Text: text,
		})
		return err
	}))
}

// tools is an MCP session.
type tools struct {
	*mcp.ClientSession
	t testing.TB
}

func (r *rig) connect(transport mcp.Transport) tools {
	session, err := mcp.NewClient(implementation(""), nil).Connect(r.t.Context(), transport, nil)
	r.must(err)
	r.t.Cleanup(func() { session.Close() })
	return tools{session, r.t}
}

func (r *rig) mcp(token string) tools {
	return r.connect(&mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: Client{Token: token}.http()})
}

// call returns a tool's result, with "failed" and its text as "said" beside it.
func (s tools) call(name string, args object) object {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		s.t.Fatal(err)
	}
	out := object{"failed": result.IsError, "said": result.Content[0].(*mcp.TextContent).Text}
	fields, _ := result.StructuredContent.(map[string]any)
	for name, value := range fields {
		out[name] = value
	}
	return out
}

func receive[T any](t testing.TB, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(time.Minute):
		t.Fatal("gave up waiting")
	}
	return v
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}
