package runner

import (
	"encoding/json"

	"correo/agents/runner/tool"
)

// newEventWriter hands on each line of a tool's stdout that is a JSON object.
// Other lines, such as a notice of an update, go to noise.
func newEventWriter(event func([]byte), noise func(string)) *lineWriter {
	return &lineWriter{limit: tool.MaxEvent, each: func(line []byte) {
		if line[0] == '{' && json.Valid(line) {
			event(line)
		} else {
			noise(string(line))
		}
	}}
}
