package message

import (
	"bytes"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// part is one MIME entity. Its body is still encoded, and shares the memory of
// the raw message.
type part struct {
	Header
	media    params
	body     []byte
	damaged  bool    // its transfer encoding broke off
	children []*part // of a multipart, or the one message that a message/rfc822 holds
}

// parser counts the parts of one message.
type parser struct{ parts int }

func parse(raw []byte) (*part, error) {
	return new(parser).entity(bytes.TrimPrefix(raw, []byte(byteOrderMark)), "text/plain", 0)
}

func (ps *parser) entity(raw []byte, defaultKind string, depth int) (*part, error) {
	if depth > MaxDepth {
		return nil, &LimitError{"levels of nested parts", MaxDepth}
	}
	if ps.parts++; ps.parts > MaxParts {
		return nil, &LimitError{"parts", MaxParts}
	}
	p := &part{body: raw}
	if depth == 0 || opensWithField().Match(raw[:min(len(raw), 200)]) {
		block, body, err := cutHeader(raw)
		if err != nil {
			return nil, err
		}
		p.Header, p.body = parseHeader(block), body
	}
	p.media = parseParams(p.Get("Content-Type"))
	if !strings.Contains(p.media.kind, "/") {
		p.media.kind = defaultKind
	}
	inner, innerKind := p.inner()
	for _, raw := range inner {
		child, err := ps.entity(raw, innerKind, depth+1)
		if err != nil {
			return nil, err
		}
		p.children = append(p.children, child)
	}
	return p, nil
}

// opensWithField tells a part with a header from one whose sender left out even the empty line.
var opensWithField = lazyregexp.New(`^(\r?\n|>?From |[\w-]+[ \t]*:)`)

// inner returns the entities that p holds, and their type if they state none.
// A multipart in which none can be found becomes text.
func (p *part) inner() (entities [][]byte, defaultKind string) {
	switch {
	case p.isMessage():
		return [][]byte{p.decoded()}, "text/plain"
	case p.isSMIME():
		return signedContent(p.decoded()), "text/plain"
	case !strings.HasPrefix(p.media.kind, "multipart/"):
		return nil, ""
	}
	entities = splitParts(p.body, p.media.get("boundary"))
	if entities == nil {
		if m := firstDelimiter().FindSubmatch(p.body[:min(len(p.body), 4096)]); m != nil {
			entities = splitParts(p.body, string(m[1]))
		}
	}
	if entities == nil {
		p.media.kind = "text/plain"
	}
	if p.media.kind == "multipart/digest" {
		return entities, "message/rfc822"
	}
	return entities, "text/plain"
}

var firstDelimiter = lazyregexp.New(`(?im)^--(\S+)\r?\ncontent-`)

func (p *part) isMessage() bool {
	return p.media.kind == "message/rfc822" || p.media.kind == "message/global"
}

// splitParts cuts a multipart body (RFC 2046 §5.1.1), which may lack its end.
// It stops one part past the limit.
func splitParts(body []byte, boundary string) (parts [][]byte) {
	if boundary == "" {
		return nil
	}
	delimiter := []byte("--" + boundary)
	start, at := -1, 0
	for line := range bytes.Lines(body) {
		rest, found := bytes.CutPrefix(line, delimiter)
		rest = bytes.TrimRight(rest, " \t\r\n")
		if found && (len(rest) == 0 || string(rest) == "--") {
			if start >= 0 {
				parts = append(parts, bytes.TrimSuffix(bytes.TrimSuffix(body[start:at], []byte("\n")), []byte("\r")))
			}
			if len(rest) > 0 || len(parts) > MaxParts {
				return parts
			}
			start = at + len(line)
		}
		at += len(line)
	}
	if start >= 0 {
		parts = append(parts, body[start:])
	}
	return parts
}

var metaCharset = lazyregexp.New(`(?i)<meta[^>]+charset=["']?([\w-]+)`)

// content is the body of a text part, as clean UTF-8.
func (p *part) content() string {
	data, charset := p.decoded(), p.media.get("charset")
	if p.media.kind == "text/html" && (charset == "" || strings.EqualFold(charset, "us-ascii")) {
		if m := metaCharset().FindSubmatch(data[:min(len(data), 2048)]); m != nil {
			charset = string(m[1])
		}
	}
	text := clean(textutil.Decode(data, charset))
	if p.media.kind == "text/plain" && strings.EqualFold(p.media.get("format"), "flowed") {
		return unflow(text, strings.EqualFold(p.media.get("delsp"), "yes"))
	}
	return text
}
