package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"correo/agents/history"
	"correo/mail/mailtest"
)

func TestTurnCommandsShowSaveAndStepIn(t *testing.T) {
	d := newDesk(t, "--", "sh", "-c", `echo reading >&2; echo a,b > "$CORREO_OUTBOX/out.csv"; echo Done.`)
	d.run("pause", "scout")
	holds(t, d.ReplyTo(d.Send(mailtest.Letter{Subject: "Table"})).Plain, "has paused scout")
	holds(t, d.run("status"), "paused")
	id := fmt.Sprint(decode[struct{ Requests []history.Request }](d.operator, "requests", "--pending").Requests[0].Turn)
	holds(t, d.run("turn", "tell", id, "Be", "brief."), "with the request")
	holds(t, d.run("resume"), "1 request")
	d.awaitAnswer(mailtest.Ana, "Done.")

	holds(t, d.run("turn", "show", id), "reading", "out.csv", "the answer")
	holds(t, d.run("turn", "show", id, "--json"), `"text": "reading"`, `"at":`, `"name": "out.csv"`, `"size": 4`)
	dir := filepath.Join(t.TempDir(), "saved")
	holds(t, d.run("turn", "save", id, dir)+d.run("turn", "save", id, dir), "out.csv", "out-2.csv")
	saved, err := os.ReadFile(filepath.Join(dir, "out-2.csv"))
	mailtest.Must(t, err)
	holds(t, string(saved), "a,b\n")

	d.run("turn", "answer", id, "Sorry,", "ignore", "that.")
	holds(t, d.awaitAnswer(mailtest.Ana, "Sorry, ignore that.").Plain, "The operator wrote this answer")
}
