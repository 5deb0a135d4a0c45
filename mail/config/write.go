package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"correo/agents/base/lazyregexp"
	"correo/secrets/atomicfile"
)

const preamble = "# Correo's settings. Edits apply at once, and your comments are kept.\n" +
	"# Secrets are stored elsewhere, so this file is fit to commit.\n"

// Update applies change to the file as it is now, and writes it back. If the
// file is broken, or would be, it is left as it was.
func Update(path string, change func(*Config) error) (*Config, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	before := c.tree()
	if err := change(c); err != nil {
		return nil, err
	}
	if fault := c.clean(); fault != nil {
		return nil, fault
	}
	after := c.tree()
	if reflect.DeepEqual(before, after) {
		return c, nil
	}
	text := decodeText(data)
	if data == nil {
		text = preamble
	}
	text, err = rewrite(text, before, after)
	if err != nil {
		return nil, fmt.Errorf("write %s: %w; make this change by hand", path, err)
	}
	if bytes.Contains(data, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return c, atomicfile.Write(path, []byte(text))
}

// rewrite edits text line by line. A layout that defeats that, such as anchors,
// is written afresh under all of its comments. Either way the result is read
// back before it is trusted.
func rewrite(text string, before, after mapping) (string, error) {
	var lines []string
	if text != "" {
		lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	patched := strings.Join(patchMapping(lines, before, after), "\n") + "\n"
	if readsAs(patched, after) {
		return patched, nil
	}
	afresh := strings.Join(patchMapping(comments(lines, ""), nil, after), "\n") + "\n"
	if readsAs(afresh, after) {
		return afresh, nil
	}
	return "", errors.New("a value would not read back as it was given")
}

func readsAs(text string, want mapping) bool {
	c, fault := parse(text)
	return fault == nil && reflect.DeepEqual(c.tree(), want)
}

// A tree is a configuration in YAML's own terms, without its empty values. Its
// nodes are mappings, sequences and scalars already in their written form.
type (
	node     interface{ inline() string }
	literal  string
	sequence []node
	mapping  []pair
	pair     struct {
		key   string
		value node
	}
)

func (c *Config) tree() mapping { return treeOf(reflect.ValueOf(*c)).(mapping) }

func treeOf(v reflect.Value) node {
	switch v.Kind() {
	case reflect.Struct:
		var m mapping
		for field, value := range v.Fields() {
			if value.IsZero() {
				continue
			}
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if child := treeOf(value); !empty(child) {
				m = append(m, pair{name, child})
			}
		}
		return m
	case reflect.Map:
		var m mapping
		for key, value := range v.Seq2() {
			m = append(m, pair{key.String(), treeOf(value)})
		}
		slices.SortFunc(m, func(a, b pair) int { return strings.Compare(a.key, b.key) })
		return m
	case reflect.Slice:
		var s sequence
		for i := range v.Len() {
			s = append(s, treeOf(v.Index(i)))
		}
		return s
	case reflect.String:
		return quote(v.String())
	}
	return literal(fmt.Sprint(v.Interface()))
}

func empty(n node) bool {
	switch n := n.(type) {
	case sequence:
		return len(n) == 0
	case mapping:
		return len(n) == 0
	}
	return false
}

var bare = lazyregexp.New(`^(?:--?)?[\pL\d/_](?:[-\pL\d/_.+=@ ]|:[\pL\d/])*$`)

// plainWord is a name or an address that YAML cannot take for a number, or for one of its short words such as "false".
var plainWord = lazyregexp.New(`^[a-z][-\w.+@]{5,}$`)

// quote leaves text bare only where YAML would read it back unchanged, in a
// list of any style.
func quote(text string) literal {
	if plainWord().MatchString(text) { // a file may have thousands, and asking the parser is slow
		return literal(text)
	}
	var back any
	if bare().MatchString(text) && yaml.Unmarshal([]byte(text), &back) == nil && back == text {
		return literal(text)
	}
	return literal(strconv.Quote(text))
}

func (l literal) inline() string { return string(l) }

func (s sequence) inline() string {
	items := make([]string, len(s))
	for i, item := range s {
		items[i] = item.inline()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (m mapping) inline() string {
	pairs := make([]string, len(m))
	for i, p := range m {
		pairs[i] = p.key + ": " + p.value.inline()
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (m mapping) get(key string) node {
	for _, p := range m {
		if p.key == key {
			return p.value
		}
	}
	return nil
}
