package message

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/unicode/norm"

	"correo/agents/attachment"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

const maxNameBytes = 120

func (p *part) disposition() params { return parseParams(p.Get("Content-Disposition")) }

func (p *part) fileName() string {
	return decodeWords(cmp.Or(p.disposition().get("filename"), p.media.get("name")))
}

func (p *part) isFile() bool {
	switch p.media.kind {
	case "text/plain", "text/html", "text/markdown", "text/enriched":
		return p.disposition().kind == "attachment" || p.fileName() != ""
	}
	return true
}

var wellFormedType = lazyregexp.New(`^[a-z]{1,20}/[a-z0-9.+_-]{1,100}$`)

// fileType keeps a stated charset, unless that is UTF-8 or part of it.
func (p *part) fileType() string {
	if !wellFormedType().MatchString(p.media.kind) {
		return "application/octet-stream"
	}
	charset := textutil.Charset(p.media.get("charset"))
	name, err := htmlindex.Name(charset)
	if err != nil || name == "utf-8" {
		return p.media.kind
	}
	return p.media.kind + "; charset=" + name
}

// fileData gives a text file the line ends that it had before mail made them CRLF. Base64 is exact as it is.
func (p *part) fileData() []byte {
	data := p.decoded()
	encoding := p.transferEncoding()
	needsCRLF := p.media.kind == "text/calendar" || strings.HasSuffix(p.media.kind, "vcard")
	if encoding == "base64" || encoding == "binary" || needsCRLF || !isText(data, p.media.kind) {
		return data
	}
	unix := *p
	unix.body = withUnixLines(p.body) // before decoding, so that a CR which was encoded stays
	return unix.decoded()
}

// isText holds for a script that is only called a stream of bytes, and not for a PDF that Outlook has sent as quoted-printable.
func isText(data []byte, kind string) bool {
	if bytes.ContainsRune(data, 0) || attachment.IsPDF(data) {
		return false
	}
	return strings.HasPrefix(kind, "text/") || utf8.Valid(data)
}

func withUnixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// fileNames is the names in use, as a file system that ignores case compares them.
type fileNames map[string]bool

var deviceName = lazyregexp.New(`(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)

func (taken *fileNames) claim(given, kind string) string {
	name := safeName(given)
	if name == "" {
		name = "attachment" + extension(kind)
	}
	ext := path.Ext(name)
	if len(ext) > 16 {
		ext = ""
	}
	stem := strings.TrimSuffix(name, ext)
	if room := maxNameBytes - len(ext); len(stem) > room {
		stem = strings.TrimRight(strings.ToValidUTF8(stem[:room], ""), ". ")
	}
	if deviceName().MatchString(stem) {
		stem = "_" + stem
	}
	if *taken == nil {
		*taken = fileNames{}
	}
	name = stem + ext
	for n := 2; (*taken)[cases.Fold().String(name)]; n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	(*taken)[cases.Fold().String(name)] = true
	return name
}

func safeName(given string) string {
	name := strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Nd), strings.ContainsRune(" .,-_+=@()", r):
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return '_'
	}, norm.NFC.String(given[strings.LastIndexAny(given, `/\`)+1:]))
	return strings.TrimRight(strings.TrimLeft(name, ".- "), ". ")
}

// extension names a nameless part. The system's own table differs from one
// machine to the next, and is slow to load.
func extension(kind string) string {
	_, subtype, _ := strings.Cut(kind, "/")
	switch subtype {
	case "png", "gif", "jpeg", "webp", "heic", "pdf", "zip", "json", "xml", "csv", "html":
		return "." + subtype
	case "calendar":
		return ".ics"
	case "plain", "delivery-status", "rfc822-headers":
		return ".txt"
	}
	return ".bin"
}
