package mail

import (
	"path/filepath"
	"testing"
	"time"

	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

func TestARetryAfterTheOtherSenderIsDeniedRunsAlone(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`case "$(cat)" in *fail*) exit 1;; *forever*) echo stuck >&2; exec sleep 600;; esac; echo fine`), func(a *config.Agent) { a.Steer = true })
	first := r.Send(letter{Body: "forever"})
	r.working(1)
	r.Send(from(mailtest.Bo, followUp(first, "Now fail.")))
	failed := r.ReplyTo(first)
	must(r.Deny(r.ctx, mailtest.Bo))(t)
	r.scoutRuns(echo)
	r.Send(failed.Answer("/retry"))
	holds(t, r.mailWith(mailtest.Ana, "scout in").Raw, "forever", "!Now fail", "!bo@")
	r.ask(letter{})
}

func TestANoteForARemovedAgentKeepsTheDraft(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[1].Reviewer = mailtest.Bo })
	r.Send(letter{To: "agents+clerk@plane.test", Body: "A refund, please."})
	review := r.mailWith(mailtest.Bo, "send or discard")
	r.edit(func(c *config.Config) { c.Agents = c.Agents[:1] })
	note := from(mailtest.Bo, review.Answer("Make it shorter."))
	note.To = mailtest.Scout
	holds(t, r.ask(note).Plain, "changed nothing", "removed")
	must(r.SendDraft(r.ctx, must(r.Drafts(r.ctx))(t)[0].ID))(t)
	r.mailWith(mailtest.Ana, "A refund, please.")
}

func TestAMailThatCannotBeStoredWaitsAloneAndIsSeen(t *testing.T) {
	r := quick(t)
	must(r.engine.db.Exec(`CREATE TRIGGER poison AFTER INSERT ON requests WHEN new.subject = 'Poison' BEGIN SELECT RAISE(FAIL, 'a fault'); END`))(t)
	bad := r.Send(letter{Subject: "Poison"})
	holds(t, r.ReplyTo(bad).Plain, "could not take in your mail")
	r.restart()
	r.ask(letter{From: mailtest.Bo})
	holds(t, r.problems(), "1 mail cannot be taken in", "a fault")
	if all := must(r.Requests(r.ctx, 9))(t); len(all) != 1 {
		t.Errorf("half of it was stored: %+v", all)
	}

	must(r.engine.db.Exec(`DROP TRIGGER poison`))(t)
	r.mailWith(mailtest.Ana, "Subject: Poison")
	if status := r.settle(3); len(status.Health) > 0 {
		t.Errorf("afterwards: %v", status.Health)
	}
}

func TestAStopThatCameWhileTheEngineWasOffIsReadFirst(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient)
	booked := r.ask(letter{})
	r.bookFor(mailtest.Ana)
	queued := r.Send(letter{Body: "forever"})
	r.working(1)
	r.scoutRuns(sh(`echo ran >>started; echo done`))
	r.stop()

	offline := must(Open(r.ctx, r.options))(t)
	must(offline.Operator.RunSchedule(r.ctx, must(offline.Operator.Schedules(r.ctx))(t)[0].Name))(t)
	offline.Close()
	r.Send(followUp(queued, "/stop"))
	r.Send(booked.Answer("/stop"))
	r.start()
	r.mailWith(mailtest.Ana, "The booking")
	holds(t, r.mailWith(mailtest.Ana, "forever").Plain, "which was waiting")
	r.settle(3)
	if started, _ := filepath.Glob(filepath.Join(r.options.Home.Work(), "*", "started")); len(started) > 0 {
		t.Error("a turn ran before the mailbox was read")
	}
}

func TestTheWaitForTheMailboxHasALimit(t *testing.T) {
	r := quick(t)
	imap, _ := r.viaProxies()
	r.scoutRuns(patient)
	queued := r.Send(letter{Body: "forever"})
	r.working(1)
	r.scoutRuns(echo)
	r.stop()
	imap.SetDown(true)

	r.options.Intervals.CatchUp = time.Hour
	r.start()
	must(r.Ask(r.ctx, control.Prompt{Agent: "scout", Text: "The operator need not wait."}))(t)
	r.says("answered operator")
	if scout := must(r.Status(r.ctx))(t).Agents[0]; scout.Queue != 1 {
		t.Errorf("the mail's turn did not wait: %+v", scout.Status)
	}

	r.options.Intervals.CatchUp = time.Millisecond
	r.restart()
	r.ReplyTo(queued)
}
