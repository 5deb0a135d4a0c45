package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/coder/acp-go-sdk"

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
	prompting bool          // until then, updates replay earlier turns
	before    tool.Speech   // what had been said when this run began
	message   acp.MessageId // the one that is being written
	calls     map[acp.ToolCallId]acpToolCall
}

// acpToolCall is what is known of a tool call. Each update may add to it.
type acpToolCall struct {
	ToolCallID acp.ToolCallId
	Title      string
	Kind       acp.ToolKind
	RawInput   json.RawMessage
	Content    []acp.ToolCallContent
	Locations  []acp.ToolCallLocation

	reason string // which a later input may leave out
}

// acpProgress is what an update says of how a call has gone.
type acpProgress struct {
	Status    acp.ToolCallStatus
	RawOutput struct {
		Exit     *int                `json:"exit_code"` // Codex
		Metadata struct{ Exit *int } // opencode
	}
	Meta struct {
		Terminal struct {
			Exit *int `json:"exit_code"`
		} `json:"terminal_exit"`
	} `json:"_meta"`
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
		a.out.Speech = a.before
	case update.AgentMessageChunk != nil:
		a.say(update.AgentMessageChunk)
	case update.AgentThoughtChunk != nil && a.message == "": // without ids, only this shows where a message ends
		a.out.BeginMessage()
	case update.ToolCall != nil:
		call := a.remember(m.Params.Update)
		a.out.StartTool(call.Title, "")
		a.followCommand(call, m.Params.Update)
	case update.ToolCallUpdate != nil:
		a.followCommand(a.remember(m.Params.Update), m.Params.Update)
	case update.UsageUpdate != nil && update.UsageUpdate.Cost != nil && update.UsageUpdate.Cost.Currency == "USD":
		a.out.Totals.Cost = update.UsageUpdate.Cost.Amount
	}
}

func (a *acpClient) say(chunk *acp.SessionUpdateAgentMessageChunk) {
	if id := chunk.MessageId; id != nil && *id != a.message {
		a.message = *id
		a.out.BeginMessage()
	}
	if text := chunk.Content.Text; text != nil {
		a.out.Say(text.Text)
	}
}

// followCommand notes a command once it has ended, since only then is all of its input known.
func (a *acpClient) followCommand(call acpToolCall, update json.RawMessage) {
	progress := loosejson.Decode[acpProgress](update)
	ended := progress.Status == acp.ToolCallStatusCompleted || progress.Status == acp.ToolCallStatusFailed
	if !ended || call.Kind != acp.ToolKindExecute || a.out.Permission != nil {
		return
	}
	id := string(call.ToolCallID)
	a.out.StartCommand(id, tool.WithoutShell(cmp.Or(loosejson.Decode[tool.Input](call.RawInput).Command, call.Title)))
	switch exit := cmp.Or(progress.RawOutput.Exit, progress.RawOutput.Metadata.Exit, progress.Meta.Terminal.Exit); {
	case exit != nil:
		a.out.ExitCommand(id, *exit)
	case progress.Status == acp.ToolCallStatusFailed:
		a.out.EndCommand(id, tool.Failed)
	default:
		a.out.EndCommand(id, tool.Ran)
	}
}

// remember adds the fields of an update to what is known of its tool call.
func (a *acpClient) remember(update json.RawMessage) acpToolCall {
	now := loosejson.Decode[acpToolCall](update)
	call := a.calls[now.ToolCallID]
	call.ToolCallID, call.Title, call.Kind = now.ToolCallID, cmp.Or(now.Title, call.Title), cmp.Or(now.Kind, call.Kind)
	if len(now.RawInput) > len("null") {
		call.RawInput = now.RawInput
		call.reason = cmp.Or(tool.ReasonIn(now.RawInput), call.reason)
	}
	if now.Content != nil {
		call.Content = now.Content
	}
	if now.Locations != nil {
		call.Locations = now.Locations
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
	permission := call.permission()
	permission.Reason = cmp.Or(permission.Reason, a.out.Latest())
	a.out.BeginCall() // Gemini announces no call that it asks about
	waiting := a.out.Permission != nil
	for _, option := range request.Options {
		if option.Kind == acp.PermissionOptionKindAllowOnce && !waiting && (call.isCorreos() || a.Grant(permission)) {
			a.mu.Unlock()
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	a.out.Permission = cmp.Or(a.out.Permission, &permission)
	a.mu.Unlock()
	a.cancel(request.SessionID) // before the response, or the agent would go on to its model
	a.interrupt()
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// permission has the exact command or change.
func (c acpToolCall) permission() tool.Permission {
	p := tool.Permission{Tool: cmp.Or(string(c.Kind), "other"), Action: tool.DescribeInput(c.RawInput), Reason: c.reason}
	var edits, paths []string
	for _, part := range c.Content {
		if d := part.Diff; d != nil {
			edits = append(edits, tool.DescribeEdit(d.Path, *cmp.Or(d.OldText, new("")), d.NewText))
			paths = append(paths, d.Path)
		}
		if said := part.Content; said != nil && said.Content.Text != nil {
			p.Reason = cmp.Or(p.Reason, geminiWrapping().ReplaceAllString(said.Content.Text.Text, "$1"))
		}
	}
	for _, location := range c.Locations {
		paths = append(paths, location.Path)
	}
	isCommand := loosejson.Decode[tool.Input](c.RawInput).Command != ""
	switch {
	case len(edits) > 0:
		p.Action = textutil.Paragraphs(edits...)
		p.Diff = p.Action
	case !isCommand:
		p.Action = textutil.Paragraphs(c.Title, p.Action)
	}
	if len(edits) > 0 && c.Kind == acp.ToolKindEdit && !isCommand {
		p.Paths = paths
	}
	return p
}

// geminiWrapping is what Gemini puts around a command's description.
var geminiWrapping = lazyregexp.New(`(?s)^\[current working directory [^\]]*\](?: \((.*)\))?$`)

// correoTitle is how the agents that were tested title a call to Correo's MCP server.
var correoTitle = lazyregexp.New(`^(mcp__correo__|mcp\.correo\.|correo_+|correo: )[a-z_ ]+$|^\w+ \(correo MCP Server\)$`)

// isCorreos reports a call to Correo's own tools, which need no permission. A
// command's title is the model's to choose, so a command never counts.
func (c acpToolCall) isCorreos() bool {
	ofNoKind := cmp.Or(c.Kind, acp.ToolKindOther) == acp.ToolKindOther
	touchesNothing := loosejson.Decode[tool.Input](c.RawInput).String() == ""
	return ofNoKind && touchesNothing && correoTitle().MatchString(c.Title)
}
