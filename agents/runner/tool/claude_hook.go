package tool

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"correo/agents/base/loosejson"
	"correo/agents/sandbox/proxy"
)

// claudeAskedTools are offered at [Ask] only behind the hook.
var claudeAskedTools = []string{"Bash", "Edit", "Write", "NotebookEdit", "WebFetch"}

// serveClaudeHook answers Claude Code's PreToolUse hook for the length of one
// call, and returns the settings that name it.
//
// The hook defers a tool call, which ends the run. Resumed without a prompt,
// Claude Code puts that same call to the hook again, and gets the decision. If the
// hook cannot be reached, the permission mode denies the call.
//
// It would call its model with that decision before it read a prompt. So unless the
// call simply runs, the prompt goes to the model as the reason why it has not.
func serveClaudeHook(c *Call) (json.RawMessage, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for Claude Code's hook: %w", err)
	}
	if p := c.Sandbox.Proxy; p != nil {
		p.Listed = append(p.Listed, proxy.ParseAll(listener.Addr().String())...)
	}
	secret := rand.Text()
	routes := http.NewServeMux()
	routes.Handle("POST /"+secret, &claudeHook{call: c})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it returns when it is closed
	c.cleanup = append(c.cleanup, func() { server.Close() })

	c.Silent = c.Deferred != ""
	return fmt.Appendf(nil, `{"PreToolUse": [{"matcher": %q, "hooks": [{"type": "http", "url": "http://%s/%s"}]}]}`,
		strings.Join(claudeAskedTools, "|"), listener.Addr(), secret), nil
}

type claudeHook struct{ call *Call }

func (h *claudeHook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, MaxEvent))
	use := loosejson.Decode[struct {
		ID    string          `json:"tool_use_id"`
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	}](body)
	decision, reason := "defer", ""
	deferred := use.ID == h.call.Deferred && h.call.decided.CompareAndSwap(false, true)
	mayRun := !deferred || h.call.Decision.RunsAtOnce()
	switch {
	case mayRun && h.call.Grant(claudePermission(use.Tool, use.Input)):
		decision = "allow"
	case deferred:
		decision, reason = "deny", "This call did not run. The user's next message follows, and is what you answer now.\n\n"+h.call.Prompt
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": %q, "permissionDecisionReason": %s}}`,
		decision, loosejson.Encode(reason))
}

func claudePermission(tool string, input json.RawMessage) Permission {
	p := Permission{Tool: tool, Action: DescribeInput(input), Reason: ReasonIn(input)}
	edit := loosejson.Decode[struct {
		Path       string `json:"file_path"`
		Content    string
		Old        string `json:"old_string"`
		New        string `json:"new_string"`
		ReplaceAll bool   `json:"replace_all"`
	}](input)
	heading := edit.Path
	switch tool {
	case "Write":
		heading += ", whose whole text this becomes"
		p.Diff = DescribeEdit(heading, "", edit.Content)
	case "Edit":
		if edit.ReplaceAll {
			heading += ", wherever this occurs"
		}
		p.Diff = DescribeEdit(heading, edit.Old+"\n", edit.New+"\n")
	default:
		return p
	}
	p.Paths = []string{edit.Path}
	return p
}
