package api

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"correo/agents/base/loosejson"
)

// fitTo takes a tool call as MCP clients really make it: with fields of their own, such as Gemini's
// wait_for_previous, and with numbers as strings. It returns the names of the fields that it has dropped.
func (args arguments) fitTo(schema *jsonschema.Schema) (ignored []string) {
	for name, value := range args {
		property := schema.Properties[name]
		if property == nil {
			ignored = append(ignored, name)
			delete(args, name)
			continue
		}
		args[name] = unquoted(value, property)
	}
	slices.Sort(ignored)
	return ignored
}

// unquoted turns a string into the number or boolean that a schema wants, also in a list.
func unquoted(value json.RawMessage, wanted *jsonschema.Schema) json.RawMessage {
	switch {
	case value[0] == '"' && wanted.Type != "string":
		return jsonValue(loosejson.Decode[string](value), wanted.Type)
	case value[0] == '[' && wanted.Items != nil && wanted.Items.Type == "integer":
		items := loosejson.Decode[[]json.RawMessage](value)
		for i, item := range items {
			items[i] = unquoted(item, wanted.Items)
		}
		return loosejson.Encode(items)
	}
	return value
}
