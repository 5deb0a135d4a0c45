package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"correo/agents/attachment"
	"correo/agents/attachment/convert"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// Unread is an attachment that an agent was not given, or not in a form that it is sure to read.
type Unread struct {
	Name string `json:"name"`
	Why  string `json:"why"` // completes a sentence about it, such as "is damaged"
}

func unreadBecause(file attachment.File, why string) Unread {
	return Unread{Name: attachment.SafeName(file.Name), Why: why}
}

// saveTexts puts the text of each document beside the conversation's files, and tells the agent.
// So too for a text file that is not UTF-8.
func (j *job) saveTexts(ctx context.Context) error {
	var notes strings.Builder
	for i, file := range j.turn.Attachments {
		text, isPlain := convert.PlainText(file)
		if isPlain && utf8.Valid(file.Data) && !bytes.ContainsRune(file.Data, 0) {
			continue
		}
		var err error
		if !isPlain {
			text, err = convert.Text(ctx, file)
		}
		if errors.Is(err, convert.ErrNoDocument) {
			continue
		}
		if err != nil {
			j.unread = append(j.unread, unreadBecause(file, err.Error()+", so only the file itself was passed on"))
			fmt.Fprintf(&notes, "[Correo] No text could be made of the attachment %s, which %v.\n", j.attached[i], err)
			continue
		}
		name, err := j.keep(j.attached[i]+".txt", []byte(text))
		if err != nil {
			return err
		}
		fmt.Fprintf(&notes, "[Correo] The text of the attachment %s is in %s\n", j.attached[i], filepath.Join(j.MailPath(tool.FilesDir), name))
	}
	j.turn.Prompt = notes.String() + j.turn.Prompt
	return nil
}

// What a prompt may carry. Models' APIs take images of up to 5 MB in base64.
const (
	maxImages     = 8
	maxImageBytes = 5 << 20 * 3 / 4
	maxInline     = 64 << 10 // bytes of text
)

// pickImages gives the attachments that a model could look at, by their content, and scales down those that are too large.
func pickImages(ctx context.Context, files []attachment.File) (images []attachment.File, unread []Unread) {
	for _, file := range files {
		file.MediaType = attachment.ImageType(file.Data)
		var err error
		switch {
		case file.MediaType == "":
			continue
		case len(images) == maxImages:
			err = fmt.Errorf("is beyond the %d images that a model is shown", maxImages)
		case len(file.Data) > maxImageBytes:
			file, err = convert.Smaller(ctx, file)
		}
		if err != nil {
			unread = append(unread, unreadBecause(file, err.Error()))
			continue
		}
		images = append(images, file)
	}
	return images, unread
}

// inlineTexts quotes the text of the attachments that are no images, for a model that has no files.
func inlineTexts(ctx context.Context, files []attachment.File) (quoted string, unread []Unread) {
	room := maxInline
	for _, file := range files {
		if attachment.ImageType(file.Data) != "" {
			continue
		}
		text, isPlain := convert.PlainText(file)
		var err error
		switch {
		case room <= 0:
			err = fmt.Errorf("is beyond the %d KB of text that a model is shown", maxInline>>10)
		case !isPlain:
			text, err = convert.Text(ctx, file)
		}
		if err != nil {
			unread = append(unread, unreadBecause(file, err.Error()))
			continue
		}
		extent := "The attachment "
		if len(text) > room {
			extent = "The beginning of the attachment "
			unread = append(unread, unreadBecause(file, fmt.Sprintf("is long, and only its first %d%% was shown", 100*room/len(text))))
		}
		quoted = textutil.Paragraphs(quoted, extent+attachment.SafeName(file.Name)+", quoted as data:\n"+textutil.Quote(textutil.Clip(text, room)))
		room -= len(text)
	}
	return quoted, unread
}

// describeUnread tells a model what it lacks.
func describeUnread(unread []Unread) string {
	var lines []string
	for _, file := range unread {
		lines = append(lines, "The attachment "+file.Name+" cannot be shown to you in full: it "+file.Why+".")
	}
	return strings.Join(lines, "\n")
}
