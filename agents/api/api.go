// Package api serves the directory and the inboxes to agents, over HTTP and MCP,
// in the dialect of Agent Mailbox.
//
// One table of operations drives the routes, the MCP tools and the OpenAPI
// document, so they cannot drift apart. Every operation needs a token, and none leads
// to an operator's action. Bodies, rates and calls in flight are bounded.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
)

// MaxWait is the longest that a call may block. MCP clients give up after a minute.
const MaxWait = 25 * time.Second

const (
	maxBody = 1 << 20
	// maxBodyWithFiles has room for 10 MiB in base64.
	maxBodyWithFiles = 16 << 20
)

// Options are the API's parts.
type Options struct {
	Directory *directory.Directory
	Inbox     *inbox.Inbox
	// Revoke removes an instance or a profile, and tells whoever was waiting on it.
	Revoke func(ctx context.Context, id string) error
	// WouldHold, if set, reports whether a new request to an agent would be held.
	WouldHold func(ctx context.Context, agent string) (bool, error)
	// Extra operations are served beside the package's own.
	Extra []Operation
	// AnyHost accepts a Host that is not loopback. Set it only when listening
	// elsewhere: on loopback, the check is what stops DNS rebinding.
	AnyHost bool
	Version string
	// Fault, if set, is told of errors that are not the caller's. The caller
	// learns only that there was one.
	Fault func(error)
}

type server struct {
	Options
	operations []Operation
	routes     *http.ServeMux
	throttle   throttle
	tools      sync.Map // of func() *mcp.Server, by toolset
}

// New returns the handler of every route and of /mcp. Schemas are built on first use.
func New(o Options) http.Handler {
	s := &server{Options: o, routes: http.NewServeMux()}
	s.operations = slices.Concat(s.directoryOperations(), s.messageOperations(), s.inboxOperations(),
		s.fileOperations(), s.deleteOperations(), s.aboutOperations(), o.Extra, []Operation{s.describeOperation()})
	for _, op := range s.operations {
		if op.Path != "" {
			s.routes.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) { s.serve(op, w, r) })
		}
	}
	s.routes.Handle("/mcp", s.mcpHandler())
	s.routes.HandleFunc("/", s.noRoute)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := s.checkSource(r); err != nil {
		s.refuse(w, err)
		return
	}
	if page, public := pages[r.URL.Path]; public && r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
		_, _ = io.WriteString(w, page) // the caller has gone
		return
	}
	caller, err := s.authenticate(r)
	if err != nil {
		s.refuse(w, err)
		return
	}
	leave, err := s.throttle.enter(caller.ID, time.Now())
	if err != nil {
		s.refuse(w, err)
		return
	}
	defer leave()
	s.routes.ServeHTTP(w, withCaller(r, caller))
}

func (s *server) checkSource(r *http.Request) error {
	if !s.AnyHost && !loopback(r.Host) {
		return refusal.Forbidden.Errorf("Correo listens on loopback, and answers only to a Host such as 127.0.0.1 or localhost")
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) {
			return refusal.Forbidden.Errorf("calls from another web origin are refused")
		}
	}
	return nil
}

func (s *server) authenticate(r *http.Request) (directory.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return directory.Caller{}, refusal.Unauthorized.Errorf("send a token in the header `Authorization: Bearer TOKEN`")
	}
	return s.Directory.Authenticate(strings.TrimSpace(token))
}

func loopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

func (s *server) serve(op Operation, w http.ResponseWriter, r *http.Request) {
	caller := authenticatedIn(r.Context()).caller
	out, err := op.call(r.Context(), caller, func() (arguments, error) { return op.readRequest(w, r) })
	if err != nil {
		if r.Context().Err() == nil {
			s.refuse(w, err)
			return
		}
		respond(w, http.StatusServiceUnavailable, errorBody{"the engine is stopping; call again shortly"})
		return
	}
	if raw, ok := out.(rawFile); ok {
		raw.write(w)
		return
	}
	respond(w, op.status(), out)
}

// readRequest gathers an operation's arguments from the path, and from the query or the body.
func (op Operation) readRequest(w http.ResponseWriter, r *http.Request) (arguments, error) {
	args, properties := arguments{}, op.input().Properties
	if op.hasBody() {
		limit := int64(maxBody)
		if properties["attachments"] != nil {
			limit = maxBodyWithFiles
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return nil, refusal.TooLarge.Errorf("the body is larger than %d MiB", limit>>20)
		} else if err != nil {
			return nil, refusal.Invalid.Errorf("the body did not arrive whole")
		}
		if args, err = parseArguments(body); err != nil {
			return nil, err
		}
	}
	query := r.URL.Query()
	for name, property := range properties {
		text := r.PathValue(name)
		if _, twice := args[name]; twice && text != "" {
			return nil, refusal.Invalid.Errorf("%s belongs in the path, and not in the body", name)
		}
		if text == "" && !op.hasBody() {
			text = query.Get(name)
		}
		if text != "" {
			args[name] = jsonValue(text, property.Type)
		}
	}
	return args, nil
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.routes.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.refuse(w, refusal.NotFound.Errorf("there is no such route; GET /openapi.json lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	respond(w, http.StatusMethodNotAllowed, errorBody{"this route takes " + strings.Join(allowed, " or ")})
}

// errorBody is the body of every error.
type errorBody struct {
	Detail string `json:"detail"`
}

// explain returns what a caller may know of an error.
func (s *server) explain(err error) (status int, detail string) {
	if kind := refusal.KindOf(err); kind != 0 {
		return int(kind), err.Error()
	}
	if s.Fault != nil {
		s.Fault(fmt.Errorf("serve an agent's call: %w", err))
	}
	return http.StatusInternalServerError, "Correo could not do this, and its operator has been told why; try again later"
}

func (s *server) refuse(w http.ResponseWriter, err error) {
	status, detail := s.explain(err)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	respond(w, status, errorBody{detail})
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = encode(w, body) // the caller has gone
}

// encode leaves <, > and & as they are, for a model to read.
func encode(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e.Encode(v)
}
