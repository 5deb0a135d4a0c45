//go:build contract

package contract

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// step is one answer of the model: a tool call, a failure, silence, or else text.
type step struct {
	tool   string
	input  map[string]string
	status int
	hang   bool
	text   string
}

// model plays a script, in the dialect that each request is in.
type model struct {
	*httptest.Server
	hung chan struct{}

	mu         sync.Mutex
	script     []step
	scriptsFor map[string][]step // take its place for requests that hold a word
	calls      int
	requests   []string
}

func newModel(t *testing.T) *model {
	m := &model{hung: make(chan struct{}, 16), scriptsFor: map[string][]step{}}
	m.Server = httptest.NewServer(m)
	t.Cleanup(func() {
		m.CloseClientConnections()
		m.Close()
	})
	return m
}

// play starts a script, and forgets the requests so far. Its last step repeats.
func (m *model) play(script ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.requests = script, nil
}

// playFor gives one conversation a script of its own. It is known by a word in its mail.
func (m *model) playFor(word string, script ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scriptsFor[word] = script
}

// heard is all that the model has been sent.
func (m *model) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests, "\n")
}

func (m *model) next(body string) (step, string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	s, id := m.script[0], fmt.Sprint("call_", m.calls)
	// Titles and summaries are asked for without tools, or in a set format, and take no step.
	var side struct {
		Text struct{ Format json.RawMessage }
	}
	_ = json.Unmarshal([]byte(body), &side)
	if s.status == 0 && (side.Text.Format != nil || !strings.Contains(body, `"tools":[{`)) {
		return step{text: "A title"}, id
	}
	m.requests = append(m.requests, body)
	for word, script := range m.scriptsFor {
		if strings.Contains(body, word) {
			m.scriptsFor[word] = script[min(1, len(script)-1):]
			return script[0], id
		}
	}
	if len(m.script) > 1 {
		m.script = m.script[1:]
	}
	return s, id
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var speak func(io.Writer, step, string)
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/messages"):
		speak = anthropic
	case strings.HasSuffix(path, "/responses"):
		speak = responses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		speak = google
	case strings.HasSuffix(path, "/chat/completions"):
		speak = chat
	}
	if speak == nil {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	switch s, id := m.next(string(body)); {
	case s.hang:
		m.hung <- struct{}{}
		<-r.Context().Done()
	case s.status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(s.status)
		fmt.Fprintf(w, `{"error": {"code": %d, "type": "error", "message": %q}}`, s.status, s.text)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		speak(w, s, id)
	}
}

func encode[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// event writes a named event, whose data is its type and the other fields.
func event(w io.Writer, name, fields string, args ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", name, fmt.Sprintf(fields, args...))
}

func anthropic(w io.Writer, s step, id string) {
	block, delta, reason := `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": `+encode(s.text)+`}`, "end_turn"
	if s.tool != "" {
		block = fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": %q, "input": {}}`, id, s.tool)
		delta, reason = `{"type": "input_json_delta", "partial_json": `+encode(encode(s.input))+`}`, "tool_use"
	}
	event(w, "message_start", `, "message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}`, id)
	event(w, "content_block_start", `, "index": 0, "content_block": %s`, block)
	event(w, "content_block_delta", `, "index": 0, "delta": %s`, delta)
	event(w, "content_block_stop", `, "index": 0`)
	event(w, "message_delta", `, "delta": {"stop_reason": %q}, "usage": {"output_tokens": 10}`, reason)
	event(w, "message_stop", "")
}

// responses is for Codex, whose model reaches every tool through JavaScript.
func responses(w io.Writer, s step, id string) {
	event(w, "response.created", `, "response": {"id": "resp_%s"}`, id)
	message := `, "item": {"type": "message", "id": "msg_%s", "role": "assistant", "content": [{"type": "output_text", "text": %s}]}`
	if s.tool == "" {
		event(w, "response.output_item.added", message, id, `""`)
		event(w, "response.output_text.delta", `, "item_id": "msg_%s", "delta": %s`, id, encode(s.text))
		event(w, "response.output_item.done", message, id, encode(s.text))
	} else {
		input := encode(s.input)
		if patch, ok := s.input["patch"]; ok {
			input = encode(patch)
		}
		event(w, "response.output_item.done", `, "item": {"type": "custom_tool_call", "call_id": %q, "namespace": "functions", "name": "exec", "input": %s}`,
			id, encode(fmt.Sprintf("text(JSON.stringify(await tools.%s(%s)))", s.tool, input)))
	}
	event(w, "response.completed", `, "response": {"id": "resp_%s", "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}`, id)
}

func google(w io.Writer, s step, _ string) {
	part := `{"text": ` + encode(s.text) + `}`
	if s.tool != "" {
		part = fmt.Sprintf(`{"functionCall": {"name": %q, "args": %s}}`, s.tool, encode(s.input))
	}
	fmt.Fprintf(w, `data: {"candidates": [{"content": {"role": "model", "parts": [%s]}, "finishReason": "STOP"}], `+
		`"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}}`+"\n\n", part)
}

func chat(w io.Writer, s step, id string) {
	delta, reason := `"content": `+encode(s.text), "stop"
	if s.tool != "" {
		delta = fmt.Sprintf(`"tool_calls": [{"index": 0, "id": %q, "type": "function", "function": {"name": %q, "arguments": %s}}]`, id, s.tool, encode(encode(s.input)))
		reason = "tool_calls"
	}
	chunk := `data: {"id": "chat_` + id + `", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, %s}]%s}` + "\n\n"
	fmt.Fprintf(w, chunk, `"delta": {"role": "assistant", `+delta+`}`, "")
	fmt.Fprintf(w, chunk, `"delta": {}, "finish_reason": "`+reason+`"`, `, "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
