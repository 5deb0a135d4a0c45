package textutil

import (
	"cmp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// charsetAliases are labels that mail uses and the WHATWG index lacks. ASCII is
// read as UTF-8, its superset.
var charsetAliases = map[string]string{"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "us-ascii": "utf-8", "ascii": "utf-8"}

// Charset returns the charset with this label. An unknown label means UTF-8.
func Charset(label string) encoding.Encoding {
	label = strings.ToLower(strings.Trim(label, " '\""))
	if charset, err := htmlindex.Get(cmp.Or(charsetAliases[label], label)); err == nil && charset != encoding.Replacement {
		return charset
	}
	return unicode.UTF8
}

// Decode believes the label. Bytes that do not fit it become U+FFFD.
func Decode(data []byte, label string) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(Charset(label).NewDecoder()), data) // decoders replace, and do not fail
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
