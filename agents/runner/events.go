package runner

import (
	"bytes"
	"encoding/json"
)

// maxEvent bounds one JSON value of a tool's output. A longer one is passed over.
const maxEvent = 8 * maxAnswer

// newEventWriter splits a tool's stdout into JSON objects, which come one to a
// line, indented over many, or in an array. Other lines, such as a notice of an
// update, go to noise.
func newEventWriter(event func([]byte), noise func(string)) *lineWriter {
	var indented []byte
	emit := func(value []byte) {
		var list []json.RawMessage
		if value[0] != '[' || json.Unmarshal(value, &list) != nil {
			list = []json.RawMessage{value}
		}
		for _, one := range list {
			event(one)
		}
	}
	return &lineWriter{limit: maxEvent, each: func(line []byte) {
		opens := line[0] == '{' || line[0] == '['
		switch {
		case opens && json.Valid(line):
			emit(line)
		case line[0] == '{' || string(line) == "[":
			indented = bytes.Clone(line)
		case indented != nil && len(indented)+len(line) <= maxEvent:
			indented = append(indented, line...)
			if last := line[len(line)-1]; (last == '}' || last == ']') && !bytes.HasPrefix(line, []byte("  ")) && json.Valid(indented) {
				emit(indented)
				indented = nil
			}
		default:
			indented = nil
			noise(string(line))
		}
	}}
}

// decode reads the fields of an event that fit: one whose type has changed in a
// new release must not cost the answer.
func decode[T any](event []byte) (value T) {
	_ = json.Unmarshal(event, &value)
	return value
}

// content is a message's text, which comes as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	text := decode[string](data)
	for _, part := range decode[[]struct{ Type, Text string }](data) {
		if part.Type == "text" {
			text = paragraphs(text, part.Text)
		}
	}
	*c = content(text)
	return nil
}
