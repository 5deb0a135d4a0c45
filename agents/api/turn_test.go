package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/directory"
	"correo/agents/roster"
	"correo/agents/runner"
)

// commandAgent is clerk, who can count, or scout, who has to find someone who can.
func commandAgent(c Client) error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	header, text, _ := strings.Cut(string(prompt), "\n\n")
	switch {
	case os.Getenv("CORREO_AGENT") == "clerk":
		_, err = fmt.Printf("%d words", len(strings.Fields(strings.TrimPrefix(text, "## Task"))))
		return err
	case strings.Contains(header, "replied"):
		_, err = fmt.Printf("For %s: %s", os.Getenv("CORREO_SENDER"), text)
		return err
	}
	ctx := context.Background()
	found, err := get[discovery](ctx, c, "/agents/discover?capability=counting")
	if err != nil || len(found.Agents) != 1 || !found.Agents[0].Wakeable {
		return errors.Join(err, fmt.Errorf("found %+v", found))
	}
	return c.withSession(ctx, func(s *mcp.ClientSession) error {
		_, err := s.CallTool(ctx, &mcp.CallToolParams{Name: "mailbox_request", Arguments: requestInput{To: found.Agents[0].ID, Subject: "Count", Task: text}})
		return err
	})
}

func TestACommandAgentConsultsAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	self, err := os.Executable()
	r.must(err)
	dispatcher := r.parts.Dispatcher(&runner.Runner{Work: t.TempDir(), Lookup: func(string) (string, bool) { return "agent", true }}, r.url)
	spec := func(name string) runner.Spec {
		return runner.Spec{Name: name, Command: []string{self}, Env: []string{"STAND_IN"}}
	}
	r.must(r.parts.Configure(t.Context(), []roster.Agent{
		{Spec: spec("scout")}, {Spec: spec("clerk"), Card: directory.Card{Capabilities: []string{"Counting"}}},
	}, roster.Limits{}))
	var running sync.WaitGroup
	running.Go(func() { dispatcher.Run(t.Context()) })
	t.Cleanup(running.Wait)

	r.admit("scout", "one two three")
	if mail := receive(t, r.mailed); mail.Text != "For ana@example.com: 3 words" {
		lines, _ := r.parts.History.Conversation(t.Context(), "scout", mail.Thread)
		t.Errorf("mailed %q after %+v", mail.Text, lines[0].Turn)
	}
}

func TestAModelGetsTheSameTools(t *testing.T) {
	r := newRig(t)
	r.must(r.Directory.Sync(t.Context(), []directory.Agent{{Name: "scout"}}))
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var chat struct {
			Messages []struct{ Role, Content string }
		}
		if err := json.NewDecoder(req.Body).Decode(&chat); err != nil {
			t.Error(err)
			return
		}
		says := object{"tool_calls": []object{{"id": "1", "type": "function", "function": object{"name": "mailbox_discover", "arguments": `{"q":"scout"}`}}}}
		if last := chat.Messages[len(chat.Messages)-1]; last.Role == "tool" {
			says = object{"content": last.Content}
		}
		respond(w, http.StatusOK, object{"choices": []object{{"message": says}}})
	}))
	defer model.Close()
	token, _ := r.Directory.MintTurn(directory.AgentID("scout"), directory.Turn{Request: 1})
	result, err := (&runner.Runner{Work: t.TempDir()}).Run(t.Context(),
		runner.Spec{Name: "scout", Model: &runner.Model{URL: model.URL, Name: "m"}}, runner.Turn{Prompt: "Who is there?", API: r.url, Token: token})
	r.must(err)
	contains(t, result.Answer, directory.AgentID("scout"), `"unread":0`)
}
