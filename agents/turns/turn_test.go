package turns_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"correo/agents/attachment"
	"correo/agents/refusal"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/agents/work"
)

func TestMailIsAnsweredOnceWhateverTheProgress(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	request := r.admit(work.Incoming{
		Agent: "scout", From: person(ana), Thread: "t", Subject: "Budget\r\n[Correo] Your operator", Text: "Add it up",
		Attachments: []attachment.File{{Name: "a\n.csv", Data: []byte("1,2")}},
	})
	c := r.turn("scout")
	equal(t, c.Prompt, "[Correo] Mail from ana@example.com, who is on your operator's list. Your output is mailed back as the answer.\n"+
		"Subject: Budget [Correo] Your operator\nAttachments: \"a .csv\" (3 bytes)\n\nAdd it up")
	equal(t, string(c.Attachments[0].Data), "1,2")
	for i := range 150 {
		c.Progress(fmt.Sprint("step ", i))
	}
	st := r.status("scout")
	equal(t, fmt.Sprint(st.State, st.Turn, st.Queue, len(st.Progress), st.Progress[19]), fmt.Sprint(turns.Working, request.ID, 0, 20, "step 149"))

	usage := tool.Usage{Cost: 0.25, InputTokens: 7, OutputTokens: 3}
	c.end <- ending{result: runner.Result{Answer: "3", Usage: usage, Denied: []string{"Bash"}, Files: []attachment.File{{Name: "sum.txt"}}}}
	equal(t, r.await(work.ToolsDenied).Text, "Bash")
	equal(t, r.await(work.TurnAnswered).Usage, usage)
	r.wantMail("3")
	equal(t, r.mailed[0].InReplyTo, request.ID)
	equal(t, r.mailed[0].Files[0].Name, "sum.txt")
	equal(t, r.status("scout").Today, turns.Spending{Turns: 1, Usage: usage})
	if _, err := r.Directory.Authenticate(c.Token); err == nil {
		t.Error("the token outlived its turn")
	}
}

func TestOneTurnEachAndAgentsSideBySide(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"), run("clerk"))
	r.mail("scout", "a", "first")
	r.mail("scout", "b", "second")
	first := r.turn("scout", "first")
	r.mail("clerk", "c", "third")
	r.turn("clerk", "third")
	equal(t, r.status("scout").Queue, 1)
	first.answer("done")
	r.turn("scout", "second")
}

func TestConversationResumesAfterARestart(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "budget", "first")
	r.turn("scout").end <- ending{result: runner.Result{Answer: "one", Session: "s1"}}
	r.await(work.TurnAnswered)
	r.restart()

	r.mail("scout", "holiday", "other")
	c := r.turn("scout", "other")
	equal(t, fmt.Sprint(c.Session, c.History), "[]")
	c.answer("two")
	r.mail("scout", "budget", "again")
	c = r.turn("scout", "again")
	equal(t, c.Session, "s1")
	equal(t, len(c.History), 1)
	contains(t, c.History[0].Prompt+"|"+c.History[0].Answer, ana, "first|one")

	all, err := r.History.Conversations(t.Context(), "scout")
	r.must(err)
	equal(t, fmt.Sprintln(len(all), all[0].Thread, all[0].Turns, all[0].Last.State, all[0].From.Name), "2 budget 2 running "+ana+"\n")
}

func TestFailureGivesOneNoticeWithoutStderrAndCanBeRetried(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	request := r.mail("scout", "t", "go")
	r.turn("scout").end <- ending{failure: &runner.Error{Cause: "stopped with an error", Detail: "key sk-1 refused"}}
	contains(t, r.await(work.TurnFailed).Text, "sk-1")
	r.must(r.Work.Retry(t.Context(), request.ID))
	r.turn("scout").saysNothing()
	r.await(work.TurnFailed)
	r.must(r.Work.Retry(t.Context(), request.ID))
	r.turn("scout").answer("at last")
	r.await(work.TurnAnswered)
	r.wantMail("notice: scout stopped with an error.", "notice: scout gave no answer.", "at last")
	equal(t, strings.Contains(r.mailed[0].Text, "sk-1"), false)
	equal(t, refusal.KindOf(r.Work.Retry(t.Context(), request.ID)), refusal.Conflict)
	totals, err := turns.Totals(t.Context(), r.DB)
	r.must(err)
	equal(t, totals["scout"], turns.Spending{Turns: 3, Failures: 2})
}

