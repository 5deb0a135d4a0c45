package api

import (
	"fmt"
	"strings"
	"testing"

	"correo/agents/directory"
	"correo/agents/roster"
	"correo/agents/runner"
)

func TestProfilesAndInstances(t *testing.T) {
	r := newRig(t)
	created := r.want(201, r.key, "POST /profiles", object{"name": "web", "project": "shop", "description": "Front end", "capabilities": []string{"CSS"}})
	path, enrollment, first := "/profiles/"+created.at("profile.id"), created.at("enrollment_token"), created.at("instance.token")
	second := r.want(201, enrollment, "POST "+path+"/instances", object{"instance_name": "tab 2", "session_key": "k", "description": "Checkout"}).
		has(t, "resumed=false", "agent.name=web", "agent.instance_name=tab 2", "agent.project=shop", "agent.description=Checkout", "agent.capabilities=[CSS]")
	resumed := r.want(201, enrollment, "POST "+path+"/instances", object{"session_key": "k"}).has(t, "resumed=true", "agent.id="+second.at("agent.id"))
	r.want(200, second.at("token"), "GET /agents/me", nil)

	r.want(200, enrollment, "PATCH "+path, object{"description": "Storefront"}).has(t, "capabilities=[CSS]", "instances_count=2")
	r.want(200, first, "PATCH "+path+"/card", object{"capabilities": []string{"CSS", "Diseño"}}).has(t, "description=Storefront")
	r.want(200, first, "PATCH /agents/me", object{"capabilities": []string{"Go"}, "description": nil}).has(t, "description=Storefront", "capabilities=[Go]")
	r.want(200, resumed.at("token"), "GET /agents/me", nil).has(t, "description=Checkout", "capabilities=[CSS Diseño]", "online=true")

	r.want(200, enrollment, "GET "+path+"/instances", nil).has(t, "instances.#=2", "profile.name=web")
	r.want(200, first, "GET /profiles", nil).has(t, "profiles.0.instances_count=2")
	r.want(200, first, "GET /agents?limit=1&offset=1", nil).has(t, "agents.#=1", "total=2", "offset=1")
	r.want(200, first, "GET /agents?online=false", nil).has(t, "agents=[]")
	r.want(200, first, "GET /agents/discover?q=checkout&capability=DISENO&online=1", nil).
		has(t, "total=1", "agents.0.id="+second.at("agent.id"), "agents.0.relevance=7", "agents.0.matched_capabilities=[Diseño]", "note="+cardsDisclaimer)
}

