package runner

import (
	"context"
	"os"
	"slices"

	"github.com/coder/acp-go-sdk"

	"correo/agents/runner/tool"
)

// openSession reopens the conversation's session, or starts one, in a mode that asks.
func (a *acpClient) openSession(ctx context.Context, can acp.AgentCapabilities) (acp.SessionId, error) {
	opened, err := a.reopenOrStart(ctx, can)
	if err != nil {
		return "", err
	}
	if err := a.chooseAskingMode(ctx, opened); err != nil {
		return "", err
	}
	return opened.SessionId, a.chooseModel(ctx, opened)
}

func (a *acpClient) reopenOrStart(ctx context.Context, can acp.AgentCapabilities) (acp.NewSessionResponse, error) {
	servers := a.mcpServers(can)
	if a.Resume {
		method := acp.AgentMethodSessionLoad // which replays the history
		if can.SessionCapabilities.Resume != nil {
			method = acp.AgentMethodSessionResume
		}
		request := acp.LoadSessionRequest{SessionId: acp.SessionId(a.ID), Cwd: a.Sandbox.Dir, McpServers: servers}
		reopened, err := acp.SendRequest[acp.LoadSessionResponse](a.conn, ctx, method, request)
		if err == nil {
			return acp.NewSessionResponse{SessionId: request.SessionId, Modes: reopened.Modes, ConfigOptions: reopened.ConfigOptions}, nil
		}
		// Agents share no error code for a lost session, and some cannot reopen any.
		a.Resume = false
		if ctx.Err() == nil {
			a.Log.Step(a.tool.Title + " cannot reopen this conversation; starting afresh with its history")
		}
	}
	return acp.SendRequest[acp.NewSessionResponse](a.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: a.Sandbox.Dir, McpServers: servers})
}

// askingMode picks the mode in which an agent asks before it acts, by the names that agents give it. It is "" if there is none.
func askingMode(offered []string) string {
	for _, name := range []string{"ask", "approve", "read-only", "default"} {
		if slices.Contains(offered, name) {
			return name
		}
	}
	return ""
}

// chooseAskingMode prefers a session's options, which supersede its modes.
func (a *acpClient) chooseAskingMode(ctx context.Context, opened acp.NewSessionResponse) error {
	if option := optionFor(opened, "mode"); option != nil {
		if mode := askingMode(valuesOf(option)); mode != "" {
			return a.setOption(ctx, opened.SessionId, option, mode)
		}
	}
	if opened.Modes == nil {
		return nil
	}
	var offered []string
	for _, mode := range opened.Modes.AvailableModes {
		offered = append(offered, string(mode.Id))
	}
	mode := acp.SessionModeId(askingMode(offered))
	if mode == "" && a.tool.ACPArgs == nil {
		a.Log.Step(a.tool.Title + " offers no mode that is known to ask, and stays in " + string(opened.Modes.CurrentModeId))
	}
	if mode == "" || mode == opened.Modes.CurrentModeId {
		return nil
	}
	return a.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetMode, acp.SetSessionModeRequest{SessionId: opened.SessionId, ModeId: mode})
}

// chooseModel overrides the model that a reopened session remembers.
func (a *acpClient) chooseModel(ctx context.Context, opened acp.NewSessionResponse) error {
	option := optionFor(opened, "model")
	if option == nil || !slices.Contains(valuesOf(option), a.Model) {
		return nil
	}
	return a.setOption(ctx, opened.SessionId, option, a.Model)
}

// optionFor finds an option by its category, or by its id, since a category is optional.
func optionFor(opened acp.NewSessionResponse, subject string) *acp.SessionConfigOptionSelect {
	for _, option := range opened.ConfigOptions {
		choice := option.Select
		if choice == nil {
			continue
		}
		if string(choice.Id) == subject || choice.Category != nil && string(*choice.Category) == subject {
			return choice
		}
	}
	return nil
}

func valuesOf(option *acp.SessionConfigOptionSelect) (values []string) {
	var all []acp.SessionConfigSelectOption
	if plain := option.Options.Ungrouped; plain != nil {
		all = *plain
	}
	if groups := option.Options.Grouped; groups != nil {
		for _, group := range *groups {
			all = append(all, group.Options...)
		}
	}
	for _, each := range all {
		values = append(values, string(each.Value))
	}
	return values
}

func (a *acpClient) setOption(ctx context.Context, session acp.SessionId, option *acp.SessionConfigOptionSelect, value string) error {
	if string(option.CurrentValue) == value {
		return nil
	}
	request := acp.SetSessionConfigOptionValueId{SessionId: session, ConfigId: option.Id, Value: acp.SessionConfigValueId(value)}
	return a.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption, request)
}

// mcpServers offers Correo's server over HTTP, or else as `correo mcp`, since
// every agent must take a server on stdio.
func (a *acpClient) mcpServers(can acp.AgentCapabilities) []acp.McpServer {
	self, err := os.Executable()
	switch {
	case a.MCP.Offered() && can.McpCapabilities.Http:
		headers := []acp.HttpHeader{{Name: "Authorization", Value: "Bearer " + a.MCP.Token}}
		return []acp.McpServer{{Http: &acp.McpServerHttpInline{Type: "http", Name: tool.MCPName, Url: a.MCP.URL(), Headers: headers}}}
	case a.MCP.Offered() && err == nil:
		env := []acp.EnvVariable{{Name: "CORREO_API", Value: a.MCP.API}, {Name: "CORREO_TOKEN", Value: a.MCP.Token}}
		return []acp.McpServer{{Stdio: &acp.McpServerStdio{Name: tool.MCPName, Command: self, Args: []string{"mcp"}, Env: env}}}
	}
	return []acp.McpServer{}
}
