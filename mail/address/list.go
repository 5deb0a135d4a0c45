package address

import (
	"fmt"
	"strings"
	"unicode"
)

// Entry is one address, or every address at one domain, whose Local is then "*".
type Entry Address

// ParseEntry reads an address, *@domain, @domain or a bare domain.
func ParseEntry(text string) (Entry, error) {
	spec := unwrap(text)
	name, wild := spec, !strings.Contains(spec, "@")
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(spec, "*"), "@"); ok {
		name, wild = rest, true
	}
	if strings.ContainsAny(name, "*?") {
		return Entry{}, fmt.Errorf("%q is a pattern; an entry is one address or *@domain, and each subdomain needs its own", spec)
	}
	if !wild {
		a, err := Parse(text)
		return Entry(a), err
	}
	domain, err := Domain(name)
	if err != nil || !strings.Contains(domain, ".") && !strings.Contains(spec, "@") {
		return Entry{}, fmt.Errorf("%q is neither an address nor a domain; write ana@example.com or *@example.com", spec)
	}
	if IsPublicSuffix(domain) {
		return Entry{}, fmt.Errorf("%s is a public suffix, which belongs to no one sender; name a domain under it", domain)
	}
	entry := Entry{Local: "*", Domain: domain}
	if IsPublicProvider(domain) {
		return Entry{}, entry.ErrPublic()
	}
	return entry, nil
}

// ErrPublic is the error for a wildcard over a public provider.
func (e Entry) ErrPublic() error {
	return fmt.Errorf("%s is a public provider, where anyone can get an address; name each address instead", e.Domain)
}

// IsDomain reports whether the entry stands for everyone at its domain.
func (e Entry) IsDomain() bool { return e.Local == "*" }

func (e Entry) String() string { return Address(e).String() }

// List is who may write.
type List []Entry

// Match returns the entry that admits a, preferring its own to its domain's.
func (l List) Match(a Address) (match Entry, ok bool) {
	for _, e := range l {
		if e == Entry(a) {
			return e, true
		}
		if e.IsDomain() && e.Domain == a.Domain {
			match, ok = e, true
		}
	}
	return match, ok
}

// ParseList reads a pasted list. Entries are parted by commas, semicolons,
// lines or spaces, and may carry names, as in `"Ruiz, Ana" <ana@example.com>`.
func ParseList(text string) (List, error) {
	var list List
	for _, piece := range split(text) {
		entry, err := ParseEntry(piece)
		if err != nil {
			return nil, err
		}
		list = append(list, entry)
	}
	return list, nil
}

func split(text string) []string {
	var pieces []string
	var quoted bool
	parts := strings.FieldsFunc(strings.ReplaceAll(text, ">", ">\n"), func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && strings.ContainsRune(",;\r\n", r)
	})
	for i, part := range parts {
		words := strings.FieldsFunc(spaceAt.ReplaceAllStringFunc(part, closeUp), unicode.IsSpace)
		switch {
		case strings.Contains(part, "<"):
			pieces = append(pieces, part)
		case i+1 < len(parts) && strings.Contains(parts[i+1], "<") && !strings.ContainsAny(part, "@."):
			// The surname of an unquoted `Ruiz, Ana <ana@example.com>`.
		default:
			pieces = append(pieces, words...)
		}
	}
	return pieces
}

// closeUp fixes "ana @ example.com". With a space on its left only, the @ could
// also begin a wildcard, so that is left for the parser to refuse or accept.
func closeUp(at string) string {
	if strings.HasSuffix(at, "@") {
		return at
	}
	return "@"
}
