// Package convert makes an attachment into something that a model can take: a document into
// text, and a large photo into a smaller one.
//
// Strangers' files are parsed in a copy of Correo, with a cap on time and memory. So a bad one
// costs only itself, and the engine does not grow by it.
package convert

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
)

// Each error completes a sentence about the file, for its sender.
var (
	// ErrNoDocument is for a file of any other kind.
	ErrNoDocument = errors.New("is neither text nor a document that Correo can read")

	errDamaged  = errors.New("is damaged, or protected by a password")
	errTooLarge = errors.New("takes too much time or memory to read")
	errNoText   = errors.New("has no text in it, and may be a scan")
	errOld      = errors.New("is in Office's old format, or protected by a password")
)

// PlainText returns a text file as UTF-8. It believes a stated charset, and a byte order mark.
func PlainText(file attachment.File) (text string, ok bool) {
	_, params, _ := mime.ParseMediaType(file.MediaType)
	marked := bytes.HasPrefix(file.Data, []byte("\xff\xfe")) || bytes.HasPrefix(file.Data, []byte("\xfe\xff"))
	if params["charset"] == "" && !marked && !utf8.Valid(file.Data) || attachment.IsPDF(file.Data) {
		return "", false
	}
	text = textutil.Decode(file.Data, params["charset"])
	return text, !strings.ContainsRune(text, 0)
}

// Text returns the words of a PDF, or of a Word, Excel or PowerPoint file, as Markdown.
func Text(ctx context.Context, file attachment.File) (string, error) {
	if isOldOffice(file) {
		return "", errOld
	}
	if !attachment.IsPDF(file.Data) && !bytes.HasPrefix(file.Data, []byte("PK\x03\x04")) {
		return "", ErrNoDocument
	}
	text, err := inChild(ctx, documentTask, file.Data)
	return string(text), err
}

// Smaller returns an image as a JPEG that any model takes.
func Smaller(ctx context.Context, file attachment.File) (attachment.File, error) {
	data, err := inChild(ctx, imageTask, file.Data)
	return attachment.File{Name: file.Name, MediaType: "image/jpeg", Data: data}, err
}

// isOldOffice also holds for a new file with a password, which is wrapped in the old format.
func isOldOffice(file attachment.File) bool {
	extension := strings.TrimSuffix(strings.ToLower(path.Ext(file.Name)), "x")
	return bytes.HasPrefix(file.Data, []byte("\xd0\xcf\x11\xe0")) && slices.Contains([]string{".doc", ".xls", ".ppt"}, extension)
}
