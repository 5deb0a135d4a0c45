//go:build contract

package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// step is one answer of the model: a failure, silence, or else text and tool calls.
type step struct {
	tool   string
	input  map[string]string
	beside []step // further calls in the same answer
	text   string
	cutOff bool // at the model's limit of length

	status int
	header map[string]string
	error  string // further fields of the failure, as JSON

	hang    bool
	release chan struct{} // if set, the answer waits for it
}

// after has the model write a text before its call.
func (s step) after(text string) step {
	s.text = text
	return s
}

func (s step) calls() []step {
	if s.tool == "" {
		return nil
	}
	return append([]step{s}, s.beside...)
}

// finish picks the reason for which an answer has ended, in one dialect's words.
func (s step) finish(done, called, cutOff string) string {
	switch {
	case s.cutOff:
		return cutOff
	case s.tool != "":
		return called
	}
	return done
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

// heardFirst is the first request since the script began.
func (m *model) heardFirst() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[0]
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
	_, payload, _ := strings.Cut(body, " ")
	_ = json.Unmarshal([]byte(payload), &side)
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
	s, id := m.next(r.URL.Path + " " + string(body))
	if s.release != nil {
		m.hung <- struct{}{}
		select {
		case <-s.release:
		case <-r.Context().Done():
		}
	}
	switch {
	case s.hang:
		m.hung <- struct{}{}
		<-r.Context().Done()
	case s.status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		for name, value := range s.header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(s.status)
		fields := cmp.Or(s.error, fmt.Sprintf(`"code": %d, "type": "error"`, s.status))
		fmt.Fprintf(w, `{"error": {%s, "message": %q}}`, fields, s.text)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		speak(w, s, id)
	}
}