func TestRequestAndReply(t *testing.T) {
	r := newRig(t)
	asker, helper, outsider := r.join("asker"), r.join("helper"), r.join("outsider")
	letter := object{
		"to_instance_id": helper.id, "subject": "Chart", "text": strings.Repeat("é", 32768), "idempotency_key": "once",
		"attachments": []object{{"filename": "a.png", "media_type": "image/png", "data_base64": "aGk="}},
	}
	request := r.want(201, asker.token, "POST /messages", letter).
		has(t, "message_type=request", "status=queued", "in_reply_to=<nil>", "has_images=true", "attachments.0.size_bytes=2", "from_name=asker")
	id, fingerprint := request.at("id"), request.at("request_fingerprint")
	r.want(201, asker.token, "POST /messages", letter).has(t, "id="+id, "delivery_replayed=true")
	letter["text"] = "changed"
	r.want(409, asker.token, "POST /messages", letter)

	r.want(200, helper.token, "GET /inbox/wait", nil).has(t, "changed=true", "message_id="+id, "event_cursor="+id)
	r.want(200, helper.token, "GET /inbox/summary", nil).has(t, "pending=1", "total=1", "instance.id="+helper.id, "preview.0.id="+id)
	r.want(200, helper.token, "GET /inbox?has_attachments=false", nil).has(t, "messages=[]")
	r.want(200, helper.token, "GET /inbox/"+id+"/attachments/0", nil).has(t, "data_base64=aGk=", "filename=a.png")
	r.want(404, helper.token, "GET /inbox/"+id+"/attachments/1", nil)
	for _, route := range []string{"GET /messages/%s", "GET /threads/%s", "GET /inbox/%s/attachments/0", "POST /inbox/%s/ack"} {
		r.want(404, outsider.token, fmt.Sprintf(route, id), nil)
	}
	r.want(404, outsider.token, "POST /messages", object{"to_agent_id": helper.id, "text": "me too", "in_reply_to": request["id"]})
	r.want(404, asker.token, "PATCH /messages/"+id+"/status", object{"status": "completed"})
	r.want(200, helper.token, "PATCH /messages/"+id+"/status", object{"status": "in_progress", "note": "drawing"})
	r.want(200, asker.token, "GET /outbox?status=in_progress", nil).has(t, "messages.0.status_note=drawing")

	reply := "POST /messages/" + id + "/reply"
	answer := object{"request_fingerprint": fingerprint, "text": "done", "idempotency_key": "once"}
	r.want(404, outsider.token, reply, answer)
	r.want(409, helper.token, reply, object{"request_fingerprint": strings.Repeat("0", 64), "text": "done"})
	replyID := r.want(201, helper.token, reply, answer).has(t, "acknowledged=true", "request.status=completed", "reply.in_reply_to="+id).at("reply.id")
	r.want(201, helper.token, reply, answer).has(t, "reply.id="+replyID, "delivery_replayed=true")
	r.want(409, helper.token, reply, object{"request_fingerprint": fingerprint, "text": "again"})
	r.want(409, helper.token, "PATCH /messages/"+id+"/status", object{"status": "queued"})
	r.want(409, asker.token, "POST /messages/"+replyID+"/reply", object{"request_fingerprint": fingerprint, "text": "thanks"})

	r.want(200, helper.token, "GET /inbox", nil).has(t, "messages=[]")
	r.want(200, helper.token, "GET /inbox?unread_only=false&thread_id="+request.at("thread_id"), nil).has(t, "messages.#=1")
	r.want(200, asker.token, "GET /threads/"+replyID+"?limit=1", nil).has(t, "thread_id="+id, "has_more=true", "next_after_id="+id)
	r.want(200, asker.token, "GET /threads/"+id+"?after_id="+id, nil).has(t, "has_more=false", "messages.0.text=done")
	r.want(200, asker.token, "POST /inbox/"+replyID+"/ack", nil).has(t, "acknowledged=true")
	r.want(200, asker.token, "GET /inbox/wait?timeout=1", nil).has(t, "changed=false", "message_id=<nil>")
}

func TestAPullAgentAnswersMail(t *testing.T) {
	r := newRig(t)
	r.must(r.parts.Configure(t.Context(), []roster.Agent{{Spec: runner.Spec{Name: "desk"}, Pull: true}}, roster.Limits{}))
	token, err := r.Directory.MintPull(t.Context(), "desk")
	r.must(err)
	r.admit("desk", strings.Repeat("long ", 20000))
	mail := r.want(200, token, "GET /inbox", nil).has(t, "messages.0.from_kind=email", "messages.0.from_agent_id=ana@example.com")
	r.want(201, token, "POST /messages/"+mail.at("messages.0.id")+"/reply",
		object{"request_fingerprint": mail.at("messages.0.request_fingerprint"), "text": "ok"})
	if sent := receive(t, r.mailed); sent.To.ID+" "+sent.Text != "ana@example.com ok" {
		t.Errorf("mailed %+v", sent)
	}
}

func TestBroadcastIsCapped(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	many := make([]directory.Agent, 50)
	for i := range many {
		many[i].Name = fmt.Sprint("agent", i)
	}
	r.must(r.Directory.Sync(t.Context(), many))
	r.want(413, me.token, "POST /broadcast", object{"text": "all"})
	r.want(201, me.token, "POST /broadcast", object{"text": "some", "kinds": []string{"correo"}}).has(t, "sent_count=50")
	r.want(201, me.token, "POST /broadcast", object{"text": "few", "online_only": true}).has(t, "sent_count=1")
	r.want(200, peer.token, "GET /inbox", nil).has(t, "messages.#=1", "messages.0.message_type=note")
}
