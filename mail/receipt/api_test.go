package receipt_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/store/storetest"
	"correo/mail/receipt"
)

// client calls the real API, with a token of its own.
type client struct {
	t       *testing.T
	handler http.Handler
	token   string
}

func (w *world) clients(kinds ...directory.TokenKind) (clients []client) {
	db := storetest.Open(w.t, directory.Schema, inbox.Schema)
	dir, err := directory.Open(w.t.Context(), db, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	handler := api.New(api.Options{Directory: dir, Inbox: inbox.New(db, dir, inbox.NewMessages(nil), nil), Extra: w.Operations()})
	for _, kind := range kinds {
		token, _, err := dir.MintKey(w.t.Context(), kind)
		if err != nil {
			w.t.Fatal(err)
		}
		clients = append(clients, client{w.t, handler, token})
	}
	return clients
}

func call[Out any](c client, status int, route, body string) (out Out) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(c.t.Context(), method, "http://127.0.0.1"+path, strings.NewReader(body))
	request.Header = http.Header{
		"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	response := httptest.NewRecorder()
	c.handler.ServeHTTP(response, request)
	if err := json.Unmarshal(response.Body.Bytes(), &out); err != nil || response.Code != status {
		c.t.Fatalf("%s: %d %s", route, response.Code, response.Body)
	}
	return out
}

func TestARunOverHTTP(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		all := w.clients(directory.VerifyToken, directory.VerifyToken, directory.JoinKey)
		ci, other, ungranted := all[0], all[1], all[2]
		run := call[receipt.Run](ci, 201, "POST /verify/runs", `{"run_id": "signup-1", "expect": "code"}`)
		if r := call[receipt.Receipt](ci, 200, "POST /verify/runs/signup-1/sent", ""); r.SentAt.IsZero() {
			t.Errorf("%+v", r)
		}
		result := call[receipt.Result](ci, 200, "GET /verify/runs/signup-1/wait?wait_seconds=600", "")
		if waited := time.Since(run.TriggeredAt); result.Receipt.Decision != receipt.Pending || waited > 25*time.Second || waited < 20*time.Second {
			t.Errorf("after %s: %+v", waited, result)
		}
		w.deliver(codeMail(run, "482913"))
		if result := call[receipt.Result](ci, 200, "GET /verify/runs/signup-1/wait", ""); result.Code != "482913" {
			t.Errorf("%+v", result)
		}
		if stats := call[receipt.Stats](ci, 200, "GET /verify/stats", ""); stats.Accepted != 1 {
			t.Errorf("%+v", stats)
		}
		for c, want := range map[*client]int{&ci: 1, &other: 0} {
			if list := call[map[string][]receipt.Receipt](*c, 200, "GET /verify/runs?limit=5", ""); len(list["receipts"]) != want {
				t.Errorf("%+v, want %d", list, want)
			}
		}
		call[struct{}](other, 404, "GET /verify/runs/signup-1", "")
		call[struct{}](ungranted, 403, "POST /verify/runs", "{}")
		call[struct{}](ci, 422, "POST /verify/runs", `{"expect": "pin"}`)
	})
}

func tool[Out any](c client, name, arguments string) Out {
	c.t.Helper()
	type answer struct {
		Result struct{ StructuredContent Out }
	}
	request := `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + name + `", "arguments": ` + arguments + `}}`
	return call[answer](c, 200, "POST /mcp", request).Result.StructuredContent
}

func TestARunOverMCP(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		ci := w.clients(directory.VerifyToken)[0]
		run := tool[receipt.Run](ci, "verify_start", `{"link_host": "example.com"}`)
		w.deliver(letter(run, "Hello", plain(verifyURL)))
		if result := tool[receipt.Result](ci, "verify_wait", `{"run_id": "`+run.RunID+`"}`); result.Link != verifyURL {
			t.Errorf("%+v", result)
		}
	})
}
