package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// block is one key or list item, with the comments and blank lines above it.
type block struct{ above, lines []string }

// blocks splits lines at each one that begins a key, or with items, a list item.
func blocks(lines []string, items bool) (all []block, indent string, rest []string) {
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		margin := line[:len(line)-len(text)]
		dash := text == "-" || strings.HasPrefix(text, "- ")
		switch {
		case text == "" || text[0] == '#' || line == "---":
			rest = append(rest, line)
			continue
		case all == nil || len(margin) <= len(indent) && dash == items && !strings.ContainsAny(text[:1], "]}"):
			all, indent = append(all, block{above: rest}), margin
			rest = nil
		}
		last := &all[len(all)-1]
		last.lines = append(append(last.lines, rest...), line)
		rest = nil
	}
	return all, indent, rest
}

var keyLine = regexp.MustCompile(`^\s*["']?([\w.-]+)["']?\s*:\s*([^#\s]?)`)

func patchMapping(lines []string, before, after mapping) (out []string) {
	all, indent, rest := blocks(lines, false)
	if all == nil {
		out, rest = rest, nil
	}
	var present []string
	for _, b := range all {
		out = append(out, b.above...)
		m := keyLine.FindStringSubmatch(b.lines[0])
		if m == nil {
			out = append(out, b.lines...)
			continue
		}
		key, inline := m[1], m[2] != ""
		present = append(present, key)
		out = append(out, patchValue(b.lines, indent, key, inline, before.get(key), after.get(key))...)
	}
	for _, p := range after {
		if !slices.Contains(present, p.key) {
			out = append(out, render(indent, p.key, p.value)...)
		}
	}
	return append(out, rest...)
}

func patchValue(lines []string, indent, key string, inline bool, before, after node) []string {
	if reflect.DeepEqual(before, after) {
		return lines
	}
	if after == nil {
		return comments(lines, indent)
	}
	if inline && before != nil {
		return commented([]string{indent + key + ": " + after.inline()}, lines, indent)
	}
	if was, ok := before.(mapping); ok {
		return append(lines[:1:1], patchMapping(lines[1:], was, after.(mapping))...)
	}
	if was, ok := before.(sequence); ok {
		if patched, ok := patchSequence(lines[1:], was, after.(sequence)); ok {
			return append(lines[:1:1], patched...)
		}
	}
	return commented(render(indent, key, after), lines, indent)
}

func patchSequence(lines []string, before, after sequence) (out []string, ok bool) {
	all, indent, rest := blocks(lines, true)
	if len(all) != len(before) {
		return nil, false
	}
	for i, b := range all {
		out = append(out, b.above...)
		if len(after) == 0 || identity(after[0]) != identity(before[i]) {
			out = append(out, comments(b.lines, indent)...)
			continue
		}
		out, after = append(out, patchItem(b.lines, indent, before[i], after[0])...), after[1:]
	}
	for _, item := range after {
		out = append(out, renderItem(indent, item)...)
	}
	return append(out, rest...), true
}

// identity is what an item stays known by when it is edited.
func identity(item node) string {
	if m, ok := item.(mapping); ok {
		item = m.get("name")
	}
	return item.inline()
}

func patchItem(lines []string, indent string, before, after node) []string {
	if reflect.DeepEqual(before, after) {
		return lines
	}
	first := strings.Replace(lines[0], "-", " ", 1)
	if !keyLine.MatchString(first) {
		return commented([]string{indent + "- " + after.inline()}, lines, indent)
	}
	out := patchMapping(append([]string{first}, lines[1:]...), before.(mapping), after.(mapping))
	i := slices.IndexFunc(out, keyLine.MatchString)
	out[i] = indent + "-" + out[i][len(indent)+1:]
	return out
}

func render(indent, key string, value node) []string {
	lines := []string{indent + key + ":"}
	switch v := value.(type) {
	case mapping:
		for _, p := range v {
			lines = append(lines, render(indent+"  ", p.key, p.value)...)
		}
		return lines
	case sequence:
		if indent == "" { // the two long lists get a line for each item
			for _, item := range v {
				lines = append(lines, renderItem("  ", item)...)
			}
			return lines
		}
	}
	return []string{lines[0] + " " + value.inline()}
}

func renderItem(indent string, item node) (lines []string) {
	m, ok := item.(mapping)
	if !ok {
		return []string{indent + "- " + item.inline()}
	}
	for _, p := range m {
		lines = append(lines, render(indent+"  ", p.key, p.value)...)
	}
	lines[0] = indent + "- " + strings.TrimLeft(lines[0], " ")
	return lines
}

// commented gives fresh lines the comments of those that they replace.
func commented(fresh, old []string, indent string) []string {
	kept := comments(old, indent)
	if len(kept) == 1 {
		fresh[0] += " " + strings.TrimSpace(kept[0])
		return fresh
	}
	return append(kept, fresh...)
}

// comments returns every comment in lines, each on a line of its own.
func comments(lines []string, indent string) (kept []string) {
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "#") }) {
		return nil
	}
	for _, t := range lexer.Tokenize(quoteWildcards("allow:\n" + strings.Join(lines, "\n") + "\n")) {
		if t.Type == token.CommentType {
			kept = append(kept, indent+"#"+t.Value)
		}
	}
	return kept
}
