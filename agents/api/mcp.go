package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/base/loosejson"
	"correo/agents/directory"
	"correo/agents/refusal"
)

// authenticated is an HTTP request whose token has been checked.
type authenticated struct {
	caller directory.Caller
	// ctx ends when the caller hangs up, which the SDK's own context does not.
	ctx context.Context
}

type authenticatedKey struct{}

func withCaller(r *http.Request, caller directory.Caller) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), authenticatedKey{}, authenticated{caller, r.Context()}))
}

func authenticatedIn(ctx context.Context) authenticated {
	v, _ := ctx.Value(authenticatedKey{}).(authenticated)
	return v
}

// mcpHandler keeps no sessions, so each call carries its own token and a client
// survives a restart of the engine.
func (s *server) mcpHandler() http.Handler {
	handler := mcp.NewStreamableHTTPHandler(
		func(r *http.Request) *mcp.Server { return s.toolsFor(authenticatedIn(r.Context()).caller) },
		&mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxBodyWithFiles,
			DisableLocalhostProtection: true, // checkSource has checked the Host
		})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if caller := authenticatedIn(r.Context()).caller; !agents.includes(caller) && !Verifiers.includes(caller) {
			s.refuse(w, refusal.Forbidden.Errorf("MCP needs %s", agents.needs))
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// toolsFor returns a server that lists only the tools that the caller may use.
func (s *server) toolsFor(caller directory.Caller) *mcp.Server {
	toolset := directory.Caller{Kind: caller.Kind, Verify: caller.Verify}
	build, _ := s.tools.LoadOrStore(toolset, sync.OnceValue(func() *mcp.Server {
		tools := newMCPServer(s.Version, instructionsFor(caller.Kind))
		for _, op := range s.operations {
			if op.Tool != "" && op.For.includes(toolset) {
				tools.AddTool(op.tool(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					return s.callTool(authenticatedIn(ctx), op, req.Params.Arguments), nil
				})
			}
		}
		return tools
	}))
	return build.(func() *mcp.Server)()
}

func implementation(version string) *mcp.Implementation {
	return &mcp.Implementation{Name: "correo", Version: cmp.Or(version, "dev")}
}

func newMCPServer(version, instructions string) *mcp.Server {
	return mcp.NewServer(implementation(version), &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, // the list never changes, so no client need listen
	})
}

func (op Operation) tool() *mcp.Tool {
	input := *op.input()
	input.AdditionalProperties = nil // or a client would itself refuse the fields that are ignored
	return &mcp.Tool{
		Name: op.Tool, Description: op.Summary, InputSchema: &input,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: op.ReadOnly || op.Method == http.MethodGet, DestructiveHint: &op.Destructive},
	}
}

func (s *server) callTool(v authenticated, op Operation, input json.RawMessage) *mcp.CallToolResult {
	var ignored []string
	out, failure := op.call(v.ctx, v.caller, func() (arguments, error) {
		args, err := parseArguments(input)
		ignored = args.fitTo(op.input())
		return args, err
	})
	if failure != nil {
		if v.ctx.Err() != nil {
			return toolError("the engine is stopping; call again shortly")
		}
		_, detail := s.explain(failure)
		out = errorBody{detail}
	}
	result, err := s.withUnread(v, out)
	if err != nil {
		_, detail := s.explain(err)
		return toolError(detail)
	}
	if len(ignored) > 0 {
		result = withField(result, "ignored_fields", loosejson.Encode(ignored))
	}
	answer := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(result)}}, StructuredContent: result, IsError: failure != nil}
	switch out := out.(type) {
	case download:
		if viewable(out.file) {
			answer.Content = append(answer.Content, imageOf(out.file))
		}
	case picture: // some clients show the model nothing but the structured content, if there is any
		answer.Content, answer.StructuredContent = append(answer.Content, imageOf(out.file)), nil
	}
	return answer
}

func toolError(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: true}
}

// withUnread encodes a result with one more field, by which a busy agent learns
// of new messages without asking.
func (s *server) withUnread(v authenticated, out any) (json.RawMessage, error) {
	var object bytes.Buffer
	if err := encode(&object, out); err != nil {
		return nil, err
	}
	result := bytes.TrimSpace(object.Bytes())
	if !agents.includes(v.caller) {
		return result, nil
	}
	unread, err := s.Inbox.Unread(v.ctx, v.caller.ID)
	if err != nil {
		return nil, fmt.Errorf("count unread messages: %w", err)
	}
	return withField(result, "unread", loosejson.Encode(unread)), nil
}

// withField adds a field at the end of a JSON object.
func withField(object json.RawMessage, name string, value json.RawMessage) json.RawMessage {
	object = bytes.TrimSuffix(object, []byte("}"))
	if len(object) > 1 {
		object = append(object, ',')
	}
	return fmt.Appendf(object, "%q:%s}", name, value)
}
