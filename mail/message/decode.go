package message

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"strings"

	gomessage "github.com/emersion/go-message"

	"correo/agents/base/textutil"
)

var wordDecoder = mime.WordDecoder{CharsetReader: func(label string, r io.Reader) (io.Reader, error) {
	return textutil.Charset(label).NewDecoder().Reader(r), nil
}}

// decodeWords undoes RFC 2047. Text outside encoded words is UTF-8 (RFC 6532).
func decodeWords(value string) string {
	text, _ := wordDecoder.DecodeHeader(value) // only an unknown charset can fail it
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (p *part) transferEncoding() string {
	return strings.Trim(parseParams(p.Get("Content-Transfer-Encoding")).kind, `"`)
}

// decoded is the body without its transfer encoding. If that is damaged, it is
// the part before the damage, and p.damaged is set.
func (p *part) decoded() []byte {
	name := p.transferEncoding()
	if name != "base64" && name != "quoted-printable" {
		return p.body
	}
	header := gomessage.HeaderFromMap(map[string][]string{"Content-Transfer-Encoding": {name}})
	body, size := io.Reader(bytes.NewReader(p.body)), len(p.body)/4*3
	if name == "quoted-printable" { // its reader takes no line longer than its buffer
		body, size = bufio.NewReaderSize(body, max(len(p.body)+1, 4096)), len(p.body)
	}
	entity, _ := gomessage.New(header, body)
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(entity.Body)
	p.damaged = err != nil
	return data.Bytes()
}
