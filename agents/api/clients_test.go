package api

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/directory"
	"correo/agents/roster"
	"correo/agents/runner"
)

// These are the calls that Agent Mailbox's own clients make, with the fields that they read.

func (r *rig) reply(status int, from chat, request object, progress string) object {
	r.t.Helper()
	return r.want(status, from.token, "POST /messages/"+request.at("id")+"/reply",
		object{"request_fingerprint": request["request_fingerprint"], "text": "so far", "status": progress})
}

func TestUnfinishedWorkStaysPending(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	request := r.want(201, peer.token, "POST /messages", object{"to_instance_id": me.id, "text": "look", "delivery_mode": "inbox", "wake_backlog": false})
	r.reply(404, r.join("outsider"), request, "completed")
	r.reply(403, peer, request, "completed")
	for _, progress := range []string{"in_progress", "blocked"} {
		r.reply(201, me, request, progress).has(t, "acknowledged=false")
		r.want(200, me.token, "GET /inbox", nil).has(t, "messages.0.status="+progress)
	}
	r.reply(201, me, request, "completed").has(t, "acknowledged=true")
	r.want(200, me.token, "GET /inbox/count", nil).has(t, "pending=0", "total=1")
	r.want(200, me.token, "POST /heartbeat", object{}).has(t, "online=true")
	r.want(200, me.token, "GET /capabilities", nil).has(t, "attachments.max_count=3", "attachments.total_bytes=1.048576e+07")
}

func TestAnInstanceGroupsItsChats(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	r.want(200, me.token, "PATCH /agents/me", object{"description": "Reads plans", "capabilities": []string{"sql"}})
	created := r.want(201, me.token, "POST /profiles", object{"name": "dba", "description": "", "capabilities": []string{}}).
		has(t, "instance.id="+me.id, "instance.token=<nil>", "profile.description=Reads plans", "profile.capabilities=[sql]", "profile.instances_count=1")
	profile, enrollment := "/profiles/"+created.at("profile.id"), created.at("enrollment_token")
	r.want(409, me.token, "POST /profiles", object{"name": "again"})
	r.want(200, me.token, "GET /profiles", nil).has(t, "profiles.#=2")
	stored, err := directory.Open(t.Context(), r.db, nil)
	r.must(err)
	if caller, err := stored.Authenticate(me.token); err != nil || caller.Profile != created.at("profile.id") || len(stored.Profiles()) != 2 {
		t.Errorf("after a restart: %+v, %v, %+v", caller, err, stored.Profiles())
	}

	sibling := r.want(201, enrollment, "POST "+profile+"/instances", object{"session_key": "b"})
	for subject, share := range map[string]bool{"Shared": true, "Private": false} {
		r.want(201, peer.token, "POST /messages", object{
			"to_instance_id": sibling.at("agent.id"), "subject": subject, "text": "Private", "share_subject": share,
		})
	}
	seen := r.want(200, me.token, "GET "+profile+"/activity", nil).has(t, "pending_total=2", "instances.#=2").at("instances")
	if contains(t, seen, "Shared"); strings.Contains(seen, "Private") {
		t.Errorf("a sibling saw %s", seen)
	}

	r.want(409, enrollment, "DELETE "+profile, nil)
	r.want(404, enrollment, "DELETE "+profile+"/instances/"+peer.id, nil)
	r.want(200, enrollment, "DELETE "+profile+"/instances/"+sibling.at("agent.id"), nil)
	r.want(200, me.token, "DELETE /agents/me", nil)
	r.want(200, enrollment, "DELETE "+profile, nil).has(t, "deleted=true")
	r.want(200, peer.token, "GET /profiles", nil).has(t, "profiles.#=1")
}

