package mail

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/mailtest"
)

func TestTheOperatorAnswersInAnAgentsPlace(t *testing.T) {
	t.Parallel()
	for state, agent := range map[history.State]config.Agent{
		history.Working: {Command: sh("echo stuck >&2; sleep 600")},
		history.Failed:  {Command: sh("exit 1")},
		history.Draft:   {Command: sh("echo Unsent."), Review: true},
		history.Queued:  {Pull: true},
		history.Sent:    {Command: sh("echo Wrong.")},
	} {
		t.Run(string(state), func(t *testing.T) {
			r := quick(t)
			agent.Name = "scout"
			r.edit(func(c *config.Config) { c.Agents[0] = agent })
			r.Send(letter{Subject: "Refund", Header: []string{"Cc: " + mailtest.Bo}})
			request := r.reaches("Refund", state)
			must(r.AnswerSender(r.ctx, control.TurnText{Turn: request.Turn, Text: "It is on its way."}))(t)

			answer := r.mailWith(mailtest.Ana, "It is on its way.")
			holds(t, answer.Plain, "Seen by Correo", "The operator wrote this answer")
			r.mailWith(mailtest.Bo, "It is on its way.")
			if now := r.reaches("Refund", history.Sent); now.NeedsOperator {
				t.Errorf("it still needs the operator: %+v", now)
			}
			lines := must(r.Conversation(r.ctx, control.Thread{Agent: "scout", Thread: request.Thread}))(t)
			if last := lines[len(lines)-1]; !last.ByOperator || !slices.Equal(lines[0].Cc, []string{mailtest.Bo}) {
				t.Errorf("it is by the operator: %v, and the request has Cc %v", last.ByOperator, lines[0].Cc)
			}

			r.edit(func(c *config.Config) { c.Agents[0] = config.Agent{Name: "scout", Command: sh("cat")} })
			next := r.ask(answer.Answer("Thanks."))
			holds(t, next.Plain, "answered an earlier request here in your place: It is on its way.")
			holds(t, r.ask(next.Answer("Again.")).Plain, "!in your place")
		})
	}
}

func TestTheOperatorsAnswerIsAlsoForMergedMail(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) {
		c.Agents[0].Command = sh("grep -q Mine && exit 1; echo stuck >&2; sleep 600")
		c.Agents[0].Steer = true
	})
	first := r.Send(letter{Subject: "Refund"})
	r.working(1)
	r.Send(from(mailtest.Bo, followUp(first, "Mine too.")))
	anas := r.reaches("Refund", history.Failed)
	must(r.AnswerSender(r.ctx, control.TurnText{Turn: anas.Turn, Text: "Both are paid."}))(t)
	r.mailWith(mailtest.Ana, "Both are paid.")
	r.mailWith(mailtest.Bo, "Both are paid.")
	r.reaches("Refund", history.Merged)
}

func TestTheOperatorTellsAnAgentSomething(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh("cat"))
	must(r.Pause(r.ctx, "scout"))(t)
	r.Send(letter{Subject: "Deploy", Body: "Ship it."})
	held := r.reaches("Deploy", history.Held)
	must(r.TellAgent(r.ctx, control.TurnText{Turn: held.Turn, Text: "Use staging."}))(t)
	must(r.Resume(r.ctx, "scout"))(t)
	holds(t, r.mailWith(mailtest.Ana, "Ship it.").Plain, "Your operator adds: Use staging.")

	r.reaches("Deploy", history.Sent)
	holds(t, must(r.TellAgent(r.ctx, control.TurnText{Turn: held.Turn, Text: "Between us."}))(t).Text, "nothing is mailed")
	own := r.reaches("Deploy", history.Answered)
	lines := must(r.Conversation(r.ctx, control.Thread{Agent: "scout", Thread: held.Thread}))(t)
	holds(t, lines[len(lines)-1].Text, "Your operator typed this", "Between us.")
	if _, err := r.AnswerSender(r.ctx, control.TurnText{Turn: own.Turn, Text: "Hm."}); err == nil || r.mailsWith("Between us.") > 0 {
		t.Errorf("the operator's own turn led to mail, or could be answered: %v", err)
	}
}

func TestATurnsStepsAreKeptBoundedAndWithoutSecrets(t *testing.T) {
	r := quick(t)
	must(r.SetSecret(r.ctx, control.Secret{Name: "DEPLOY_KEY", Value: "hunter2-hunter2"}))(t)
	r.edit(func(c *config.Config) {
		c.Agents[0].Env = config.Words{"DEPLOY_KEY"}
		c.Agents[0].Command = sh(`seq 300 >&2; echo "$DEPLOY_KEY $CORREO_TOKEN https://ana:pw123@example.com Bearer abcdef123456" >&2
			echo a,b > $CORREO_OUTBOX/out.csv; echo Done.`)
	})
	r.ask(letter{Subject: "Steps"})
	id := r.reaches("Steps", history.Sent).Turn
	r.restart()

	turn := must(r.Turn(r.ctx, id))(t)
	last := turn.Steps[len(turn.Steps)-1]
	if len(turn.Steps) != 200 || turn.Work.Steps < 301 || last.At.IsZero() {
		t.Errorf("%d steps are kept of %d", len(turn.Steps), turn.Work.Steps)
	}
	holds(t, last.Text, "[secret] [secret] https://ana:[secret]@example.com Bearer [secret]")
	holds(t, string(must(r.File(r.ctx, turn.Files[0].FileID))(t).Data), "a,b")
}

