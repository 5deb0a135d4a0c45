//go:build unix

package runner

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/attachment"
	"correo/agents/base/loosejson"
	"correo/agents/runner/tool"
)

const modelKey = "key-of-the-model"

// endpoint gives its answers in order, each as "STATUS BODY", and repeats the last.
func endpoint(t *testing.T, answers ...string) (spec Spec, requests func() []string) {
	var (
		mu   sync.Mutex
		seen []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+modelKey {
			t.Errorf("%s with %q", r.URL, r.Header.Get("Authorization"))
		}
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		answer := answers[min(len(seen), len(answers)-1)]
		seen = append(seen, string(body))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(loosejson.Decode[int]([]byte(answer[:3])))
		fmt.Fprint(w, answer[3:])
	}))
	t.Cleanup(server.Close)
	model := &Model{URL: server.URL + "/v1/", Name: "small", Key: func() (string, error) { return modelKey + "\n", nil }}
	return Spec{Name: "scout", Model: model, Instructions: "Be brief."}, func() []string { mu.Lock(); defer mu.Unlock(); return seen }
}

func says(content string) string {
	return fmt.Sprintf(`200 {"choices":[{"message":{"role":"assistant","content":%q}}],"usage":{"prompt_tokens":10,"completion_tokens":2,"cost":0.25}}`,
		content)
}

var impatient = &Runner{retryAfter: time.Microsecond}

func TestModelGetsInstructionsHistoryAndText(t *testing.T) {
	spec, requests := endpoint(t, says("<think>hm</think>\nFour."))
	turn := Turn{Prompt: "Sum it", Attachments: []attachment.File{{Name: "a.csv", Data: []byte("1\n3")}, {Name: "b.png", Data: []byte{0x89, 0}}}}
	for i := range 100 {
		turn.History = append(turn.History, Exchange{fmt.Sprint("question ", i, "."), strings.Repeat("x", 2000)})
	}
	if got := succeed(t, impatient, spec, turn); got.Answer != "Four." || got.Usage != (tool.Usage{Cost: 0.25, InputTokens: 10, OutputTokens: 2}) {
		t.Errorf("%+v", got)
	}
	sent := requests()[0]
	contains(t, sent, `{"model":"small","messages":[{"role":"system"`,
		"Be brief.", `{"role":"user","content":"question 99."}`, `Sum it\n\nThe attachment a.csv`, "b.png cannot")
	if lacks(t, sent, "question 0.", `"tools"`); len(sent) > maxHistory+8000 {
		t.Errorf("sent %d bytes", len(sent))
	}
}

func TestModelRetriesWhatMayPass(t *testing.T) {
	spec, requests := endpoint(t, `429 {}`, `503 <html>`, `200 {"error":{"code":502,"message":"upstream"}}`, says("Done."))
	if got := succeed(t, impatient, spec, Turn{}); got.Answer != "Done." || len(requests()) != 4 {
		t.Errorf("%+v after %d requests", got, len(requests()))
	}
}

func TestModelFailures(t *testing.T) {
	for answer, want := range map[string]struct {
		text  string
		tries int
	}{
		`500 {"error":"out of memory"}`:                                          {"out of memory", chatTries},
		`401 {"error":{"code":"bad","message":"wrong key ` + modelKey + `"}}`:    {"is not signed in: the endpoint answered 401: wrong key [secret]", 1},
		`404 page not found`:                                                     {"ends in /v1", 1},
		`307 `:                                                                   {"answered 307", 1},
		`200 <html>Welcome</html>`:                                               {"no chat completion in <html>", 1},
		`200 {"error":{"code":402,"message":"no credit"}}`:                       {"402: no credit", 1},
		`200 {"choices":[{"message":{"content":"Ha"},"error":"died"}]}`:          {"died", 1},
		`200 {"choices":[{"message":{"content":"Ha"},"finish_reason":"error"}]}`: {"the reason error", 1},
		`200 {"choices":[{"message":{"content":null}}]}`:                         {"gave no answer", 1},
		`200 {"choices":[{"message":{"tool_calls":[{}]}}]}`:                      {"still calling tools", maxRounds},
	} {
		spec, requests := endpoint(t, answer)
		if contains(t, fail(t, impatient, spec, Turn{}).Error(), want.text); len(requests()) != want.tries {
			t.Errorf("%s: %d requests", answer, len(requests()))
		}
	}
}

func TestModelsKeyIsNotSentInTheClear(t *testing.T) {
	key := func() (string, error) { return modelKey, nil }
	if _, err := newChat(Model{URL: "http://models.example.com/v1", Key: key}, 0, newProgressLog(nil)); err == nil {
		t.Error("accepted")
	}
}

func TestModelWithASmallContextGetsLessHistory(t *testing.T) {
	spec, requests := endpoint(t, `400 {"error":{"message":"the request exceeds the available context size"}}`,
		`200 {"choices":[{"message":{"content":[{"type":"text","text":"Half"}]},"finish_reason":"length"}]}`)
	contains(t, succeed(t, impatient, spec, Turn{History: []Exchange{{"older", "a"}, {"newer", "b"}}}).Answer, "Half", "cut short")
	contains(t, requests()[1], "newer")
	lacks(t, requests()[1], "older")
}

func directoryTurn(t *testing.T) Turn {
	type query struct {
		Q string `json:"q"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{Instructions: "Search once."})
	mcp.AddTool(server, &mcp.Tool{Name: "mailbox_discover"}, func(_ context.Context, _ *mcp.CallToolRequest, in query) (*mcp.CallToolResult, query, error) {
		return nil, query{"clerk knows " + in.Q}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/mcp" || r.Header.Get("Authorization") != "Bearer token-of-scout" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(api.Close)
	return Turn{API: api.URL, Token: "token-of-scout"}
}

func TestModelUsesCorreosTools(t *testing.T) {
	spec, requests := endpoint(t, `200 {"usage":{"prompt_tokens":5},"choices":[{"message":{"role":"assistant","tool_calls":[
		{"id":"1","function":{"name":"mailbox_discover","arguments":"{\"q\":\"tax\"}"}},
		{"id":"2","function":{"name":"mailbox_discover","arguments":{"q":"law"}}},
		{"id":"3","function":{"name":"mailbox_discover","arguments":"{oops"}},
		{"id":"4","function":{"name":"invented"}}]}}]}`, says("Ask clerk."))
	if got := succeed(t, impatient, spec, directoryTurn(t)); got.Answer != "Ask clerk." || got.Usage.InputTokens != 15 {
		t.Errorf("%+v", got)
	}
	contains(t, requests()[0], "Search once.", `"tools":[{"type":"function","function":{"name":"mailbox_discover"`)
	contains(t, requests()[1], `"tool_calls"`, `clerk knows tax\"}","tool_call_id":"1"`, "clerk knows law", "not valid JSON", "unknown tool")
	lacks(t, requests()[1], "token-of-scout")
}

func TestModelAnswersWithoutToolsIfItMust(t *testing.T) {
	spec, requests := endpoint(t, `400 {"error":{"message":"small does not support tools"}}`, says("Done."))
	turn := directoryTurn(t)
	succeed(t, impatient, spec, turn)
	turn.Token = "a-revoked-token"
	succeed(t, impatient, spec, turn)
	lacks(t, requests()[1]+requests()[2], `"tools"`)
}
