package config

import (
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
	"github.com/google/shlex"

	"correo/mail/address"
)

// Duration is written like 90s or 15m.
type Duration time.Duration

func (d Duration) String() string {
	text := time.Duration(d).String()
	text = strings.Replace(text, "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	*d = Duration(parsed)
	return err
}

func (d *Duration) UnmarshalYAML(node ast.Node) error {
	if text, _ := scalar(node); d.UnmarshalText([]byte(text)) != nil {
		return faultAt(node, "%q is not a length of time; write it with a unit, like 90s or 15m", text)
	}
	return nil
}

// Words is a list of strings, each kept as it was written: 010 stays 010. One
// line of words is split as a shell would, without expanding anything.
type Words []string

func (w *Words) UnmarshalYAML(node ast.Node) (err error) {
	if text, ok := scalar(node); ok {
		if *w, err = shlex.Split(text); err != nil {
			return faultAt(node, "a quote is left open; write a list, like [my-agent, --quiet]")
		}
		return nil
	}
	return eachScalar(node, func(_ ast.Node, text string) error {
		*w = append(*w, text)
		return nil
	})
}

// Entries are addresses and *@domain wildcards, in their clean form.
type Entries []string

func (e *Entries) UnmarshalYAML(node ast.Node) error {
	return eachScalar(node, func(item ast.Node, text string) error {
		list, err := address.ParseList(text)
		if err != nil {
			return faultAt(item, "%v", err)
		}
		for _, entry := range list {
			*e = append(*e, entry.String())
		}
		return nil
	})
}

// List is the entries, ready for matching.
func (e Entries) List() address.List {
	list := make(address.List, len(e))
	for i, text := range e {
		list[i].Local, list[i].Domain, _ = strings.Cut(text, "@")
	}
	return list
}

// Without returns the entries that are not among others.
func (e Entries) Without(others Entries) Entries {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return slices.Contains(others, entry) })
}

// eachScalar visits a single value, or each item of a list of them.
func eachScalar(node ast.Node, visit func(item ast.Node, text string) error) error {
	items := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		items = list.Values
	}
	for _, item := range items {
		if item.GetToken().Type == token.ImplicitNullType {
			continue
		}
		text, ok := scalar(item)
		if !ok {
			return faultAt(item, "expected a plain value or a list of them; put quotes around a value that holds \": \"")
		}
		if err := visit(item, text); err != nil {
			return err
		}
	}
	return nil
}

func scalar(node ast.Node) (text string, ok bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NullNode:
		return n.GetToken().Value, true
	}
	return "", false
}
