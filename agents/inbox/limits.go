package inbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode"

	"correo/agents/attachment"
	"correo/agents/refusal"
	"correo/agents/store"
)

// MaxHops is how many requests between agents may follow from one another.
const MaxHops = 6

// MaxFiles and MaxFileBytes bound the attachments of one message from an instance.
const (
	MaxFiles     = 3
	MaxFileBytes = 10 << 20
)

// These bind what instances send, and never admitted mail.
const (
	maxSubject     = 180
	maxText        = 32768
	maxNote        = 2000
	maxKey         = 120
	maxFileName    = 255
	maxBroadcast   = 50
	maxAsked       = 10 // requests that stem from one request
	maxReplies     = 12 // to one request, before the one that closes it
	maxUnread      = 1000
	maxUnreadFrom  = 250
	maxUnreadBytes = 200 << 20
)

func checkStatus(s Status) error {
	if !slices.Contains([]Status{Queued, InProgress, Blocked, Completed, Cancelled}, s) {
		return refusal.Invalid.Errorf("status %.40q is none of queued, in_progress, blocked, completed and cancelled", s)
	}
	return nil
}

func checkFingerprint(f string) error {
	if len(f) != 2*sha256.Size || strings.Trim(f, "0123456789abcdef") != "" {
		return refusal.Invalid.Errorf("request_fingerprint must be the request's own 64 lower-case hex digits")
	}
	return nil
}

func checkContent(text, key string, files []attachment.File) error {
	if len(files) > MaxFiles {
		return refusal.Invalid.Errorf("a message has %d attachments, and %d is the most", len(files), MaxFiles)
	}
	if size(files) > MaxFileBytes {
		return refusal.TooLarge.Errorf("the attachments are larger than %d MiB in all", MaxFileBytes>>20)
	}
	for _, f := range files {
		if err := checkFile(f); err != nil {
			return err
		}
	}
	if len(files) == 0 {
		if err := refusal.Blank("text", text); err != nil {
			return err
		}
	}
	return cmp.Or(refusal.Longer("text", text, maxText), refusal.Longer("idempotency_key", key, maxKey))
}

func size(files []attachment.File) (n int) {
	for _, f := range files {
		n += len(f.Data)
	}
	return n
}

func checkFile(f attachment.File) error {
	err := cmp.Or(
		refusal.Blank("filename", f.Name),
		refusal.Longer("filename", f.Name, maxFileName),
		refusal.Longer("media_type", f.MediaType, maxFileName),
	)
	if err != nil {
		return err
	}
	if strings.ContainsAny(f.Name, `/\`) || strings.ContainsFunc(f.Name, unicode.IsControl) || strings.Trim(f.Name, ". ") == "" {
		return refusal.Invalid.Errorf("filename %q must be a plain name, without a folder", f.Name)
	}
	mediaType, _, err := mime.ParseMediaType(cmp.Or(f.MediaType, "application/octet-stream"))
	if err != nil || !strings.Contains(mediaType, "/") || strings.ContainsFunc(f.MediaType, unicode.IsControl) {
		return refusal.Invalid.Errorf("media_type %q is not of the form text/plain", f.MediaType)
	}
	if executable(f, mediaType) {
		return refusal.Unsupported.Errorf("%s is an executable, which cannot be attached", f.Name)
	}
	return nil
}

func executable(f attachment.File, mediaType string) bool {
	extensions := []string{".exe", ".dll", ".com", ".scr", ".msi", ".bat", ".cmd", ".ps1", ".vbs", ".jar", ".apk", ".app", ".so", ".dylib"}
	types := []string{"x-msdownload", "x-msdos-program", "x-dosexec", "x-executable", "x-elf", "x-mach-binary", "vnd.microsoft.portable-executable"}
	magic := []string{"\x7fELF", "MZ\x90\x00", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
	return slices.Contains(extensions, strings.ToLower(path.Ext(strings.TrimRight(f.Name, ". ")))) ||
		slices.Contains(types, strings.TrimPrefix(mediaType, "application/")) ||
		slices.ContainsFunc(magic, func(m string) bool { return bytes.HasPrefix(f.Data, []byte(m)) })
}

// checkRoom bounds an inbox. Each type is counted apart, so that unread notes
// never keep a request out.
func checkRoom(tx *store.Tx, m Message, files []attachment.File) error {
	var unread, fromSender, stored int
	err := tx.QueryRow(`SELECT count(*), count(*) FILTER (WHERE from_id = ?),
			coalesce(sum((SELECT sum(length(data)) FROM attachments WHERE message_id = id)), 0)
		FROM messages WHERE to_id = ? AND acknowledged_at = 0 AND from_kind = 'instance' AND type = ?`,
		m.From.ID, m.To.ID, m.Type).Scan(&unread, &fromSender, &stored)
	if err == nil && (unread >= maxUnread || fromSender >= maxUnreadFrom || stored+size(files) > maxUnreadBytes) {
		return refusal.Busy.Errorf("that inbox is full, with %d unread messages; try again when it has read some", unread)
	}
	return err
}

// once runs send, unless the sender has used this key before: then it returns
// what that call sent.
func once[T Letter | BoundReply](in *Inbox, tx *store.Tx, sender, key string, content T, send func() (Message, error)) (Message, error) {
	if key == "" {
		return send()
	}
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(content); err != nil {
		return Message{}, err
	}
	digest := hex.EncodeToString(sum.Sum(nil))
	var earlier string
	var id int64
	switch err := tx.QueryRow(`SELECT digest, message_id FROM idempotency WHERE sender = ? AND key = ?`, sender, key).Scan(&earlier, &id); {
	case errors.Is(err, sql.ErrNoRows):
		m, err := send()
		if err == nil {
			_, err = tx.Exec(`INSERT INTO idempotency VALUES (?, ?, ?, ?, ?)`, sender, key, digest, m.ID, store.At(in.messages.now()))
		}
		return m, err
	case err != nil:
		return Message{}, err
	case earlier != digest:
		return Message{}, refusal.Conflict.Errorf("this idempotency_key was used for a different message; use a new one")
	}
	m, err := Load(store.InTx, tx, id)
	if refusal.KindOf(err) == refusal.NotFound {
		return m, refusal.Gone.Errorf("the message sent with this idempotency_key has since been deleted")
	}
	m.Replayed = true
	return m, err
}

// Attached is the files of a message that may be sent under an idempotency key.
type Attached []attachment.File

// MarshalJSON keeps the field names that the stored digests were made with.
func (a Attached) MarshalJSON() ([]byte, error) {
	type digested struct {
		Name, MediaType string
		Data            []byte
	}
	var files []digested
	for _, f := range a {
		files = append(files, digested(f))
	}
	return json.Marshal(files)
}
