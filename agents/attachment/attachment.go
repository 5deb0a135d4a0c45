// Package attachment is the file that travels with a message: in from mail, to
// and from an agent, and out again with a reply.
package attachment

import (
	"bytes"
	"net/http"
)

// File is an attachment with its content. Queued mail is stored with these JSON names.
type File struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data"`
}

// ImageType returns the media type of a PNG, JPEG, GIF or WebP image, which every model and mail
// app takes, and otherwise "". It goes by the bytes, since one mislabelled image can cost a whole request.
func ImageType(data []byte) string {
	switch found := http.DetectContentType(data); found {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return found
	}
	return ""
}

// IsPDF goes by the bytes. A PDF can be all ASCII, and is still no text.
func IsPDF(data []byte) bool { return bytes.HasPrefix(data, []byte("%PDF-")) }
