package tool

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
)

// Permission is a tool call that may run only if a person allows it.
type Permission struct {
	Tool   string `json:"tool"`
	Action string `json:"action"` // the exact command or change, as plain text
}

// Decision is a person's answer to a [Permission]. If Allowed, that exact call
// runs once, and the turn's prompt is used only by a tool that needs a prompt to go
// on. Otherwise the call does not run, and the agent is told the turn's prompt.
type Decision struct {
	Permission
	Allowed bool `json:"allowed"`
}

// commentary are the fields of a tool's input that do not change what it does.
// A model words them anew each time, and could use them to mislead the person.
var commentary = []string{"description", "justification", "reason"}

// DescribeInput writes a call's input as plain text: its command, if it has
// one, and then each other field.
func DescribeInput(input json.RawMessage) string {
	fields := loosejson.Decode[map[string]json.RawMessage](input)
	var lines []string
	command := loosejson.Decode[string](fields["command"])
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		if value[0] == '"' {
			value = loosejson.Decode[string](fields[name])
		}
		switch {
		case name == "command" && command != "", command != "" && slices.Contains(commentary, name):
		case strings.Contains(value, "\n"):
			lines = append(lines, name+":\n    "+strings.ReplaceAll(value, "\n", "\n    "))
		default:
			lines = append(lines, name+": "+value)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(fieldRank(a), fieldRank(b)) })
	return textutil.Paragraphs(command, strings.Join(lines, "\n"))
}

// fieldRank puts a change in reading order: where, what was there, and what will be.
func fieldRank(line string) int {
	name, _, _ := strings.Cut(strings.ToLower(line), ":")
	switch {
	case strings.HasSuffix(name, "path"):
		return 0
	case strings.HasPrefix(name, "old"):
		return 1
	}
	return 2
}
