package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// layOutFiles makes the conversation's folders ready for a turn. An earlier one may have left anything in their place.
func (j *job) layOutFiles() error {
	mail := j.folder.Mail
	fileutil.RemoveAll(j.MailPath(tool.AttachmentsDir))
	for _, name := range []string{tool.AttachmentsDir, tool.FilesDir, tool.OutboxDir} {
		if info, err := mail.Lstat(name); err == nil && !info.IsDir() {
			fileutil.RemoveAll(j.MailPath(name))
		}
		if err := mail.MkdirAll(name, 0o700); err != nil {
			return err
		}
	}
	if err := j.takeOutbox(); err != nil {
		return err
	}
	earlier, err := fs.ReadDir(mail.FS(), tool.FilesDir)
	if err != nil {
		return err
	}
	j.earlier = len(earlier) > 0
	return j.saveAttachments()
}

func namesOf(entries []fs.DirEntry) map[string]bool {
	names := map[string]bool{}
	for _, entry := range entries {
		names[strings.ToLower(entry.Name())] = true
	}
	return names
}

// takeOutbox leaves in the outbox just what earlier tries at this answer have put there. Whatever other turns
// have left, sent or not, moves to the conversation's files. So the files of an answer that never left go with its next try.
func (j *job) takeOutbox() error {
	outbox, err := j.folder.Outbox()
	if err != nil {
		return err
	}
	own := append([]int64{j.turn.ID}, j.turn.TakesOver...)
	if outbox.Turn == 0 || !slices.Contains(own, outbox.Turn) {
		moved, err := j.moveFiles(tool.OutboxDir, tool.FilesDir, func(string) bool { return true })
		if err != nil {
			return err
		}
		if len(moved) > 0 && outbox.Turn != 0 {
			outbox.Moved[outbox.Turn] = moved
		}
	}
	for _, turn := range own {
		wasOurs := func(name string) bool { return slices.Contains(outbox.Moved[turn], name) }
		if _, err := j.moveFiles(tool.FilesDir, tool.OutboxDir, wasOurs); err != nil {
			return err
		}
		delete(outbox.Moved, turn)
	}
	if outbox.Turn == j.turn.ID {
		return nil
	}
	outbox.Turn = j.turn.ID
	return j.folder.SetOutbox(outbox)
}

// moveFiles moves those that match between two of the conversation's folders, and returns their new names.
func (j *job) moveFiles(from, to string, match func(name string) bool) (moved []string, err error) {
	mail := j.folder.Mail
	sources, err := fs.ReadDir(mail.FS(), from)
	if err != nil {
		return nil, err
	}
	present, err := fs.ReadDir(mail.FS(), to)
	if err != nil {
		return nil, err
	}
	taken := namesOf(present)
	for _, source := range sources {
		if !match(source.Name()) {
			continue
		}
		name := attachment.UniqueName(source.Name(), taken)
		if err := mail.Rename(filepath.Join(from, source.Name()), filepath.Join(to, name)); err != nil {
			return moved, err
		}
		moved = append(moved, name)
	}
	return moved, nil
}

// saveAttachments saves each of them twice: for this request, and beside the files that are kept.
func (j *job) saveAttachments() error {
	taken := map[string]bool{}
	for _, file := range j.turn.Attachments {
		name := attachment.UniqueName(attachment.SafeName(file.Name), taken)
		if err := j.folder.Mail.WriteFile(filepath.Join(tool.AttachmentsDir, name), file.Data, 0o600); err != nil {
			return err
		}
		j.attached = append(j.attached, name)
		if _, err := j.keep(name, file.Data); err != nil {
			return err
		}
	}
	return nil
}

// keep adds a file to the conversation's, and returns its name there. One that is there already, as after an earlier try, is not added again.
func (j *job) keep(name string, data []byte) (string, error) {
	entries, err := fs.ReadDir(j.folder.Mail.FS(), tool.FilesDir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, path.Ext(name))) { // it may have been numbered
			continue
		}
		kept, err := fileutil.ReadRegular(j.folder.Mail, filepath.Join(tool.FilesDir, entry.Name()), int64(len(data)))
		if err == nil && bytes.Equal(kept, data) {
			return entry.Name(), nil
		}
	}
	name = attachment.UniqueName(name, namesOf(entries))
	return name, j.folder.Mail.WriteFile(filepath.Join(tool.FilesDir, name), data, 0o600)
}

// collectOutbox adds the files that the agent left to send. Any that cannot go is
// named under the answer, since the answer probably speaks of it.
func (j *job) collectOutbox(result *Result) {
	var left []string
	taken := map[string]bool{}
	room, seen := int64(maxFileBytes), 0
	if result.Change != nil {
		room -= int64(len(result.Change.Patch))
	}
	_ = fs.WalkDir(j.folder.Mail.FS(), tool.OutboxDir, func(name string, entry fs.DirEntry, err error) error {
		if seen++; seen > maxEntries {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil
		}
		data, err := fileutil.ReadRegular(j.folder.Mail, name, room)
		if errors.Is(err, fileutil.ErrTooLarge) {
			err = fmt.Errorf("an answer carries at most %d MB", maxFileBytes>>20)
		}
		if err == nil && len(result.Files) == maxFiles {
			err = fmt.Errorf("an answer carries at most %d files", maxFiles)
		}
		if err != nil {
			left = append(left, fmt.Sprintf("%s (%v)", attachment.SafeName(name), err))
			return nil
		}
		room -= int64(len(data))
		name = attachment.UniqueName(attachment.SafeName(name), taken)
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

func mediaType(name string, data []byte) string {
	full := cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data))
	bare, _, _ := strings.Cut(full, ";")
	return bare
}
