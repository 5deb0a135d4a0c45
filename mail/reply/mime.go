package reply

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/emersion/go-message"
)

// MIME returns the whole message, with CRLF line ends and a 7-bit body: the
// Markdown as text, its rendering as HTML, and the files.
func (m Mail) MIME() ([]byte, error) {
	html, files := m.Render()
	parts := map[string][]part{}
	for _, file := range files {
		parts[file.Disposition()] = append(parts[file.Disposition()], filePart(file))
	}
	root := m.multipart("alternative", textPart("text/plain", m.Text()), textPart("text/html", html))
	if images := parts["inline"]; images != nil {
		root = m.multipart("related", append([]part{root}, images...)...)
		root.fields[0].Value += `; type="multipart/alternative"` // RFC 2387 §3.1
	}
	if attached := parts["attachment"]; attached != nil {
		root = m.multipart("mixed", append([]part{root}, attached...)...)
	}
	var raw bytes.Buffer
	fields, err := m.fields()
	if err == nil {
		root.fields = append(fields, root.fields...)
		err = root.write(func(h message.Header) (*message.Writer, error) { return message.CreateWriter(&raw, h) })
	}
	if err != nil {
		return nil, fmt.Errorf("write the reply: %w", err)
	}
	return raw.Bytes(), nil
}

// part is one MIME entity, with its body not yet encoded.
type part struct {
	fields   []Field
	body     []byte
	children []part
}

// multipart takes its boundary from the Message-ID, so that a retry has the same
// bytes. "=_" cannot occur in quoted-printable or base64, so no content holds it.
func (m Mail) multipart(subtype string, children ...part) part {
	kind := fmt.Sprintf(`multipart/%s; boundary="=_%.1[1]s%.12x"`, subtype, sha256.Sum256([]byte(m.MessageID)))
	return part{fields: []Field{{"Content-Type", kind}}, children: children}
}

func textPart(mediaType, text string) part {
	return part{
		fields: []Field{{"Content-Type", mediaType + "; charset=utf-8"}, {"Content-Transfer-Encoding", "quoted-printable"}},
		body:   []byte(strings.ToValidUTF8(text, "\uFFFD")),
	}
}

func filePart(file Attachment) part {
	disposition := mime.FormatMediaType(file.Disposition(), map[string]string{"filename": file.Name})
	fields := []Field{{"Content-Type", file.Type}, {"Content-Disposition", disposition}, {"Content-Transfer-Encoding", "base64"}}
	if file.ContentID != "" {
		fields = append(fields, Field{"Content-ID", "<" + file.ContentID + ">"})
	}
	return part{fields: fields, body: file.Data}
}

func (p part) write(create func(message.Header) (*message.Writer, error)) error {
	var header message.Header
	for _, field := range slices.Backward(p.fields) { // each is added on top
		header.Add(field.Name, field.Value)
	}
	w, err := create(header)
	if err != nil {
		return err
	}
	for _, child := range p.children {
		if err := child.write(w.CreatePart); err != nil {
			return err
		}
	}
	if _, err := w.Write(p.body); err != nil {
		return err
	}
	return w.Close()
}
