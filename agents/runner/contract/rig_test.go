//go:build contract

package contract

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
	"correo/agents/store/storetest"
)

// card is a colleague's description, which only Correo's tools can tell.
const card = "Knows the billing code"

var done = step{text: "All done."}

// rig is one tool in a home of its own, with a model and Correo's API.
type rig struct {
	subject
	t      *testing.T
	model  *model
	runner *runner.Runner
	spec   runner.Spec
	turn   runner.Turn
	home   string

	mu       sync.Mutex
	progress []string
}

func newRig(t *testing.T, s subject, access tool.Access, private bool) *rig {
	if os.Geteuid() == 0 || !sandbox.Confinement().Sandboxed {
		t.Fatalf("run this through .ci/contract: %+v", sandbox.Confinement())
	}
	root := t.TempDir()
	r := &rig{subject: s, t: t, model: newModel(t), home: filepath.Join(root, "home")}
	r.spec = runner.Spec{
		Name: "scout", Preset: s.name, Access: access, Dir: filepath.Join(r.home, "project"),
		Sandbox: sandbox.Settings{Private: private}, Timeout: 2 * time.Minute,
	}
	r.plant(s.files)
	r.plant(input{"project/notes.txt": "tea at five", "../tmp/.keep": "", "../state/.keep": "", "elsewhere/.keep": ""})
	t.Setenv("HOME", r.home)
	t.Setenv("TMPDIR", filepath.Join(root, "tmp"))
	for name, value := range s.env {
		t.Setenv(name, strings.Replace(value, "URL", r.model.URL, 1))
		r.spec.Env = append(r.spec.Env, name)
	}
	r.runner = &runner.Runner{Work: filepath.Join(root, "state/work"), Hide: []string{filepath.Join(root, "state")}}

	db := storetest.Open(t, directory.Schema, inbox.Schema)
	agents, err := directory.Open(t.Context(), db, nil)
	r.must(err)
	r.must(agents.Sync(t.Context(), []directory.Agent{{Name: "scout"}, {Name: "clerk", Card: directory.Card{Description: card}}}))
	server := httptest.NewServer(api.New(api.Options{Directory: agents, Inbox: inbox.New(db, agents, inbox.NewMessages(nil), nil)}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	token, _ := agents.MintTurn(directory.AgentID("scout"), directory.Turn{Request: 1})
	r.turn = runner.Turn{Thread: "t", Sender: "ana@example.com", Prompt: "Hello.", API: server.URL, Token: token, Progress: func(line string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.progress = append(r.progress, line)
	}}
	return r
}

// eachSandbox runs a test for each tool, in the shared sandbox and in a private one.
func eachSandbox(t *testing.T, tools []subject, test func(t *testing.T, s subject, private bool)) {
	for _, s := range tools {
		t.Run(s.name+"/shared", func(t *testing.T) { test(t, s, false) })
		t.Run(s.name+"/private", func(t *testing.T) { test(t, s, true) })
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.home, name) }

func (r *rig) plant(files input) {
	for name, text := range files {
		r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
		r.must(os.WriteFile(r.path(name), []byte(strings.ReplaceAll(text, `"URL`, `"`+r.model.URL)), 0o600))
	}
}

func (r *rig) content(name string) string {
	data, _ := os.ReadFile(r.path(name))
	return string(data)
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(r.path(name))
	return err == nil
}

// try takes the conversation's next turn.
func (r *rig) try(ctx context.Context, script ...step) (runner.Result, error) {
	r.model.play(script...)
	result, err := r.runner.Run(ctx, r.spec, r.turn)
	r.turn.Session, r.turn.Decision = result.Session, nil
	return result, err
}

// run is try for a turn that must work.
func (r *rig) run(script ...step) runner.Result {
	r.t.Helper()
	result, err := r.try(r.t.Context(), append(script, done)...)
	if err != nil {
		r.t.Fatalf("%v\nafter: %s", err, r.reported())
	}
	return result
}

func (r *rig) reported() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.progress, "\n")
}

// check compares a fact with what it should be.
func (r *rig) check(fact string, got, want bool) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("%s: %v; want %v\nprogress: %s", fact, got, want, r.reported())
	}
}

func (r *rig) hears(text string) bool { return strings.Contains(r.model.heard(), text) }
