package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/rogpeppe/go-internal/diff"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// acpClient is Correo's side of one ACP connection. It offers the agent no files
// and no terminal, so all that the agent does happens inside its own sandbox.
type acpClient struct {
	*call
	conn      *acp.Connection
	interrupt func()
	greeted   bool

	mu        sync.Mutex
	out       *tool.Outcome
	prompting bool // until then, updates replay earlier turns
	calls     map[acp.ToolCallId]acpToolCall
}

// acpToolCall is what is known of a tool call. Each update may add to it.
type acpToolCall struct {
	ToolCallID acp.ToolCallId
	Title      string
	Kind       acp.ToolKind
	RawInput   json.RawMessage
	Content    []acp.ToolCallContent
}

// receive reads session updates in place, and forwards all else to the SDK, which
// would queue them and close the connection when a long replay fills its queue.
func (a *acpClient) receive(message []byte, sdk io.Writer) {
	m := loosejson.Decode[struct {
		Method string
		Params struct{ Update json.RawMessage }
	}](message)
	if m.Method != acp.ClientMethodSessionUpdate {
		_, _ = sdk.Write(append(message, '\n')) // it fails once the turn is over
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch update := loosejson.Decode[acp.SessionUpdate](m.Params.Update); {
	case !a.prompting:
	case update.UserMessageChunk != nil: // Gemini is still replaying
		a.out.Answer = ""
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		a.out.Say(update.AgentMessageChunk.Content.Text.Text)
	case update.ToolCall != nil:
		call := a.remember(m.Params.Update)
		a.out.StartTool(call.Title, "")
	case update.ToolCallUpdate != nil:
		a.remember(m.Params.Update)
	case update.UsageUpdate != nil && update.UsageUpdate.Cost != nil && update.UsageUpdate.Cost.Currency == "USD":
		a.out.Totals.Cost = update.UsageUpdate.Cost.Amount
	}
}

// remember adds the fields of an update to what is known of its tool call.
func (a *acpClient) remember(update json.RawMessage) acpToolCall {
	now := loosejson.Decode[acpToolCall](update)
	call := a.calls[now.ToolCallID]
	call.ToolCallID, call.Title, call.Kind = now.ToolCallID, cmp.Or(now.Title, call.Title), cmp.Or(now.Kind, call.Kind)
	if len(now.RawInput) > len("null") {
		call.RawInput = now.RawInput
	}
	if now.Content != nil {
		call.Content = now.Content
	}
	a.calls[call.ToolCallID] = call
	return call
}

// handle answers the agent's requests. One for permission is granted if a person
// has allowed that call. Otherwise it ends the turn, and becomes its result.
func (a *acpClient) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	request := loosejson.Decode[struct {
		SessionID acp.SessionId
		Options   []acp.PermissionOption
		ToolCall  json.RawMessage
	}](params)
	a.mu.Lock()
	call := a.remember(request.ToolCall)
	permission := &tool.Permission{Tool: cmp.Or(string(call.Kind), "other"), Action: call.action()}
	waiting := a.out.Permission != nil
	for _, option := range request.Options {
		if option.Kind == acp.PermissionOptionKindAllowOnce && !waiting && (call.isCorreos() || a.Grant(permission)) {
			a.mu.Unlock()
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	a.out.Permission = cmp.Or(a.out.Permission, permission)
	a.mu.Unlock()
	a.cancel(request.SessionID) // before the response, or the agent would go on to its model
	a.interrupt()
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// action is the exact command or change.
func (c acpToolCall) action() string {
	var changes []string
	for _, part := range c.Content {
		if d := part.Diff; d != nil {
			before := cmp.Or(d.OldText, new(""))
			_, hunks, _ := strings.Cut(string(diff.Diff("", []byte(*before), "", []byte(d.NewText))), "\n@@")
			changes = append(changes, d.Path+"\n@@"+strings.TrimRight(hunks, "\n"))
		}
	}
	input := tool.DescribeInput(c.RawInput)
	switch {
	case len(changes) > 0:
		return textutil.Paragraphs(changes...)
	case loosejson.Decode[tool.Input](c.RawInput).Command != "":
		return input
	}
	return textutil.Paragraphs(c.Title, input)
}

// correoTitle is how the agents that were tested title a call to Correo's MCP server.
var correoTitle = lazyregexp.New(`^(mcp__correo__|mcp\.correo\.|correo_+|correo: )[a-z_ ]+$|^\w+ \(correo MCP Server\)$`)

// isCorreos reports a call to Correo's own tools, which need no permission. A
// command's title is the model's to choose, so a command never counts.
func (c acpToolCall) isCorreos() bool {
	return cmp.Or(c.Kind, acp.ToolKindOther) == acp.ToolKindOther && loosejson.Decode[tool.Input](c.RawInput).String() == "" && correoTitle().MatchString(c.Title)
}
