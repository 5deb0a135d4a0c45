package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads the file at path. A missing file is an empty configuration.
func Load(path string) (*Config, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

func read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	return data, nil
}

// Parse reads the contents of a file. What is wrong with them is a [*Fault].
func Parse(name string, data []byte) (*Config, error) {
	c, fault := parse(decodeText(data))
	if fault != nil {
		fault.File = name
		return nil, fault
	}
	return c, nil
}

// decodeText reads a byte order mark and any line ends. It also takes no-break
// spaces for indentation, as files pasted from a web page rely on.
func decodeText(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // decoders replace, and do not fail
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if !strings.Contains(text, "\u00a0") {
		return text
	}
	return layoutSpace.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
}

var layoutSpace = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:\w+:[ \x{a0}]*)?`)

func parse(text string) (*Config, *Fault) {
	file, err := parser.ParseBytes([]byte(quoteWildcards(text)), 0)
	if err != nil {
		return nil, explain(err)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, faultAt(doc.Body, "a second document begins here; remove the --- above it")
		}
		body = doc.Body
	}
	c := &Config{}
	if body == nil {
		return c, nil
	}
	if err := yaml.NodeToValue(body, c, yaml.DisallowUnknownField()); err != nil {
		return nil, explain(err)
	}
	if fault := c.clean(); fault != nil {
		fault.Line = lineOf(body, fault.key)
		return nil, fault
	}
	return c, nil
}

var (
	anyKey = regexp.MustCompile(`^\s*(?:- )?(\w+):(?:\s|$)`)
	bareAt = regexp.MustCompile(`(?:^|[\s\[,])@`)
	// bareWildcard also matches what is quoted already, with no groups, so as to pass over it.
	bareWildcard = regexp.MustCompile(`(?:^|[\s\[,])(?:"[^"]*"|'[^']*')|(^\s*(?:- +)?|: +|[\[,]\s*)((?:\*?@|\*\.)[^\s,\]}#"']+)`)
)

// quoteWildcards lets *@example.com and *.example.com stand unquoted where addresses or hosts are listed.
// YAML would take it for an alias.
func quoteWildcards(text string) string {
	lines, listing := strings.Split(text, "\n"), false
	for i, line := range lines {
		if m := anyKey.FindStringSubmatch(line); m != nil {
			listing = m[1] == "allow" || m[1] == "aliases" || m[1] == "hosts"
		}
		if listing {
			lines[i] = quoteWildcardsIn(line)
		}
	}
	return strings.Join(lines, "\n")
}

// lineOf finds the line of a value, or of the nearest thing that holds it.
func lineOf(body ast.Node, key string) int {
	for ; key != ""; key = key[:max(strings.LastIndexAny(key, ".["), 0)] {
		path, err := yaml.PathString("$." + key)
		if err != nil {
			continue
		}
		if node, err := path.FilterNode(body); err == nil && node != nil {
			return node.GetToken().Position.Line
		}
	}
	return 1
}

// explain gives the YAML library's error its line and a next step.
func explain(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return &Fault{Line: 1, Cause: err.Error()}
	}
	token := located.GetToken()
	fault := &Fault{Line: max(token.Position.Line, 1), Cause: located.GetMessage() +
		"; check that each key appears once, that lines are indented with spaces and not tabs, and that quotes and brackets are closed"}
	if _, unknown := errors.AsType[*yaml.UnknownFieldError](err); unknown {
		fault.Cause = unknownKey(token.Value)
	} else if mistyped, ok := errors.AsType[*yaml.TypeError](err); ok {
		fault.Cause = "this value should be " + describe(mistyped.DstType)
	}
	return fault
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number, in digits alone"
	case reflect.Float64:
		return "a number, like 2.50"
	}
	return "a single value"
}

func quoteWildcardsIn(line string) string {
	if !strings.Contains(line, "*") && !bareAt.MatchString(line) {
		return line
	}
	for _, at := range slices.Backward(bareWildcard.FindAllStringSubmatchIndex(line, -1)) {
		if start, end := at[4], at[5]; start >= 0 {
			line = line[:start] + `"` + line[start:end] + `"` + line[end:]
		}
	}
	return line
}
