package reply

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"slices"
	"strings"

	"github.com/emersion/go-message/textproto"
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
		err = root.write(func(h textproto.Header) (io.Writer, error) { return &raw, textproto.WriteHeader(&raw, h) })
	}
	if err != nil {
		return nil, fmt.Errorf("write the reply: %w", err)
	}
	return raw.Bytes(), nil
}

// part is one MIME entity.
type part struct {
	fields   []Field
	body     []byte // in its transfer encoding
	boundary string
	children []part
}

// multipart takes its boundary from the Message-ID, so that a retry has the same
// bytes. "=_" cannot occur in quoted-printable or base64, so no content holds it.
func (m Mail) multipart(subtype string, children ...part) part {
	boundary := fmt.Sprintf("=_%.1s%.12x", subtype, sha256.Sum256([]byte(m.MessageID)))
	kind := fmt.Sprintf("multipart/%s; boundary=%q", subtype, boundary)
	return part{fields: []Field{{"Content-Type", kind}}, boundary: boundary, children: children}
}

func textPart(mediaType, text string) part {
	return part{
		fields: []Field{{"Content-Type", mediaType + "; charset=utf-8"}, {"Content-Transfer-Encoding", "quoted-printable"}},
		body:   quotePrintable([]byte(strings.ToValidUTF8(text, "\uFFFD")), false),
	}
}

func filePart(file Attachment) part {
	disposition := mime.FormatMediaType(file.Disposition(), map[string]string{"filename": file.Name})
	encoding, body := encodeFile(file)
	fields := []Field{{"Content-Type", file.Type}, {"Content-Disposition", disposition}, {"Content-Transfer-Encoding", encoding}}
	if file.ContentID != "" {
		fields = append(fields, Field{"Content-ID", "<" + file.ContentID + ">"})
	}
	return part{fields: fields, body: body}
}

// encodeFile keeps every byte. Spam filters take plain ASCII in base64 for something hidden.
func encodeFile(file Attachment) (encoding string, body []byte) {
	if strings.HasPrefix(file.Type, "text/") && isASCII(string(file.Data)) {
		return "quoted-printable", quotePrintable(file.Data, true)
	}
	const bytesInLine = 57
	for line := range slices.Chunk(file.Data, bytesInLine) {
		body = base64.StdEncoding.AppendEncode(body, line)
		body = append(body, "\r\n"...)
	}
	return "base64", body
}

// quotePrintable makes each line end CRLF, unless it must be exact.
func quotePrintable(data []byte, exact bool) []byte {
	var out bytes.Buffer
	w := quotedprintable.NewWriter(&out)
	w.Binary = exact
	_, _ = w.Write(data) // a buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

func (p part) write(create func(textproto.Header) (io.Writer, error)) error {
	var header textproto.Header
	for _, field := range slices.Backward(p.fields) { // each is added on top
		if field.Name == mimeVersion { // Add would spell it Mime-Version, which spam filters count against a mail
			header.AddRaw([]byte(field.Name + ": " + field.Value + "\r\n"))
		} else {
			header.Add(field.Name, field.Value)
		}
	}
	w, err := create(header)
	if err != nil {
		return err
	}
	if p.children == nil {
		_, err := w.Write(p.body)
		return err
	}
	parts := textproto.NewMultipartWriter(w)
	if err := parts.SetBoundary(p.boundary); err != nil {
		return err
	}
	for _, child := range p.children {
		if err := child.write(parts.CreatePart); err != nil {
			return err
		}
	}
	return parts.Close()
}
