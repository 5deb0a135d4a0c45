package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/refusal"
)

// opens lists, apart from the code, which credentials each route takes.
var opens = map[string]string{
	"POST /join":                          "join",
	"POST /agents":                        "join",
	"POST /profiles":                      "join instance granted",
	"POST /heartbeat":                     "instance granted turn",
	"GET /workflow":                       "instance granted",
	"GET /capabilities":                   "instance granted turn enrollment stranger join verify",
	"GET /inbox/count":                    "instance granted turn",
	"GET /profiles/{profile_id}/activity": "instance",
	"GET /inbox/{message_id}/attachments/{index}/download":  "instance granted turn",
	"DELETE /messages/{message_id}":                         "instance granted",
	"DELETE /inbox":                                         "instance granted",
	"DELETE /agents/me":                                     "instance granted",
	"DELETE /profiles/{profile_id}":                         "enrollment",
	"DELETE /profiles/{profile_id}/instances/{instance_id}": "enrollment",
	"GET /agents":                                           "instance granted turn",
	"GET /agents/me":                                        "instance granted turn",
	"PATCH /agents/me":                                      "instance granted turn",
	"GET /agents/discover":                                  "instance granted turn",
	"GET /profiles":                                         "instance granted turn",
	"PATCH /profiles/{profile_id}":                          "enrollment",
	"PATCH /profiles/{profile_id}/card":                     "instance",
	"GET /profiles/{profile_id}/instances":                  "instance granted turn enrollment",
	"POST /profiles/{profile_id}/instances":                 "enrollment",
	"POST /messages":                                        "instance granted turn",
	"GET /messages/{message_id}":                            "instance granted turn",
	"POST /messages/{message_id}/reply":                     "instance granted",
	"PATCH /messages/{message_id}/status":                   "instance granted",
	"GET /threads/{message_id}":                             "instance granted turn",
	"GET /inbox":                                            "instance granted turn",
	"GET /outbox":                                           "instance granted turn",
	"GET /inbox/summary":                                    "instance granted turn",
	"GET /inbox/wait":                                       "instance granted",
	"POST /inbox/{message_id}/ack":                          "instance granted turn",
	"GET /inbox/{message_id}/attachments/{index}":           "instance granted turn",
	"POST /broadcast":                                       "instance granted turn",
	"GET /echo/{word}":                                      "granted verify",
	"GET /openapi.json":                                     "instance granted turn enrollment stranger join verify",
	"POST /mcp":                                             "instance granted turn verify",
}

