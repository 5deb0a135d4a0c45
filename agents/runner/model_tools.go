package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
)

const maxToolResult = 32 << 10

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Parameters  any    `json:"parameters"` // a JSON schema
}

type toolCall struct {
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage // JSON inside a string, or on some servers the object itself
	}
}

// mcpTools offers a model the tools of Correo's MCP server. The zero value has none.
type mcpTools struct {
	session      *mcp.ClientSession
	tools        []chatTool
	instructions string
	log          *progressLog
}

// openMCPTools only reports a failure, since the model can answer without tools.
func openMCPTools(ctx context.Context, turn Turn, log *progressLog) *mcpTools {
	tools := &mcpTools{log: log}
	if turn.mcp().Offered() {
		if err := tools.connect(ctx, turn); err != nil {
			log.Step("this turn has no directory tools: " + err.Error())
		}
	}
	return tools
}

func (t *mcpTools) connect(ctx context.Context, turn Turn) (err error) {
	transport := &mcp.StreamableClientTransport{
		Endpoint: turn.mcp().URL(), HTTPClient: noRedirectClient(tokenTransport(turn.Token)), DisableStandaloneSSE: true, MaxRetries: -1,
	}
	if t.session, err = mcp.NewClient(&mcp.Implementation{Name: "correo-model", Version: "1"}, nil).Connect(ctx, transport, nil); err != nil {
		return err
	}
	for tool, err := range t.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		t.tools = append(t.tools, chatTool{"function", chatFunction{tool.Name, tool.Description, tool.InputSchema}})
	}
	if greeting := t.session.InitializeResult(); greeting != nil {
		t.instructions = greeting.Instructions
	}
	return nil
}

// call returns a tool's result, or its error, for the model to read.
func (t *mcpTools) call(ctx context.Context, call toolCall) string {
	t.log.Step(call.Function.Name)
	arguments := call.Function.Arguments
	if len(arguments) == 0 || arguments[0] != '{' {
		arguments = json.RawMessage(cmp.Or(loosejson.Decode[string](arguments), "{}"))
	}
	switch {
	case t.session == nil:
		return "error: there are no tools in this turn"
	case !json.Valid(arguments):
		return "error: the arguments are not valid JSON"
	}
	result, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: call.Function.Name, Arguments: arguments})
	if err != nil {
		return "error: " + err.Error()
	}
	text := ""
	for _, part := range result.Content {
		if part, ok := part.(*mcp.TextContent); ok {
			text = textutil.Paragraphs(text, part.Text)
		}
	}
	if result.IsError {
		text = "error: " + text
	}
	return textutil.Clip(text, maxToolResult)
}

func (t *mcpTools) close() {
	if t.session != nil {
		t.session.Close()
	}
}

// unproxied keeps the turn's token from any proxy that the environment names.
var unproxied = &http.Transport{DisableKeepAlives: true}

type tokenTransport string

func (token tokenTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return unproxied.RoundTrip(r)
}
