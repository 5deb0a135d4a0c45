// Package loosejson reads and writes the JSON of other people's programs, whose shape may change.
package loosejson

import "encoding/json"

// Encode is for plain data, which cannot fail to marshal.
func Encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// Decode reads the fields of an event that fit: one whose type has changed in a
// new release must not cost the answer.
func Decode[T any](event []byte) (value T) {
	_ = json.Unmarshal(event, &value)
	return value
}