func TestEveryRouteAgainstEveryCredential(t *testing.T) {
	r := newRig(t)
	r.must(r.Directory.Sync(t.Context(), []directory.Agent{{Name: "scout"}, {Name: "tester", Pull: true, Verify: true}}))
	created := r.want(201, r.key, "POST /profiles", object{"name": "team"})
	granted, err := r.Directory.MintPull(t.Context(), "tester")
	r.must(err)
	verify, _, err := r.Directory.MintKey(t.Context(), directory.VerifyToken)
	r.must(err)
	turn, _ := r.Directory.MintTurn(directory.AgentID("scout"), directory.Turn{Request: 1})
	ended, end := r.Directory.MintTurn(directory.AgentID("scout"), directory.Turn{Request: 1})
	end()
	revoked := r.join("gone")
	r.must(r.Directory.Revoke(t.Context(), revoked.id))
	valid := map[string]string{
		"instance": created.at("instance.token"), "granted": granted, "turn": turn, "join": r.key, "verify": verify,
		"enrollment": created.at("enrollment_token"), "stranger": r.want(201, r.key, "POST /profiles", object{"name": "other"}).at("enrollment_token"),
	}

	r.Revoke = func(context.Context, string) error { return nil } // every token has to last through the table
	fill := strings.NewReplacer("{profile_id}", created.at("profile.id"), "{message_id}", "9", "{instance_id}", "nobody", "{index}", "0", "{word}", "w",
		"/wait", "/wait?timeout=0")
	for route, allowed := range opens {
		var body any
		if route == "POST /mcp" {
			body = object{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
		}
		for name, token := range valid {
			status, out := r.do(token, fill.Replace(route), body)
			if open := slices.Contains(strings.Fields(allowed), name); open == (status == 403) || status == 401 || status >= 500 {
				t.Errorf("%s with the %s token gave %d %v", route, name, status, out)
			}
		}
		for _, token := range []string{"", "correo_instance_GUESS", ended, revoked.token} {
			r.want(401, token, fill.Replace(route), body)
		}
	}

	documented := []string{"POST /mcp"}
	for path, methods := range r.want(200, verify, "GET /openapi.json", nil).has(t, "openapi=3.1.0")["paths"].(map[string]any) {
		for method := range methods.(map[string]any) {
			documented = append(documented, strings.ToUpper(method)+" "+path)
		}
	}
	if slices.Sort(documented); !slices.Equal(documented, slices.Sorted(maps.Keys(opens))) {
		t.Errorf("the document lists %q", documented)
	}
}

func TestTheDocumentPlacesEachField(t *testing.T) {
	r := newRig(t)
	const reply = "paths./messages/{message_id}/reply.post."
	r.want(200, r.key, "GET /openapi.json", nil).has(t,
		reply+"parameters.#=1", reply+"parameters.0.in=path", reply+"requestBody.content.application/json.schema.required=[request_fingerprint]",
		"paths./inbox/wait.get.parameters.1.name=timeout", "paths./inbox/wait.get.parameters.1.in=query")
}

func TestOriginAndHost(t *testing.T) {
	r := newRig(t)
	me := r.join("me")
	for _, route := range []string{"GET /agents/me", "POST /mcp"} {
		r.want(403, me.token, route, nil, "Origin", "https://page.example")
		r.want(403, me.token, route, nil, "Origin", "null")
		r.want(403, me.token, route, nil, "Host", "rebound.example", "Origin", "http://rebound.example")
	}
	r.want(200, me.token, "GET /agents/me", nil, "Origin", r.url)
	r.want(200, me.token, "GET /agents/me", nil, "Host", "[::1]:7465")
	r.AnyHost = true
	r.want(200, me.token, "POST /mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, "Host", "correo.example")
}

func TestBadInputNamesItsCause(t *testing.T) {
	r := newRig(t)
	me := r.join("me")
	file := func(name, data string) object { return object{"filename": name, "data_base64": data} }
	attach := func(files ...object) object { return object{"to_agent_id": me.id, "text": "t", "attachments": files} }
	for _, c := range []struct {
		status  int
		request string
		body    any
		says    string
	}{
		{404, "GET /allow", nil, "no such route"},
		{405, "POST /agents/me", nil, "GET or PATCH or DELETE"},
		{422, "PATCH /agents/me", `{"description":`, "read the input"},
		{422, "PATCH /agents/me", `{} {}`, "read the input"},
		{422, "PATCH /agents/me", `[]`, "JSON object"},
		{422, "PATCH /agents/me", object{"name": "boss"}, "this takes description, capabilities"},
		{422, "PATCH /agents/me", object{"capabilities": "sql"}, "capabilities cannot take"},
		{422, "PATCH /agents/me", object{"description": strings.Repeat("é", 501)}, "shorten it to 500"},
		{413, "PATCH /agents/me", strings.Repeat(" ", maxBody+1), "larger than 1 MiB"},
		{422, "GET /agents?online=perhaps", nil, "online cannot take"},
		{422, "GET /agents?limit=0", nil, "from 1 to 200"},
		{422, "GET /agents?offset=-1", nil, "negative"},
		{422, "GET /agents/discover?limit=101", nil, "from 1 to 100"},
		{422, "GET /agents/discover?q=" + strings.Repeat("q", 201), nil, "q has 201"},
		{422, "GET /messages/one", nil, "message_id cannot take"},
		{422, "GET /inbox?status=done", nil, "none of queued"},
		{422, "GET /inbox/wait?timeout=26", nil, "from 1 to 25"},
		{422, "POST /inbox/1/ack", object{"message_id": 2}, "belongs in the path"},
		{422, "POST /messages/1/reply", object{"text": "t"}, "request_fingerprint is required"},
		{422, "POST /messages/1/reply", object{"text": "t", "request_fingerprint": "abc"}, "64 lower-case"},
		{422, "POST /messages", object{"text": "t"}, "to_instance_id is required"},
		{422, "POST /messages", object{"to_agent_id": me.id, "to_instance_id": "x", "text": "t"}, "differ"},
		{422, "POST /messages", object{"to_agent_id": me.id, "text": " "}, "text is required"},
		{422, "POST /messages", object{"to_agent_id": me.id, "text": strings.Repeat("x", 32769)}, "shorten it to 32768"},
		{422, "POST /messages", object{"to_agent_id": me.id, "text": "t", "subject": strings.Repeat("x", 181)}, "shorten it to 180"},
		{422, "POST /messages", object{"to_agent_id": me.id, "text": "t", "message_type": "order"}, "none of request"},
		{404, "POST /messages", object{"to_agent_id": "nobody", "text": "t"}, "exact id"},
		{404, "POST /messages", object{"to_agent_id": "ana@example.com", "text": "t"}, "only by a reply"},
		{422, "POST /messages", attach(file("a", "!")), "not base64"},
		{422, "POST /messages", attach(file("../a", "")), "without a folder"},
		{422, "POST /messages", attach(object{"filename": "a", "path": "b"}), "unknown field"},
		{422, "POST /messages", attach(file("a", ""), file("b", ""), file("c", ""), file("d", "")), "3 is the most"},
		{415, "POST /messages", attach(file("setup.EXE", "")), "executable"},
		{415, "POST /messages", attach(file("notes.txt", "f0VMRg==")), "executable"},
	} {
		contains(t, r.want(c.status, me.token, c.request, c.body).at("detail"), c.says)
	}
	r.want(200, me.token, "GET /outbox", nil).has(t, "messages.#=0")
}

func TestAFaultGoesToTheOperatorAlone(t *testing.T) {
	r := newRig(t)
	me := r.join("me")
	r.operations = append(r.operations,
		Op(Route{Tool: "broken", For: agents}, func(context.Context, directory.Caller, echoed) (echoed, error) { panic("a bug") }))
	r.mcp(me.token).call("broken", object{"word": "w"}).has(t, "failed=true")
	contains(t, fmt.Sprint(receive(t, r.faults)), "broken panicked: a bug")
	r.db.Close()
	if detail := r.want(500, me.token, "GET /inbox", nil).at("detail"); strings.Contains(detail, "database") {
		t.Errorf("the caller was told %q", detail)
	}
	contains(t, fmt.Sprint(receive(t, r.faults)), "database is closed")
}

func TestThrottleBoundsEachCallerApart(t *testing.T) {
	var limit throttle
	now := time.Now()
	admitted := func(caller string, hold bool) (n int) {
		for {
			leave, err := limit.enter(caller, now)
			if refusal.KindOf(err) == refusal.Busy {
				return n
			}
			if n++; !hold {
				leave()
			}
		}
	}
	got := []int{admitted("quick", false), admitted("slow", true)}
	now = now.Add(time.Second)
	got = append(got, admitted("quick", false), admitted("slow", true))
	if !slices.Equal(got, []int{burst, maxInFlight, callsPerSecond, 0}) {
		t.Errorf("admitted %v", got)
	}
}