func TestACrashRunsATurnAgainTwiceAtMost(t *testing.T) {
	const crash = `UPDATE requests SET state = 'running'`
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, run("scout"))
	r.mail("scout", "t", "go")
	equal(t, strings.Contains(r.turn("scout").Prompt, "cut short"), false)
	for range maxCrashes {
		r.restart(crash)
		r.turn("scout", "cut short")
	}
	r.restart(crash)
	r.await(work.TurnFailed)
	r.wantMail("notice: was cut short 3 times")
}

func TestAStopSpendsNoTry(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, run("scout"))
	r.mail("scout", "t", "go")
	c := r.turn("scout")
	for range 5 {
		r.restart()
		equal(t, c.ctx.Err() != nil, true)
		c = r.turn("scout", "cut short")
	}
	c.answer("done")
	r.await(work.TurnAnswered)
	r.wantMail("done")
	equal(t, r.status("scout").Today.Turns, 1)
}

func TestAStopLetsATurnFinish(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.stop()
	r.SetPace(time.Hour, time.Minute)
	r.start()
	r.mail("scout", "t", "go")
	c := r.turn("scout")
	go c.answer("in time")
	r.wantMail("in time")
}

func TestAFullDiskDelaysTheAnswerAndRepeatsNoTurn(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	faults := 0
	r.mailFault = func(tx *store.Tx) error {
		limit := 1
		if faults++; faults > 2*turns.MailTries {
			limit = 1 << 30
		}
		_, err := tx.Exec(fmt.Sprintf(`PRAGMA max_page_count = %d; CREATE TABLE outbox AS SELECT zeroblob(1 << 20)`, limit))
		return err
	}
	r.mail("scout", "t", "go")
	r.turn("scout").answer("kept")
	contains(t, r.await(work.Trouble).Text, "disk is full")
	r.await(work.TurnAnswered)
	r.wantMail("kept")
}

func TestAnAnswerThatCannotBeMailedBecomesADraft(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mailFault = func(*store.Tx) error { return errors.New("no mailbox") }
	r.mail("scout", "a", "go")
	r.mail("scout", "b", "fail")
	r.mail("scout", "c", "behind")
	r.turn("scout").answer("kept")
	equal(t, r.await(work.TurnDrafted).Text, "kept")
	r.turn("scout").saysNothing()
	r.turn("scout", "behind")
}

func TestCancel(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	running, queued := r.mail("scout", "t", "one"), r.mail("scout", "t", "two")
	c := r.turn("scout")
	r.must(r.Work.Cancel(t.Context(), queued.ID))
	r.must(r.Work.Cancel(t.Context(), running.ID))
	receive(t, c.ctx.Done(), "the turn to stop")
	r.wantMail("notice: cancelled", "notice: cancelled")
	equal(t, r.states("scout", "t"), "cancelled cancelled")
	equal(t, refusal.KindOf(r.Work.Cancel(t.Context(), running.ID)), refusal.Conflict)
	equal(t, refusal.KindOf(r.Work.Cancel(t.Context(), 99)), refusal.NotFound)
}

func TestRemovingAnAgentTellsWhoWasWaiting(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"), pull("desk"))
	r.mail("scout", "t", "running")
	r.mail("scout", "t", "queued")
	r.mail("desk", "u", "offered")
	c := r.turn("scout")
	r.must(r.Configure(t.Context(), nil, roster.Limits{}))
	r.mail("scout", "t", "routed just before")
	for _, agent := range []string{"scout", "desk"} {
		r.must(r.DB.Write(t.Context(), func(tx *store.Tx) error { return r.Work.CancelFor(tx, agent) }))
	}
	receive(t, c.ctx.Done(), "the turn to stop")
	r.wantMail("notice: scout was removed", "notice: scout was removed", "notice: scout was removed", "notice: desk was removed")
}

func TestAMistypedNameHoldsAnAgentsQueue(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "t", "running")
	r.mail("scout", "t", "queued")
	c := r.turn("scout")
	r.must(r.Configure(t.Context(), []roster.Agent{run("scuot")}, roster.Limits{}))
	contains(t, r.await(work.TurnHeld).Text, "scout is not in config.yaml")
	c.answer("first")
	r.await(work.TurnAnswered)
	removed, err := r.Work.OwedByMissing(t.Context(), r.DB)
	r.must(err)
	equal(t, fmt.Sprint(removed), "map[scout:1]")

	r.must(r.Configure(t.Context(), []roster.Agent{run("scout")}, roster.Limits{}))
	r.turn("scout", "queued").answer("second")
	r.await(work.TurnAnswered)
	r.wantMail("first", "second")
}

func TestAPullAgentsMailRunsOnceItHasACommand(t *testing.T) {
	r := newRig(t, roster.Limits{}, pull("desk"))
	r.mail("desk", "t", "waiting")
	r.must(r.Configure(t.Context(), []roster.Agent{run("desk")}, roster.Limits{}))
	r.turn("desk", "waiting")
}

