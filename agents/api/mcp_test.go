package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/base/suite"
	"correo/agents/directory"
)

func (s tools) names() string {
	list, err := s.ListTools(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "mailbox_"))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

const (
	chatTools = "ack agents attachment broadcast check clear_inbox create_profile delete_message discover get_file get_image get_message instances " +
		"messages outbox profile_activity profiles reply request send status thread unregister update_card update_profile_card wait workflow"
	turnTools = "ack agents attachment broadcast check discover echo get_image get_message instances " +
		"messages outbox profile_activity profiles request send thread update_card update_profile_card"
)

func TestEachCallerSeesItsOwnTools(t *testing.T) {
	r := newRig(t)
	r.must(r.Directory.Sync(t.Context(), []directory.Agent{{Name: "scout", Verify: true}}))
	turn, _ := r.Directory.MintTurn(directory.AgentID("scout"), directory.Turn{Request: 1})
	verify, _, err := r.Directory.MintKey(t.Context(), directory.VerifyToken)
	r.must(err)
	for token, want := range map[string]string{
		r.join("me").token: chatTools,
		turn:               turnTools,
		verify:             "echo",
	} {
		session := r.mcp(token)
		if got := session.names(); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		if n := len(session.InitializeResult().Instructions); n > 2000 {
			t.Errorf("instructions of %d characters get cut short", n)
		}
	}
	r.mcp(verify).call("echo", object{"word": "hi"}).has(t, "word=hi", "unread=<nil>")
}

func TestEveryToolStatesTheUnreadCount(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	request := r.ask(peer, me, "first")
	r.ask(peer, me, "second")
	session, id := r.mcp(me.token), request["id"]
	profile := session.call("mailbox_check", nil).has(t, "pending=2", "unread=2").at("instance.profile_id")
	for _, c := range []struct {
		tool string
		args object
		want string
	}{
		{"update_card", object{"capabilities": []string{"SQL"}}, "capabilities=[SQL]"},
		{"update_profile_card", object{"profile_id": profile, "description": "Data"}, "description=Data"},
		{"discover", object{"q": "data", "capability": "sql", "online_only": true, "limit": 5}, "agents.0.id=" + me.id},
		{"agents", object{"online_only": false}, "total=2"},
		{"profiles", nil, "profiles.#=2"},
		{"instances", object{"profile_id": profile}, "instances.0.id=" + me.id},
		{"request", object{"to_instance_id": peer.id, "subject": "s", "task": "a", "context": "b"}, "text=## Task\n\na\n\n## Context\n\nb"},
		{"send", object{"to_agent_id": peer.id, "text": "n", "message_type": "note"}, "message_type=note"},
		{"broadcast", object{"text": "b"}, "sent_count=1"},
		{"outbox", object{"limit": 2}, "has_more=true"},
		{"messages", object{"unread_only": true}, "messages.#=2"},
		{"wait", object{"timeout": 1}, "changed=true"},
		{"thread", object{"message_id": id}, "messages.#=1"},
		{"get_message", object{"message_id": id}, "text=first"},
		{"status", object{"message_id": id, "status": "in_progress"}, "status=in_progress"},
		{"attachment", object{"message_id": id, "index": 0}, "failed=true"},
		{"workflow", nil, "skill=" + Skill()},
		{"profile_activity", object{"profile_id": profile}, "pending_total=2"},
		{"create_profile", object{"name": "team"}, "instance.id=" + me.id},
		{"ack", object{"id": id}, "ignored_fields.0=id"},
		{"check", object{"wait_for_previous": true}, "ignored_fields.0=wait_for_previous"},
		{"get_message", object{"message_id": fmt.Sprint(id)}, "id=" + fmt.Sprint(id)},
		{"get_message", object{"message_id": "seven"}, "failed=true"},
	} {
		session.call("mailbox_"+c.tool, c.args).has(t, c.want, "unread=2")
	}
	session.call("mailbox_reply", object{"message_id": id, "request_fingerprint": request["request_fingerprint"], "text": "ok"}).has(t, "unread=1")
	session.call("mailbox_delete_message", object{"message_id": id}).has(t, "deleted=true", "unread=1")
	session.call("mailbox_clear_inbox", nil).has(t, "deleted_count=1", "unread=0")
	session.call("mailbox_unregister", nil).has(t, "deleted=true")
	r.want(401, me.token, "GET /agents/me", nil)
}

