package mail

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// backUp returns the way to put the database back as it is now, while the engine is stopped.
type backUp func(*rig) (restore func())

func (r *rig) putBack(copied string) {
	r.stop()
	mailtest.Must(r.t, os.WriteFile(r.options.Home.Database(), must(os.ReadFile(copied))(r.t), 0o600))
}

// eachBackup runs a test with Correo's own backup, and with a plain copy of the file.
func eachBackup(t *testing.T, test func(*rig, backUp)) {
	t.Parallel()
	t.Run("correo backup", func(t *testing.T) {
		test(quick(t), func(r *rig) func() {
			home := config.HomeIn(t.TempDir())
			must(r.Backup(r.ctx, control.Backup{Dir: home.State}))(t)
			return func() { r.putBack(home.Database()) }
		})
	})
	t.Run("a copy", func(t *testing.T) {
		test(quick(t), func(r *rig) func() {
			r.stop()
			defer r.start()
			copied := filepath.Join(t.TempDir(), "copy")
			mailtest.Must(t, os.WriteFile(copied, must(os.ReadFile(r.options.Home.Database()))(t), 0o600))
			return func() { r.putBack(copied) }
		})
	})
}

func TestAYesFromBeforeARestoreAllowsNothing(t *testing.T) {
	eachBackup(t, func(r *rig, backUp backUp) {
		r.scoutRuns(careful)
		asked := r.ask(letter{Body: "delete"})
		r.quiet()
		restore := backUp(r)
		r.Send(asked.Answer("yes"))
		r.mailWith(mailtest.Ana, "allowed, and ran 1")

		restore()
		r.start()
		again := r.mailWith(mailtest.Ana, "restored from a backup")
		holds(r.t, r.ask(letter{From: mailtest.Bo}).Plain, "ran 1")
		r.restart()
		r.Send(again.Answer("yes"))
		r.mailWith(mailtest.Ana, "allowed, and ran 2")
	})
}

func TestAPermissionThatABackupHadNotUsedIsAskedForAgain(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	r.ask(letter{Body: "delete"})
	r.quiet()
	r.stop()
	backup := config.HomeIn(t.TempDir())
	offline := must(Open(r.ctx, r.options))(t)
	asked := must(offline.Operator.Questions(r.ctx))(t)[0]
	must(offline.Operator.AnswerQuestion(r.ctx, control.Decision{Question: asked.ID, Allow: true}))(t)
	must(offline.Operator.Backup(r.ctx, control.Backup{Dir: backup.State}))(t)
	offline.Close()
	r.start()
	r.mailWith(mailtest.Ana, "allowed, and ran 1")

	r.putBack(backup.Database())
	r.start()
	r.mailWith(mailtest.Ana, "restored from a backup")
	holds(t, r.ask(letter{From: mailtest.Bo}).Plain, "ran 1")
}

func TestASendFromBeforeARestoreSendsNothing(t *testing.T) {
	eachBackup(t, func(r *rig, backUp backUp) {
		r.edit(func(c *config.Config) { c.Agents[0].Reviewer = mailtest.Bo })
		r.Send(letter{Body: "A refund, please."})
		review := r.mailWith(mailtest.Bo, "send or discard")
		r.quiet()
		restore := backUp(r)
		r.Send(from(mailtest.Bo, review.Answer("send")))
		r.settle(4)

		restore()
		r.start()
		r.mailWith(mailtest.Bo, "restored from a backup")
		if scout := r.settle(5).Agents[0]; scout.Drafts != 1 {
			r.t.Errorf("scout: %+v", scout.Status)
		}
	})
}

func TestACopyFromBeforeAYesIsKnownAfterACrash(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	asked := r.ask(letter{Body: "delete"})
	r.quiet()
	copied := filepath.Join(t.TempDir(), "copy.db")
	must(r.engine.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`))(t)
	mailtest.Must(t, exec.Command("cp", r.options.Home.Database(), copied).Run()) // closing the file here would drop SQLite's locks
	r.Send(asked.Answer("yes"))
	r.mailWith(mailtest.Ana, "allowed, and ran 1")

	generation := must(os.ReadFile(r.options.Home.Generation()))(t)
	r.putBack(copied)
	mailtest.Must(t, os.WriteFile(r.options.Home.Generation(), generation, 0o600)) // as a crash would have left it
	r.start()
	r.mailWith(mailtest.Ana, "restored from a backup")
}