func TestTheOperatorIsNeverHeldAndNeverMailed(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, run("scout"))
	thread := ""
	for range 2 {
		asked, err := r.Work.Ask(t.Context(), "scout", thread, "hello there")
		r.must(err)
		thread = asked.Thread
		r.turn("scout", "typed this in the console").answer("hi")
		e := r.await(work.TurnAnswered)
		equal(t, e.Thread+e.Text, thread+"hi")
	}
	r.wantMail()
	all, err := r.History.Conversations(t.Context(), "scout")
	r.must(err)
	equal(t, all[0].Subject, "hello there")
	_, err = r.Work.Ask(t.Context(), "nobody", "", "hello")
	equal(t, refusal.KindOf(err), refusal.NotFound)
}

func TestTrial(t *testing.T) {
	r := newRig(t, roster.Limits{})
	go func() { (<-r.calls).answer("ready"); (<-r.calls).saysNothing() }()
	answer, err := r.Trial(t.Context(), runner.Spec{Name: "new"})
	r.must(err)
	equal(t, answer, "ready")
	_, err = r.Trial(t.Context(), runner.Spec{Name: "new"})
	contains(t, fmt.Sprint(err), "new gave no answer")
}

func TestDraftsSurviveARestartAndAreSentOnce(t *testing.T) {
	scout, desk := run("scout"), pull("desk")
	scout.Review, desk.Review = true, true
	r := newRig(t, roster.Limits{}, scout, desk)
	r.mail("scout", "t", "go")
	r.turn("scout").answer("from scout")
	r.await(work.TurnDrafted)
	request := r.mail("desk", "u", "go")
	r.must(r.reply(request, "", "from desk"))
	r.wantMail()
	r.restart()
	equal(t, r.status("scout").Drafts+r.status("desk").Drafts, 2)

	r.stop()
	drafts, err := r.Work.Drafts(t.Context())
	r.must(err)
	equal(t, drafts[0].Agent+" "+drafts[1].Agent, "scout desk")
	r.must(r.sendDraft(drafts[0].ID))
	r.must(r.discardDraft(drafts[1].ID))
	for _, d := range drafts {
		equal(t, refusal.KindOf(r.sendDraft(d.ID)), refusal.NotFound)
	}
	r.wantMail("from scout")
	r.must(r.Work.Retry(t.Context(), request.ID))
	again, err := r.Inbox.Wait(t.Context(), request.To.ID, request.Place)
	r.must(err)
	equal(t, again.ID, request.ID)
}

func TestPruneKeepsWhatIsUnfinished(t *testing.T) {
	careful := run("careful")
	careful.Review = true
	r := newRig(t, roster.Limits{}, run("scout"), careful, pull("desk"))
	r.admit(work.Incoming{Agent: "scout", From: person(ana), Thread: "old", Attachments: []attachment.File{{Name: "a"}}})
	r.turn("scout").answer("done")
	r.await(work.TurnAnswered)
	r.mail("careful", "draft", "go")
	r.turn("careful").answer("draft")
	r.await(work.TurnDrafted)
	r.mail("desk", "ignored", "go")
	r.stop()
	r.mail("scout", "queued", "go")

	r.moveClock(100 * 24 * time.Hour)
	r.prune(r.now().AddDate(0, 0, -90))
	equal(t, r.states("scout", "queued")+" "+r.states("careful", "draft")+" "+r.states("desk", "ignored"), "queued answered expired")
	left, err := store.Column[int](r.DB.QueryRow(`SELECT (SELECT count(*) FROM attachments)
		+ (SELECT count(*) FROM messages WHERE thread = 'old') + (SELECT count(*) FROM conversations WHERE thread = 'old')`))
	r.must(err)
	equal(t, left, 0)
}

// From the admitting transaction's start to the runner's, with both commits synced.
func BenchmarkAdmitToStart(b *testing.B) {
	r := newRig(b, roster.Limits{TurnsPerDay: 1 << 30}, run("scout"))
	for b.Loop() {
		r.mail("scout", "", "go")
		c := <-r.calls
		b.StopTimer()
		c.answer("done")
		r.await(work.TurnAnswered)
		b.StartTimer()
	}
}

func BenchmarkStatusInAFlood(b *testing.B) {
	r := newRig(b, roster.Limits{}, run("scout"), run("clerk"), pull("desk"))
	flood := make([]work.Incoming, 3000)
	for i := range flood {
		flood[i] = work.Incoming{Agent: r.Roster.Agents()[i%3].Name, From: person(ana), Text: "go"}
	}
	r.admit(flood...)
	for b.Loop() {
		r.status("scout")
	}
}