// A client that gives up must not leave its call holding one of the few places for waiters.
func TestAToolEndsWhenItsCallerHangsUp(t *testing.T) {
	r := newRig(t)
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	r.operations = append(r.operations, Op(Route{Tool: "block", For: agents}, func(ctx context.Context, _ directory.Caller, in struct{}) (struct{}, error) {
		hangUp()
		<-ctx.Done()
		close(ended)
		return in, ctx.Err()
	}))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/mcp",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"block"}}`))
	r.must(err)
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if res, err := (Client{Token: r.join("me").token}).http().Do(req); err == nil {
		res.Body.Close()
	}
	receive(t, ended)
}

// flaky is a network on which the engine can be away.
type flaky struct {
	away    atomic.Bool
	refused chan struct{}
	passed  func(*http.Request)
}

func (f *flaky) RoundTrip(req *http.Request) (*http.Response, error) {
	if f.away.Load() {
		select {
		case f.refused <- struct{}{}:
		default:
		}
		return nil, errors.New("connection refused")
	}
	if f.passed != nil {
		f.passed(req)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func TestStdioOutlivesTheEngine(t *testing.T) {
	r := newRig(t)
	me, network := r.join("me"), &flaky{}
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- Client{URL: r.url + "/", Token: me.token, Transport: network}.ServeMCP(t.Context(), stdin, stdout)
	}()
	session := r.connect(&mcp.IOTransport{Reader: fromServer, Writer: toServer})
	contains(t, session.names(), chatTools)
	contains(t, Skill(), "name: correo", session.InitializeResult().Instructions)

	network.away.Store(true)
	contains(t, session.call("mailbox_check", nil).has(t, "failed=true").at("said"), "correo serve")
	network.away.Store(false)
	session.call("mailbox_check", nil).has(t, "instance.id="+me.id, "unread=0")
	r.must(r.Directory.Revoke(t.Context(), me.id))
	session.call("mailbox_check", nil).has(t, "said=this token is unknown or was revoked; ask the operator for a new one")
	session.Close()
	r.must(receive(t, served))

	contains(t, fmt.Sprint(Client{URL: r.url, Token: me.token}.ServeMCP(t.Context(), stdin, stdout)), "revoked")
}

func TestNextRequestPassesOverNotesAndWaitsThroughARestart(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	r.want(201, peer.token, "POST /broadcast", object{"text": "a note"})
	network := &flaky{refused: make(chan struct{}, 1)}
	leave := sync.OnceFunc(func() { network.away.Store(true) })
	network.passed = func(*http.Request) { leave() }
	got := make(chan string, 1)
	go func() {
		m, err := Client{URL: r.url, Token: me.token, Transport: network, pause: time.Millisecond}.NextRequest(t.Context())
		got <- fmt.Sprint(m.Text, err)
	}()
	receive(t, network.refused)
	network.away.Store(false)
	r.ask(peer, me, "the request")
	contains(t, receive(t, got), "the request<nil>")

	_, err := Client{URL: r.url, Token: "wrong"}.NextRequest(t.Context())
	contains(t, fmt.Sprint(err), "unknown or was revoked")
}

func TestSetupQuotesForTheShell(t *testing.T) {
	contains(t, Setup{Agent: "desk", Program: "/opt/my tools/correo", Home: "/srv/ana's", URL: "http://127.0.0.1:7465", Token: "T"}.Lines(),
		`claude mcp add correo --env 'CORREO_HOME=/srv/ana'\''s' -- '/opt/my tools/correo' mcp --agent desk`,
		`{"command":"/opt/my tools/correo","args":["mcp","--agent","desk"],"env":{"CORREO_HOME":"/srv/ana's"}}`,
		`http://127.0.0.1:7465/mcp with the header "Authorization: Bearer T"`)
}

func TestTheOfficialTypeScriptClient(t *testing.T) {
	if _, err := os.Stat("testdata/node_modules"); err != nil {
		suite.SkipOn(t, errors.New("run `npm install` in agents/api/testdata"))
	}
	t.Parallel()
	r := newRig(t)
	self, err := os.Executable()
	r.must(err)
	out, err := exec.CommandContext(t.Context(), "node", "testdata/client.mjs", r.url, r.join("asker").token, r.join("helper").token, self).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "answer: 42") {
		t.Fatalf("%v\n%s", err, out)
	}
}
