package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/google/shlex"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/remedy"
)

// Setting is one value of config.yaml that can be changed by its key.
type Setting struct {
	Key     string   `json:"key"`   // such as limits.turns_per_day, or agents.scout.access
	Value   string   `json:"value"` // as Set takes it; empty if it is left out
	Default string   `json:"default,omitempty"`
	About   string   `json:"about"`
	Choices []string `json:"choices,omitempty"`
	// Risk, if set, is what the operator should know before they change it.
	Risk string `json:"risk,omitempty"`
}

// slot is a setting, and the field that holds it.
type slot struct {
	Setting
	field reflect.Value
}

// Settings lists them: the common ones, and then each agent's.
func (c *Config) Settings() (all []Setting) {
	for _, s := range c.slots() {
		s.Value = formatValue(s.field)
		all = append(all, s.Setting)
	}
	return all
}

func (c *Config) slots() []slot {
	all := slotsIn(reflect.ValueOf(c).Elem(), "", commonSettings(c))
	for i := range c.Agents {
		agent := &c.Agents[i]
		all = append(all, slotsIn(reflect.ValueOf(agent).Elem(), "agents."+agent.Name+".", agentSettings(*agent))...)
	}
	return all
}

func slotsIn(section reflect.Value, prefix string, settings []Setting) (slots []slot) {
	for _, setting := range settings {
		field := fieldAt(section, setting.Key)
		if field.Kind() == reflect.Bool {
			setting.Choices = []string{"false", "true"}
			setting.Default = "false"
		}
		setting.Key = prefix + setting.Key
		slots = append(slots, slot{setting, field})
	}
	return slots
}

// fieldAt follows a dotted key through the fields' YAML names.
func fieldAt(section reflect.Value, key string) reflect.Value {
	first, rest, nested := strings.Cut(key, ".")
	for field, value := range section.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != first {
			continue
		}
		if nested {
			return fieldAt(value, rest)
		}
		return value
	}
	panic("config.yaml has no key " + key)
}

// Set gives a setting a value. An empty one leaves it out, which is its default. Saving checks the whole.
func (c *Config) Set(key, text string) error {
	slots := c.slots()
	i := slices.IndexFunc(slots, func(s slot) bool { return s.Key == tidy(key) })
	if i < 0 {
		return unknownSetting(key, slots)
	}
	s := slots[i]
	text = strings.TrimSpace(text)
	if text == "" || text == `''` || text == `""` {
		s.field.SetZero()
		return nil
	}
	if err := parseValue(text, s); err != nil {
		return fmt.Errorf("%q will not do for %s: %w", text, s.Key, err)
	}
	if isLimit(s.Key) && s.field.IsZero() { // config.yaml would take that for the default, which may be no limit at all
		return fmt.Errorf("%s must be more than 0; an empty value is its default (%s), and `correo pause` stops an agent", s.Key, s.Default)
	}
	return nil
}

func isLimit(key string) bool { return strings.Contains(key, "limits.") && key != "limits.note_after" }

func unknownSetting(key string, slots []slot) error {
	distance := func(s slot) int {
		if strings.HasSuffix(s.Key, "."+tidy(key)) {
			return 0
		}
		return levenshtein.ComputeDistance(tidy(key), s.Key)
	}
	nearest := slices.MinFunc(slots, func(a, b slot) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(key)/4) {
		return fmt.Errorf("there is no setting %q; did you mean %s?", key, nearest.Key)
	}
	return remedy.Wrap(fmt.Errorf("there is no setting %q", key), "`correo set` lists them")
}

func parseValue(text string, s slot) (err error) {
	switch field := s.field.Addr().Interface().(type) {
	case *string:
		*field = text
	case *Duration:
		if field.UnmarshalText([]byte(text)) != nil {
			return errors.New("write a length of time with its unit, like 90s or 15m")
		}
	case *Words:
		*field, err = parseWords(text, isCommand(s.Key))
	case *KeyPair:
		files, err := parseWords(text, false)
		if err != nil || len(files) != 2 {
			return errors.New("give the certificate's file and then the key's")
		}
		*field = KeyPair{Cert: files[0], Key: files[1]}
	case *bool:
		*field, err = parseBool(text)
	case *int:
		*field, err = strconv.Atoi(text)
	case *float64:
		*field, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		if math.IsNaN(*field) || math.IsInf(*field, 0) {
			err = strconv.ErrSyntax
		}
	}
	if errors.Is(err, strconv.ErrSyntax) || errors.Is(err, strconv.ErrRange) {
		return errors.New("it should be " + describe(s.field.Type()))
	}
	return err
}

func parseBool(text string) (bool, error) {
	switch tidy(text) {
	case "yes", "on":
		return true, nil
	case "no", "off":
		return false, nil
	}
	return strconv.ParseBool(text)
}

func isCommand(key string) bool {
	return slices.Contains([]string{"command", "acp", "setup"}, key[strings.LastIndexByte(key, '.')+1:])
}

var addressWithPort = lazyregexp.New(`^\[[[:xdigit:]:.]+\]:\d`)

// parseWords takes a list as config.yaml has it, or words as a shell would split them. Commas part any but a command's.
func parseWords(text string, command bool) (words Words, err error) {
	switch {
	case command && strings.HasPrefix(text, "["):
		err = yaml.Unmarshal([]byte(text), &words)
	case strings.HasPrefix(text, "[") && !addressWithPort().MatchString(text):
		err = yaml.Unmarshal([]byte(quoteWildcardsIn(text)), &words)
	case !command && strings.Contains(text, ","):
		for word := range strings.SplitSeq(text, ",") {
			words = append(words, strings.TrimSpace(word))
		}
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	default:
		words, err = splitWords(text)
	}
	if err != nil {
		return nil, errors.New("a quote or a bracket is left open")
	}
	return words, nil
}

// splitWords splits as a shell would, but takes no # for a comment.
func splitWords(text string) (Words, error) {
	const standIn = "\x00"
	words, err := shlex.Split(strings.ReplaceAll(text, "#", standIn))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, standIn, "#")
	}
	return words, err
}

// ValueOf joins the arguments that a shell has split into one value for a key. A list keeps them apart.
func ValueOf(key string, args []string) string {
	if len(args) > 1 && isCommand(tidy(key)) {
		return formatValue(reflect.ValueOf(Words(args)))
	}
	return strings.Join(args, " ")
}

func formatValue(field reflect.Value) string {
	if field.IsZero() {
		return ""
	}
	switch value := field.Interface().(type) {
	case Words:
		return treeOf(field).inline()
	case KeyPair:
		return formatValue(reflect.ValueOf(Words{value.Cert, value.Key}))
	}
	return fmt.Sprint(field.Interface())
}