func TestAnAbsenceIsSummedUp(t *testing.T) {
	r := quick(t)
	r.ask(letter{Subject: "Before"})
	r.Send(letter{From: "early@example.org"})
	r.dropped(gate.NotListed, 1)
	r.reaches("Before", history.Sent)
	must(r.MarkSeen(r.ctx))(t)

	r.restart()
	r.ask(letter{Subject: "During"})
	r.reaches("During", history.Sent)
	r.Send(letter{From: "late@example.org"})
	r.until("the second drop", func(u control.Update) bool { return u.Status.Today.Dropped == 2 })
	if away := must(r.Absence(r.ctx))(t); away.Answered != 1 || away.Failed != 0 || away.Dropped != 1 {
		t.Errorf("it is summed up as %+v", away)
	}
}

func TestPeopleAndDroppedMailAreFoundAndCoworkersComeFirst(t *testing.T) {
	r := quick(t)
	colleague := "dana" + mailtest.Ana[strings.IndexByte(mailtest.Ana, '@'):]
	r.Send(letter{From: colleague, Subject: "Contract for Acme"})
	r.Send(letter{From: "stranger@example.org", Subject: "Hello"})
	r.dropped(gate.NotListed, 2)
	if first := must(r.DropSenders(r.ctx, gate.NotListed))(t)[0]; first.From != colleague || !first.Coworker {
		t.Errorf("the first is %+v", first)
	}
	holds(t, fmt.Sprint(must(r.SearchMail(r.ctx, "acme CONTR"))(t)), colleague, "!stranger")
	holds(t, fmt.Sprint(must(r.SearchMail(r.ctx, "an"))(t).People), mailtest.Ana)
}

func TestWhatDenyWouldCancelIsCountedFirst(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Review = true })
	r.Send(letter{Subject: "Drafted"})
	r.reaches("Drafted", history.Draft)
	holds(t, must(r.Owed(r.ctx, mailtest.Ana))(t).String()+"|"+must(r.Owed(r.ctx, mailtest.Bo))(t).String()+"|", "1 draft||")
}

func TestACarrierThatFailsItsCheckIsNotSwitchedTo(t *testing.T) {
	r := quick(t)
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	_, err := r.SetCarrier(r.ctx, control.CarrierChoice{Carrier: config.Carrier{Name: "resend", URL: server.URL}, Key: "re_key", IfWorking: true})
	holds(t, fmt.Sprint(err), "refused the connection", "Nothing has changed", "!dial tcp", "!Get ")
	if sending := must(r.Status(r.ctx))(t).Sending; sending.Carrier.Name != "smtp" || len(must(r.Variables(r.ctx))(t)) > 1 {
		t.Errorf("sending is %+v", sending)
	}
	r.ask(letter{})
}

func TestWhatTheOperatorToldOutlastsAFailedTry(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh("exit 1"))
	must(r.Pause(r.ctx, "scout"))(t)
	r.Send(letter{Subject: "Deploy", Body: "Ship it."})
	turn := r.reaches("Deploy", history.Held).Turn
	must(r.TellAgent(r.ctx, control.TurnText{Turn: turn, Text: "Use staging."}))(t)
	must(r.Resume(r.ctx, "scout"))(t)
	r.reaches("Deploy", history.Failed)
	r.scoutRuns(sh("cat"))
	must(r.RetryTurn(r.ctx, turn))(t)
	holds(t, r.mailWith(mailtest.Ana, "Ship it.").Plain, "Your operator adds: Use staging.", "!reviewer")
}

func TestTellingAnAgentAboutADraftNeitherPassesItsWorkNorLosesItsFiles(t *testing.T) {
	s := newShop(t, func(a *config.Agent) { a.Review = true })
	s.Send(letter{Subject: "Price", Body: "$ [ -e tried ] || { echo hunter2 > secret.txt; touch tried; echo a > $CORREO_OUTBOX/out.csv; }"})
	draft := s.reaches("Price", history.Draft)
	must(s.TellAgent(s.ctx, control.TurnText{Turn: draft.Turn, Text: "Why that?"}))(t)
	s.reaches("Price", history.Answered)
	must(s.RedoDraft(s.ctx, control.DraftText{Draft: draft.Draft, Text: "Again."}))(t)
	draft = s.reaches("Price", history.Draft)
	holds(t, fmt.Sprint(must(s.Turn(s.ctx, draft.Turn))(t).Files), "out.csv")

	must(s.TellAgent(s.ctx, control.TurnText{Turn: draft.Turn, Text: "$ rm secret.txt"}))(t)
	s.quiet()
	must(s.RedoDraft(s.ctx, control.DraftText{Draft: draft.Draft, Text: "Again."}))(t)
	must(s.SendDraft(s.ctx, s.reaches("Price", history.Draft).Draft))(t)
	holds(t, s.say(s.mailWith(mailtest.Ana, "Done."), "/push").Plain, "Pushed")
	holds(t, s.pushed().Git("log", "-p"), "!hunter2")
}
