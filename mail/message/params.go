package message

import (
	"net/url"
	"strconv"
	"strings"

	"correo/agents/base/textutil"
)

// params is a Content-Type or a Content-Disposition. It is read here because
// mime.ParseMediaType gives up on what clients really send: unquoted spaces,
// repeated names, and RFC 2231 values in legacy charsets.
type params struct {
	kind   string // in lower case
	values map[string]string
}

func parseParams(field string) params {
	end := strings.IndexAny(field, "; \t(")
	if end < 0 {
		return params{kind: strings.ToLower(field)}
	}
	p := params{strings.ToLower(field[:end]), map[string]string{}}
	for rest := field[end:]; ; {
		name, after, ok := strings.Cut(rest, "=")
		if !ok {
			return p
		}
		name = strings.TrimSpace(name)
		name = strings.ToLower(name[strings.LastIndexAny(name, "; \t)")+1:])
		var value string
		value, rest = cutValue(strings.TrimLeft(after, " \t"))
		if _, repeated := p.values[name]; !repeated {
			p.values[name] = value
		}
	}
}

var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func cutValue(text string) (value, rest string) {
	if strings.HasPrefix(text, `"`) {
		if n := enclosed(text); n > 0 {
			return unescaper.Replace(text[1 : n-1]), text[n:]
		}
	}
	value, rest, _ = strings.Cut(text, ";")
	return strings.Trim(value, " \t\""), rest
}

// get returns a parameter, joined and decoded as RFC 2231 has it.
func (p params) get(name string) string {
	var joined strings.Builder
	var charset string
	add := func(key string) bool {
		value, extended := p.values[key+"*"]
		if !extended {
			value, ok := p.values[key]
			joined.WriteString(value)
			return ok
		}
		if parts := strings.SplitN(value, "'", 3); len(parts) == 3 && joined.Len() == 0 {
			charset, value = parts[0], parts[2]
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		joined.WriteString(value)
		return true
	}
	sections := 0
	for add(name + "*" + strconv.Itoa(sections)) {
		sections++
	}
	if sections == 0 {
		add(name)
	}
	if charset == "" {
		return joined.String()
	}
	return textutil.Decode([]byte(joined.String()), charset)
}
