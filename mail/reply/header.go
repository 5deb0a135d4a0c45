package reply

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	foldAt     = 78  // RFC 5322 §2.1.1
	maxAddress = 254 // RFC 5321 §4.5.3.1.3
)

// writeField writes one field, folded at spaces. The first word stays beside
// the name, since some clients misread an id on a line of its own.
func writeField(w *bytes.Buffer, name, value string) {
	w.WriteString(name + ":")
	width := len(name) + 1
	for i, word := range strings.Split(value, " ") {
		if i > 0 && word != "" && width+1+len(word) > foldAt {
			w.WriteString("\r\n")
			width = 0
		}
		w.WriteString(" " + word)
		width += 1 + len(word)
	}
	w.WriteString("\r\n")
}

// plain reports whether one line of text can stand in a header as it is.
func plain(text string) bool {
	for word := range strings.SplitSeq(text, " ") {
		if len(word) >= foldAt {
			return false
		}
	}
	return !strings.Contains(text, "=?") && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// encodeWords writes text as RFC 2047 words. The standard library's encoder
// passes all ASCII through, even a word too long to fold or one that looks encoded.
func encodeWords(text string) string {
	var words []string
	for text != "" {
		n := min(39, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(text[:n]))+"?=")
		text = text[n:]
	}
	return strings.Join(words, " ")
}

func unstructured(text string) string {
	if plain(text) {
		return text
	}
	return encodeWords(text)
}

func displayName(name string) string {
	if !plain(name) {
		return encodeWords(name)
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

// addressList writes bare addresses, refusing any that is not exactly one.
func addressList(addresses ...string) (string, error) {
	written := make([]string, len(addresses))
	for i, address := range addresses {
		parsed, err := mail.ParseAddress("<" + address + ">")
		if err != nil || len(address) > maxAddress || strings.ContainsFunc(address, unicode.IsControl) {
			return "", fmt.Errorf("%q is not an email address", address)
		}
		at := strings.LastIndexByte(parsed.Address, '@')
		if domain := parsed.Address[at+1:]; !plain(domain) {
			if ascii, err := idna.Lookup.ToASCII(domain); err == nil {
				parsed.Address = parsed.Address[:at+1] + ascii
			}
		}
		written[i] = strings.Trim(parsed.String(), "<>")
	}
	return strings.Join(written, ", "), nil
}
