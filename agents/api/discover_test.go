package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"correo/agents/directory"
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
