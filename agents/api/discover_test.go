package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"correo/agents/directory"
	"correo/agents/inbox"
)

func TestDiscoveryHidesNoColleagueWhoCouldHelp(t *testing.T) {
	r := newRig(t)
	r.must(r.Directory.Sync(t.Context(), []directory.Agent{
		{Name: "lab", Card: directory.Card{Description: "Takes Android apps apart", Capabilities: []string{"REA", "APK", "Go"}}},
	}))
	web, me := r.join("web"), r.join("me")
	r.want(200, web.token, "PATCH /agents/me", object{"capabilities": []string{"React", "Area maps", "Django", "node.js", "C++"}})
	for query, want := range map[string][]string{
		"capability=REA":          {"agents.#=2", "agents.0.name=lab"},
		"q=go":                    {"agents.#=2", "agents.0.name=lab"},
		"q=REA,APK":               {"agents.#=1", "agents.0.name=lab"},
		"q=node.js%20c%2B%2B":     {"agents.#=1", "agents.0.name=web"},
		"q=an%20android%20expert": {"agents.#=0", "partial_matches.#=1", "partial_matches.0.name=lab"},
		"q=apk&online=true":       {"agents.#=0", "total=0", "wakeable.#=1", "wakeable.0.name=lab"},
	} {
		r.want(200, me.token, "GET /agents/discover?"+query, nil).has(t, want...)
	}
	r.want(200, me.token, "GET /agents?online=true", nil).has(t, "agents.#=2", "wakeable.0.name=lab")
}

func TestTheBridgesPagesNeedNoToken(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"/skill.md", "/agent-setup.md"} {
		page := httptest.NewRecorder()
		r.ServeHTTP(page, httptest.NewRequest(http.MethodGet, r.url+path, nil))
		contains(t, fmt.Sprint(page.Code, page.Body), "200", "mailbox_")
	}
}

// Agent Mailbox's bridge gives no message_type.
func TestAPlainBroadcastIsANoteThatChatsMayAnswer(t *testing.T) {
	r := newRig(t)
	me, first, second := r.join("me"), r.join("first"), r.join("second")
	r.want(201, me.token, "POST /broadcast", object{"text": "Tabs or spaces?", "online_only": true}).has(t, "sent_count=2")
	for _, peer := range []chat{first, second} {
		got := r.want(200, peer.token, "GET /inbox", nil)
		got.has(t, "messages.#=1", "messages.0.message_type=note", "messages.0.status=completed")
		note := object{"id": got.at("messages.0.id"), "request_fingerprint": got.at("messages.0.request_fingerprint")}
		r.reply(403, me, note, "completed")
		r.reply(422, peer, note, "blocked")
		r.reply(201, peer, note, "completed").has(t, "acknowledged=true")
		r.reply(409, peer, note, "completed")
	}
	r.want(200, me.token, "GET /inbox", nil).has(t, "messages.#=2", "messages.0.message_type=reply", "messages.1.message_type=reply")

	plain := r.want(201, me.token, "POST /messages", object{"to_instance_id": first.id, "text": "FYI", "message_type": "note"})
	plain["request_fingerprint"] = strings.Repeat("0", 64)
	r.reply(409, first, plain, "completed")
}

func TestANoteTakesNoReplyOnceItsSenderHasLeft(t *testing.T) {
	r := newRig(t)
	me, peer := r.join("me"), r.join("peer")
	sent := r.want(201, me.token, "POST /broadcast", object{"text": "Goodbye", "online_only": true})
	r.want(200, me.token, "DELETE /agents/me", nil)
	r.reply(409, peer, object{"id": sent.at("messages.0.id"), "request_fingerprint": sent.at("messages.0.request_fingerprint")}, "completed")
}

func TestAChatsBroadcastCountsAsAHop(t *testing.T) {
	r := newRig(t)
	from, to := r.join("me"), r.join("peer")
	call := object{"text": "What do you think?", "message_type": "request", "online_only": true}
	for range inbox.MaxHops {
		sent := r.want(201, from.token, "POST /broadcast", call)
		call["in_reply_to"] = json.Number(sent.at("messages.0.id"))
		from, to = to, from
	}
	r.want(409, from.token, "POST /broadcast", call)
	call["in_reply_to"] = 999
	r.want(404, from.token, "POST /broadcast", call)
}
