package message

import (
	"bytes"
	"errors"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// Field is one header field, unfolded but not decoded.
type Field struct{ Name, Value string }

// Header is a message's fields, top to bottom. The zero Header has none.
type Header struct{ fields []Field }

var errStrayReturn = errors.New("the header has a field after a bare carriage return, which mail programs read in different ways")

// ReadHeader reads a header block, or the header of a whole message.
//
// It shows every field that a DKIM verifier or a mail client might see: a line
// that is no field is skipped and does not end the header, and a name may have
// spaces around it. Where programs would disagree, it returns an error.
func ReadHeader(raw []byte) (Header, error) {
	block, _, err := cutHeader(bytes.TrimPrefix(raw, []byte(byteOrderMark)))
	if err != nil {
		return Header{}, err
	}
	if hidesField(block) {
		return Header{}, errStrayReturn
	}
	return parseHeader(block), nil
}

const byteOrderMark = "\uFEFF"

// cutHeader splits at the first empty line.
func cutHeader(raw []byte) (block, body []byte, err error) {
	end := 0
	for line := range bytes.Lines(raw) {
		if string(line) == "\n" || string(line) == "\r\n" {
			return raw[:end], raw[end+len(line):], nil
		}
		end += len(line)
		if end > MaxHeaderBytes {
			return nil, nil, &LimitError{"bytes of header", MaxHeaderBytes}
		}
	}
	return raw, nil, nil
}

var fieldAfterReturn = lazyregexp.New(`\r[!-9;-~]+[ \t]*:`)

func hidesField(block []byte) bool {
	return bytes.Count(block, []byte("\r")) != bytes.Count(block, []byte("\r\n")) && fieldAfterReturn().Match(block)
}

var unfolder = strings.NewReplacer("\r", "", "\n", "")

func parseHeader(block []byte) Header {
	text := string(block)
	fields := make([]Field, 0, min(strings.Count(text, "\n")+1, 64))
	for text != "" {
		end := fieldEnd(text)
		name, value, ok := strings.Cut(text[:end], ":")
		text = text[end:]
		name = strings.TrimSpace(name)
		if !ok || name == "" || strings.ContainsAny(name, " \t\r\n") {
			continue
		}
		value = strings.Trim(value, " \t\r\n")
		if strings.ContainsAny(value, "\r\n") {
			value = unfolder.Replace(value)
		}
		fields = append(fields, Field{name, value})
	}
	return Header{fields}
}

// fieldEnd is the length of the first line of text with its continuations.
func fieldEnd(text string) int {
	for end := 0; ; {
		n := strings.IndexByte(text[end:], '\n')
		if n < 0 {
			return len(text)
		}
		end += n + 1
		if end == len(text) || text[end] != ' ' && text[end] != '\t' {
			return end
		}
	}
}

// Fields returns every field, top to bottom. The caller must not change them.
func (h Header) Fields() []Field { return h.fields }

// Values returns the values of the fields with this name, top to bottom.
func (h Header) Values(name string) []string {
	var values []string
	for _, f := range h.fields {
		if strings.EqualFold(f.Name, name) {
			values = append(values, f.Value)
		}
	}
	return values
}

// Get returns the value of the topmost field with this name, or "".
func (h Header) Get(name string) string {
	value, _ := h.lookup(name)
	return value
}

func (h Header) lookup(name string) (string, bool) {
	for _, f := range h.fields {
		if strings.EqualFold(f.Name, name) {
			return f.Value, true
		}
	}
	return "", false
}

// Subject returns the subject, decoded and on one line.
func (h Header) Subject() string { return h.text("Subject") }

// text decodes a field for people to read.
func (h Header) text(name string) string { return textutil.OneLine(decodeWords(h.Get(name))) }

// MessageID returns the message's id, without angle brackets, or "".
func (h Header) MessageID() string { return firstID(h.Get("Message-ID")) }

// SignedMessageID returns the lowest Message-ID. That is the one which a DKIM
// signature covers, whatever has been put on top since (RFC 6376 §5.4.2).
func (h Header) SignedMessageID() string {
	if ids := h.Values("Message-ID"); len(ids) > 0 {
		return firstID(ids[len(ids)-1])
	}
	return ""
}

// InReplyTo returns the id of the message that this one answers, or "".
func (h Header) InReplyTo() string { return firstID(h.Get("In-Reply-To")) }

// References returns the ids of the thread, oldest first.
func (h Header) References() []string { return messageIDs(strings.Join(h.Values("References"), " ")) }

func firstID(value string) string {
	if ids := messageIDs(value); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

// messageIDs reads a list of ids. It fixes those that were folded in the
// middle, and takes bare ones where none is bracketed.
func messageIDs(value string) []string {
	var ids []string
	for rest := value; ; {
		before, after, ok := strings.Cut(rest, ">")
		if !ok {
			break
		}
		if open := strings.LastIndexByte(before, '<'); open >= 0 {
			if id := strings.ReplaceAll(textutil.OneLine(before[open+1:]), " ", ""); id != "" {
				ids = append(ids, id)
			}
		}
		rest = after
	}
	if ids == nil {
		for word := range strings.FieldsSeq(textutil.OneLine(value)) {
			if strings.Contains(word, "@") {
				ids = append(ids, strings.Trim(word, "<>,"))
			}
		}
	}
	return ids
}
