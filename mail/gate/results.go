package gate

import (
	"regexp"
	"strings"
)

// results is one Authentication-Results header (RFC 8601).
type results struct {
	id      string // "" where the header names no server, as Microsoft's do not
	methods []method
}

// method is one result, such as dkim=pass header.d=example.com.
type method struct {
	name, result string
	properties   map[string]string
}

// echoed finds an envelope sender that holds the header's own punctuation. The
// sender chooses that address and the provider copies it in, often unescaped, so
// such a header may say anything.
var echoed = regexp.MustCompile(`(?i)smtp\s*\.\s*mail(?:from)?\s*=\s*[^\s;]*["()\\]`)

// parseResults reads a header's value. It reports false for one that cannot be
// believed, whoever wrote it.
func parseResults(value string) (r results, ok bool) {
	clauses, balanced := tokenize(value)
	if !balanced || echoed.MatchString(value) {
		return results{}, false
	}
	if first := clauses[0]; len(first) > 0 && !first[0].assigns {
		r.id, clauses = strings.ToLower(first[0].key), clauses[1:]
	}
	for _, words := range clauses {
		if len(words) == 0 || !words[0].assigns {
			continue
		}
		m, ok := parseMethod(words)
		if !ok {
			return results{}, false
		}
		r.methods = append(r.methods, m)
	}
	return r, true
}

// parseMethod reports false for the traces that an echoed semicolon leaves: half
// an envelope sender before it, and the other half after.
func parseMethod(words []word) (method, bool) {
	name, _, _ := strings.Cut(strings.ToLower(words[0].key), "/")
	m := method{name: name, result: strings.ToLower(words[0].value), properties: map[string]string{}}
	for _, w := range words[1:] {
		key := strings.ToLower(w.key)
		if key == "smtp.mail" {
			key = "smtp.mailfrom"
		}
		_, repeated := m.properties[key]
		halved := key == "smtp.mailfrom" && strings.Trim(w.value, "<>") != "" && !strings.ContainsAny(w.value, "@.")
		if halved || name == "dkim" && (repeated || strings.Contains(key, "@")) {
			return method{}, false
		}
		m.properties[key] = w.value
	}
	return m, !strings.Contains(m.result, "@")
}

// word is key=value, or a bare key.
type word struct {
	key, value string
	assigns    bool
}

// tokenize splits a header into clauses at its semicolons, and those into words.
// Comments count as space, and a quoted string is part of its word.
func tokenize(text string) (clauses [][]word, balanced bool) {
	var (
		words           []word
		buffer          []byte
		current         word
		depth           int
		quoted, escaped bool
	)
	endWord := func() {
		if current.assigns {
			current.value = string(buffer)
		} else {
			current.key = string(buffer)
		}
		if current != (word{}) {
			words = append(words, current)
		}
		buffer, current = buffer[:0], word{}
	}
	for _, c := range []byte(text) {
		switch {
		case escaped:
			escaped = false
			if quoted {
				buffer = append(buffer, c)
			}
		case c == '\\' && (quoted || depth > 0):
			escaped = true
		case c == '"' && depth == 0:
			quoted = !quoted
		case quoted:
			buffer = append(buffer, c)
		case c == '(':
			endWord()
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return nil, false
			}
		case depth > 0:
		case c == ';':
			endWord()
			clauses, words = append(clauses, words), nil
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			endWord()
		case c == '=' && !current.assigns:
			current, buffer = word{key: string(buffer), assigns: true}, buffer[:0]
		default:
			buffer = append(buffer, c)
		}
	}
	endWord()
	return append(clauses, words), depth == 0 && !quoted
}
