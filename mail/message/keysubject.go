package message

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

var (
	encodedWord = lazyregexp.New(`=\?([^?\s*]+)(?:\*[^?\s]*)?\?([bBqQ])\?([^?]*)\?=`)
	escapedByte = lazyregexp.New(`=[[:xdigit:]]{2}`)
)

// KeySubject is the subject as it goes into stored keys, so it must never change.
// It is not for people to read: it takes whatever is valid UTF-8 for UTF-8.
func (h Header) KeySubject() string {
	value, bodyCharset := h.Get("Subject"), parseParams(h.Get("Content-Type")).get("charset")
	var text strings.Builder
	var word []byte // neighbouring words in one charset are decoded as one
	charset, end := "", 0
	for _, m := range encodedWord().FindAllStringSubmatchIndex(value, -1) {
		between, label, payload := value[end:m[0]], value[m[2]:m[3]], value[m[6]:m[7]]
		if strings.TrimSpace(between) == "" {
			between = ""
		}
		if between != "" || !strings.EqualFold(label, charset) {
			text.WriteString(keyText(word, charset) + keyText([]byte(between), bodyCharset))
			word = nil
		}
		charset, end = label, m[1]
		if strings.EqualFold(value[m[4]:m[5]], "b") {
			word, _ = base64.RawStdEncoding.AppendDecode(word, []byte(strings.NewReplacer("=", "", " ", "", "\t", "").Replace(payload)))
			continue
		}
		word = append(word, escapedByte().ReplaceAllStringFunc(strings.ReplaceAll(payload, "_", " "), func(escape string) string {
			b, _ := hex.DecodeString(escape[1:])
			return string(b)
		})...)
	}
	return textutil.OneLine(text.String() + keyText(word, charset) + keyText([]byte(value[end:]), bodyCharset))
}

func keyText(data []byte, label string) string {
	switch text := string(data); {
	case strings.Contains(text, "\x1b$B"), strings.Contains(text, "\x1b$@"):
		return textutil.Decode(data, "iso-2022-jp")
	case utf8.Valid(data):
		return strings.TrimPrefix(text, byteOrderMark)
	case textutil.Charset(label) != unicode.UTF8:
		return textutil.Decode(data, label)
	}
	var runes []rune
	for i, r := range string(data) {
		if _, n := utf8.DecodeRune(data[i:]); r == utf8.RuneError && n == 1 {
			r = charmap.Windows1252.DecodeByte(data[i])
		}
		runes = append(runes, r)
	}
	return string(runes)
}
