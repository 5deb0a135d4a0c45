package history

import (
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

var (
	// namedError is how a runtime names the error among the frames of its trace.
	namedError = lazyregexp.New(`^(?:Uncaught |Caused by: |Exception in thread "[^"]*" )?[\w.$]*(?:Error|Exception)\b|` +
		`^(?:panic|fatal|fatal error|error)\b.*:| panicked at `)
	// traceLine is what stands in and after a trace, and says nothing by itself.
	traceLine = lazyregexp.New(`^(?:at |File "|from \S+:\d|Node\.js v|note: run with|exit status \d+$|[\^~}\])]+$|\.\.\. \d+ more)`)
)

// Gist is the line of a cause that says what went wrong. Where the cause holds stderr, that is
// the last error that a runtime has named, or else the last line that is no part of a trace.
func Gist(cause string) string {
	lines := strings.Split(strings.TrimSpace(cause), "\n")
	first := lines[0]
	if strings.HasPrefix(first, "is not signed in") { // it goes on to say how to
		return "the agent " + first
	}
	for _, line := range slices.Backward(lines[1:]) {
		if namedError().MatchString(line) {
			return line
		}
	}
	for _, line := range slices.Backward(lines[1:]) {
		if line != "" && !traceLine().MatchString(line) {
			return withReason(first, line)
		}
	}
	return first
}

// withReason keeps Correo's own words before a line of stderr, unless they only say that there was an error.
func withReason(first, line string) string {
	ours, detail, _ := strings.Cut(first, ": ")
	switch {
	case ours != "stopped with an error":
		return ours + ": " + line
	case detail != "" && !traceLine().MatchString(detail): // the tool has named the error itself
		return detail
	}
	return line
}