func TestResumingKeepsSixteenTokensUntilRevoked(t *testing.T) {
	r := newRig(t)
	var tokens []string
	for range 17 {
		tokens = append(tokens, r.want(201, r.key, "POST /join", object{"name": "me", "session_key": "k"}).at("token"))
	}
	r.want(401, tokens[0], "GET /agents/me", nil)
	r.must(r.Directory.Revoke(t.Context(), r.want(200, tokens[1], "GET /agents/me", nil).at("id")))
	for _, token := range tokens {
		r.want(401, token, "GET /agents/me", nil)
	}
}

func TestDeletingKeepsWhatAPersonWaitsOn(t *testing.T) {
	r := newRig(t)
	r.must(r.parts.Configure(t.Context(), []roster.Agent{{Spec: runner.Spec{Name: "desk"}, Pull: true}}, roster.Limits{}))
	token, err := r.Directory.MintPull(t.Context(), "desk")
	r.must(err)
	desk, peer := chat{directory.AgentID("desk"), token}, r.join("peer")
	r.admit("desk", "from a person")
	consulted := r.want(201, desk.token, "POST /messages", object{"to_instance_id": peer.id, "text": "for Ana", "in_reply_to": 1})
	open, done := r.ask(peer, desk, "open"), r.ask(peer, desk, "done")
	answer := r.reply(201, desk, done, "completed")

	r.want(409, desk.token, "DELETE /messages/1", nil)
	r.want(409, peer.token, "DELETE /messages/"+consulted.at("id"), nil)
	r.want(409, peer.token, "DELETE /messages/"+open.at("id"), nil)
	r.want(404, peer.token, "DELETE /messages/1", nil)
	r.want(409, desk.token, "DELETE /agents/me", nil)
	r.want(409, desk.token, "POST /profiles", object{"name": "elsewhere"})
	r.want(200, desk.token, "DELETE /inbox?limit=1", nil).has(t, "deleted_count=0", "kept_count=1", "has_more=true", "next_after_id=1")
	r.want(200, desk.token, "DELETE /inbox?after_id=1", nil).has(t, "deleted_count=1", "kept_count=1", "has_more=false")
	r.want(200, desk.token, "GET /inbox", nil).has(t, "messages.#=2", "messages.0.text=from a person")
	r.want(404, peer.token, "GET /messages/"+done.at("id"), nil)
	r.want(200, peer.token, "GET /messages/"+answer.at("reply.id"), nil).has(t, "in_reply_to=<nil>")
	r.want(200, peer.token, "GET /threads/"+answer.at("reply.thread_id"), nil).has(t, "messages.#=1")
}

func TestAnImageArrivesAsAnImageAndAsBytes(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	var dot bytes.Buffer
	r.must(png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))))
	r.want(201, peer.token, "POST /messages", object{"to_instance_id": me.id, "attachments": []object{
		{"filename": "dot.png", "media_type": "image/png", "data_base64": base64.StdEncoding.EncodeToString(dot.Bytes())},
		{"filename": "text.png", "media_type": "image/png", "data_base64": "aGk="},
	}})
	session := r.mcp(me.token)
	for tool, index := range map[string]string{"mailbox_get_image": "attachment_index", "mailbox_get_file": "attachment_index", "mailbox_attachment": "index"} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: object{"message_id": 1, index: 0}})
		r.must(err)
		if got, ok := result.Content[len(result.Content)-1].(*mcp.ImageContent); !ok || got.MIMEType != "image/png" || !bytes.Equal(got.Data, dot.Bytes()) {
			t.Errorf("%s gave %+v", tool, result.Content)
		}
	}
	contains(t, session.call("mailbox_get_image", object{"message_id": 1, "attachment_index": 1}).has(t, "failed=true").at("said"), "mailbox_attachment")

	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.url+"/inbox/1/attachments/0/download", nil)
	r.must(err)
	res, err := Client{Token: me.token}.http().Do(req)
	r.must(err)
	defer res.Body.Close()
	got, err := io.ReadAll(res.Body)
	r.must(err)
	if !bytes.Equal(got, dot.Bytes()) || res.Header.Get("Content-Disposition") != "attachment; filename=dot.png" {
		t.Errorf("downloaded %q with %v", got, res.Header)
	}
}
