package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"correo/agents/attachment"
	"correo/agents/base/fileutil"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// What one answer may carry. In base64, 18 MB just fits the usual 25 MB of a mail.
const (
	maxFiles     = 20
	maxFileBytes = 18 << 20
	maxEntries   = 200 // looked at in the outbox
)

func (j *job) saveAttachments() error {
	taken := map[string]bool{}
	for _, file := range j.turn.Attachments {
		name := uniqueName(safeName(file.Name), taken)
		if err := j.Scratch.WriteFile(filepath.Join(tool.AttachmentsDir, name), file.Data, 0o600); err != nil {
			return fmt.Errorf("save an attachment: %w", err)
		}
		j.attached = append(j.attached, name)
	}
	return nil
}

// safeName turns any text into the name of one ordinary file.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if len(name) > 200 {
		name = strings.ToValidUTF8(name[:180]+name[len(name)-20:], "")
	}
	if name = strings.TrimRight(strings.TrimLeft(name, ".- "), ". "); !filepath.IsLocal(name) {
		return "attachment"
	}
	return name
}

func uniqueName(name string, taken map[string]bool) string {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// collectOutbox adds the files that the agent left to send. Any that cannot go is
// named under the answer, since the answer probably speaks of it.
func (j *job) collectOutbox(result *Result) {
	var left []string
	taken := map[string]bool{}
	room, seen := int64(maxFileBytes), 0
	_ = fs.WalkDir(j.Scratch.FS(), tool.OutboxDir, func(name string, entry fs.DirEntry, err error) error {
		if seen++; seen > maxEntries {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil
		}
		data, err := fileutil.ReadRegular(j.Scratch, name, room)
		if errors.Is(err, fileutil.ErrTooLarge) {
			err = fmt.Errorf("an answer carries at most %d MB", maxFileBytes>>20)
		}
		if err == nil && len(result.Files) == maxFiles {
			err = fmt.Errorf("an answer carries at most %d files", maxFiles)
		}
		if err != nil {
			left = append(left, fmt.Sprintf("%s (%v)", safeName(name), err))
			return nil
		}
		room -= int64(len(data))
		name = uniqueName(safeName(name), taken)
		result.Files = append(result.Files, attachment.File{Name: name, MediaType: mediaType(name, data), Data: data})
		return nil
	})
	if len(left) > 0 {
		note := "Not attached: " + textutil.Clip(strings.Join(left, ", "), 1000) + "."
		j.log.Stderr(note)
		if strings.TrimSpace(result.Answer) != "" || len(result.Files) > 0 {
			result.Answer = strings.TrimRight(result.Answer, "\r\n") + "\n\n" + note
		}
	}
}

// What a prompt may carry. Models' APIs take images of up to 5 MB in base64.
const (
	maxImages     = 8
	maxImageBytes = 5 << 20 * 3 / 4
)

// images picks the attachments that a model could look at, by their content.
func images(files []attachment.File) (picked []attachment.File) {
	for _, file := range files {
		file.MediaType = attachment.ImageType(file.Data)
		if file.MediaType != "" && len(file.Data) <= maxImageBytes && len(picked) < maxImages {
			picked = append(picked, file)
		}
	}
	return picked
}

func mediaType(name string, data []byte) string {
	full := cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data))
	bare, _, _ := strings.Cut(full, ";")
	return bare
}
