package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"mime"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/refusal"
)

const octetStream = "application/octet-stream"

func (s *server) fileOperations() []Operation {
	const path = "/inbox/{message_id}/attachments/{index}"
	raw := Op(Route{Method: http.MethodGet, Path: path + "/download", For: agents, Summary: "Fetch one attachment's bytes."},
		func(ctx context.Context, c directory.Caller, in fileRef) (rawFile, error) {
			f, err := s.Inbox.Attachment(ctx, c.ID, in.MessageID, in.Index)
			return rawFile(f), err
		})
	raw.binary = true
	return []Operation{
		raw,
		Op(Route{Method: http.MethodGet, Path: path, Tool: "mailbox_attachment", For: agents, Summary: "Fetch one attachment, in base64."}, s.attachment),
		Op(Route{Tool: "mailbox_get_file", ReadOnly: true, For: chats, Summary: "Another name for mailbox_attachment."},
			func(ctx context.Context, c directory.Caller, in toolFileRef) (download, error) {
				return s.attachment(ctx, c, fileRef(in))
			}),
		Op(Route{Tool: "mailbox_get_image", ReadOnly: true, For: agents, Summary: "Look at an attached PNG, JPEG, GIF or WebP image."}, s.image),
	}
}

type fileRef struct {
	messageRef
	Index int `json:"index" jsonschema:"as the message lists it, from 0"`
}

// toolFileRef is a fileRef as Agent Mailbox's tools spell it.
type toolFileRef struct {
	messageRef
	Index int `json:"attachment_index" jsonschema:"as the message lists it, from 0"`
}

type download struct {
	upload
	Size int `json:"size_bytes"`
	file attachment.File
}

func (s *server) attachment(ctx context.Context, c directory.Caller, in fileRef) (download, error) {
	f, err := s.Inbox.Attachment(ctx, c.ID, in.MessageID, in.Index)
	return download{upload{f.Name, f.MediaType, base64.StdEncoding.EncodeToString(f.Data)}, len(f.Data), f}, err
}

// picture is an image whose bytes go beside the result, and not in its text.
type picture struct {
	Name string `json:"filename"`
	file attachment.File
}

func (s *server) image(ctx context.Context, c directory.Caller, in toolFileRef) (picture, error) {
	f, err := s.Inbox.Attachment(ctx, c.ID, in.MessageID, in.Index)
	if err == nil && !viewable(f) {
		err = refusal.Invalid.Errorf("%.64q is no PNG, JPEG, GIF or WebP image; fetch it with mailbox_attachment", f.Name)
	}
	return picture{f.Name, f}, err
}

func viewable(f attachment.File) bool { return attachment.ImageType(f.Data) != "" }

func imageOf(f attachment.File) *mcp.ImageContent {
	return &mcp.ImageContent{Data: f.Data, MIMEType: attachment.ImageType(f.Data)}
}

// rawFile is a result that is sent as its bytes.
type rawFile attachment.File

func (f rawFile) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", cmp.Or(f.MediaType, octetStream))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	_, _ = w.Write(f.Data) // the caller has gone
}
