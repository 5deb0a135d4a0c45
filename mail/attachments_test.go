package mail

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"correo/agents/base/loosejson"
	"correo/agents/workspace/gittest"
	"correo/mail/config"
)

// withParts is a letter with a line of text and then some parts, each with its header.
func withParts(parts ...string) letter {
	body := "--b\n\nRead these.\n--b\n" + strings.Join(parts, "\n--b\n") + "\n--b--\n"
	return letter{Header: []string{"Content-Type: multipart/mixed; boundary=b"}, Body: body}
}

func filePart(name, mediaType, encoding, body string) string {
	return fmt.Sprintf("Content-Type: %s\nContent-Disposition: attachment; filename=%s\nContent-Transfer-Encoding: %s\n\n%s", mediaType, name, encoding, body)
}

func base64Part(name, mediaType, data string) string {
	var lines strings.Builder
	for chunk := range slices.Chunk([]byte(data), 57) {
		lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	return filePart(name, mediaType, "base64", lines.String())
}

func papers(t *testing.T) letter {
	lease := must(os.ReadFile("../agents/attachment/convert/testdata/lease.docx"))(t)
	return withParts(
		base64Part("lease.docx", "application/octet-stream", string(lease)),
		base64Part("half.docx", "application/octet-stream", string(lease[:1000])),
		base64Part("sums.csv", "text/csv; charset=windows-1252", "J\xfcrgen;4711\r\n"),
		base64Part("song.mp3", "audio/mpeg", "ID3\x00\xff"),
		base64Part("winmail.dat", "application/ms-tnef", "\x78\x9f\x3e\x22"),
	)
}

func TestAnAgentGetsTheTextOfDocuments(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`grep -o 'text of the attachment [a-z.]*'; ls "$CORREO_ATTACHMENTS" | grep -c txt; cat "$CORREO_FILES"/*.txt`))
	holds(t, r.ask(papers(t)).Plain, "text of the attachment lease.docx", "\n0\n", "ends on 30 June", "Jürgen;4711",
		"`half.docx` is damaged", "could not read winmail.dat", "!song.mp3")
}

func TestAModelGetsTheTextOfDocuments(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		messages := loosejson.Decode[struct{ Messages []struct{ Content string } }](request).Messages
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}}]}`, loosejson.Encode(messages[len(messages)-1].Content))
	}))
	defer echo.Close()
	r := quick(t)
	r.edit(func(c *config.Config) {
		c.Agents[0] = config.Agent{Name: "scout", Model: config.Model{URL: echo.URL, Name: "echo"}}
	})
	holds(t, r.ask(papers(t)).Plain, "ends on 30 June", "Jürgen;4711", "`half.docx` is damaged", "`song.mp3` is neither text nor a document")
}

func TestATextFileGetsItsLineEndsBack(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`cd "$CORREO_ATTACHMENTS"; for f in *; do echo "$f $(tr '\r\n' RN <$f)"; done`))
	answer := r.ask(withParts(
		filePart("a.sh", "application/x-sh", "7bit", "one\ntwo\n"),
		filePart("b.patch", "text/x-patch", "quoted-printable", "o=\nne=0D\ntwo\n"),
		base64Part("c.txt", "text/plain", "one\r\ntwo\n"),
		filePart("d.pdf", "application/pdf", "quoted-printable", "%PDF-\n"),
	))
	holds(t, answer.Plain, "a.sh oneNtwoN", "b.patch oneRNtwoN", "c.txt oneRNtwoN", "d.pdf %PDF-RN")
}

func TestAPatchInTheBodyApplies(t *testing.T) {
	repo := gittest.New(t, t.TempDir(), map[string]string{"NOTES.md": "Careful.\n\n> It deletes the cache.\n\f\n\n"})
	r := quick(t)
	r.scoutRuns(sh(`grep -c '^ > It deletes'; git -c user.name=scout -c user.email=scout@example.com am -q "$CORREO_ATTACHMENTS/whole-mail.eml" && head -1 NOTES.md`),
		func(a *config.Agent) { a.Dir, a.Workspace = repo.Dir, config.WorkspaceClone })
	patch := "Reword it.\n---\ndiff --git a/NOTES.md b/NOTES.md\n--- a/NOTES.md\n+++ b/NOTES.md\n@@ -1,5 +1,5 @@\n" +
		"-Careful.\n+Take care.\n \n > It deletes the cache.\n \f\n \n-- \n2.43.0\n"
	answer := r.ask(letter{Subject: "[PATCH v2] Reword", Header: []string{"In-Reply-To: <v1@example.com>"}, Body: patch})
	holds(t, answer.Plain, "1\nTake care.")
}
