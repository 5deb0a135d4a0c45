package reply

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
)

// Attachment is a file as it is sent.
type Attachment struct {
	Name      string // one line, no folders, and at most 255 bytes
	Type      string // a well-formed media type
	Data      []byte
	ContentID string // set if the HTML shows it as an image; without angle brackets
}

// Disposition is "inline" or "attachment" (RFC 2183).
func (a Attachment) Disposition() string {
	if a.ContentID != "" {
		return "inline"
	}
	return "attachment"
}

// Render returns the HTML body and the files. An image that the answer names is shown in it.
// An answer that is too long to show is one of the files.
func (m Mail) Render() (html string, files []Attachment) {
	var images []*image
	for i, f := range m.Files {
		file := Attachment{Name: fileName(f), Type: contentType(f), Data: f.Data}
		files = append(files, file)
		if showable(file) {
			id := sha256.Sum256(fmt.Append(nil, m.MessageID, i))
			images = append(images, &image{file: i, name: file.Name, id: fmt.Sprintf("%.8x@correo.invalid", id)})
		}
	}
	report := m.reportHTML()
	html, whole := renderWithin(maxHTML-len(report), m.answer(), images)
	if !whole {
		files = append(files, Attachment{Name: wholeAnswer, Type: "text/plain; charset=utf-8", Data: []byte(m.answer())})
	}
	for _, image := range images {
		if image.shown {
			files[image.file].ContentID = image.id
		}
	}
	return html + report, files
}

// showable leaves out SVG, which can load and run things, and files that only claim to be images.
func showable(file Attachment) bool {
	return attachment.ImageType(file.Data) != "" && strings.HasPrefix(file.Type, "image/") && !strings.Contains(file.Type, "svg")
}

// WithoutFiles is the mail to send once it was refused with its files: it names
// them above the answer. It has its own Message-ID, or it could be dropped as a copy.
func (m Mail) WithoutFiles() Mail {
	names := make([]string, len(m.Files))
	for i, file := range m.Files {
		names[i] = "`" + strings.ReplaceAll(fileName(file), "`", "'") + "`"
	}
	m.Markdown = "A mail server refused this mail with its files, for their type or size, so it comes without " + strings.Join(names, ", ") +
		". Ask for them in another form if you need them.\n\n---\n\n" + m.Markdown
	m.MessageID, m.Files = "text."+m.MessageID, nil
	return m
}

func fileName(f attachment.File) string {
	name := textutil.OneLine(f.Name[strings.LastIndexAny(f.Name, `/\`)+1:])
	if over := len(name) - 255; over > 0 {
		name = strings.ToValidUTF8(name[over:], "") // the end holds the extension
	}
	return cmp.Or(name, "attachment")
}

// contentType goes by the file's name and content where it states no type.
func contentType(f attachment.File) string {
	given := f.MediaType
	if given == "" {
		given = cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(f.Data))
	}
	kind, params, err := mime.ParseMediaType(given)
	// RFC 2045 §6.4 forbids base64 for the composite types.
	composite := strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "message/")
	if err != nil || composite || len(given) > 255 || !strings.Contains(kind, "/") {
		return "application/octet-stream"
	}
	if !strings.EqualFold(params["charset"], "utf-8") {
		delete(params, "charset") // it may not be the file's
	}
	return mime.FormatMediaType(kind, params)
}
