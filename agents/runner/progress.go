package runner

import (
	"bytes"
	"strings"
	"sync"

	"correo/agents/base/textutil"
)

const (
	maxLine   = 500 // bytes of one line of progress
	tailLines = 12
	minSecret = 8 // a shorter value, such as "1", is a setting
)

// progressLog passes a turn's progress on, without its secrets, and remembers the
// end of it to explain a failure.
type progressLog struct {
	progress func(string)
	secrets  []string

	mu   sync.Mutex
	last []string
}

func newProgressLog(progress func(string)) *progressLog {
	if progress == nil {
		progress = func(string) {}
	}
	return &progressLog{progress: progress}
}

// addSecret must be called before anything is written.
func (l *progressLog) addSecret(secret string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= minSecret {
			l.secrets = append(l.secrets, line)
		}
	}
}

func (l *progressLog) redact(text string) string {
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

// Step reports what the agent is doing.
func (l *progressLog) Step(line string) { l.write(line, false) }

// Stderr reports a line that may also explain a failure.
func (l *progressLog) Stderr(line string) { l.write(line, true) }

func (l *progressLog) write(line string, keep bool) {
	line = textutil.Clip(strings.Join(strings.Fields(maskCredentials(l.redact(line))), " "), maxLine)
	if line == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if keep {
		l.last = append(l.last[max(0, len(l.last)+1-tailLines):], line)
	}
	l.progress(line)
}

func (l *progressLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.last, "\n")
}

// forget drops the kept lines, before a retry.
func (l *progressLog) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = nil
}

// lineWriter hands on each line written to it, cut off at limit bytes.
type lineWriter struct {
	limit int
	each  func(line []byte)
	line  []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		w.line = append(w.line, part[:min(len(part), w.limit-len(w.line))]...)
		if part[len(part)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if line := bytes.TrimRight(w.line, "\r\n"); len(line) > 0 {
		w.each(line)
	}
	w.line = w.line[:0]
}
