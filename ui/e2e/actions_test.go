package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/agents/question"
	"correo/agents/schedule"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/mailtest"
)

// desk is an operator whose engine is running, with Ana and Bo on the list.
type desk struct {
	operator
	*mailtest.Server
}

// newDesk gives the engine one agent, scout, which is added with these arguments.
func newDesk(t *testing.T, scout ...string) desk {
	t.Parallel()
	d := desk{newOperator(t), mailtest.Loopback(t)}
	d.connect(d.Server)
	d.run("allow", mailtest.Ana, mailtest.Bo)
	d.run(append([]string{"agent", "add", "scout"}, scout...)...)
	d.serve()
	d.run("status", "--wait")
	return d
}

// awaitAnswer waits for a mail to a person that holds the text.
func (d desk) awaitAnswer(to, text string) mailtest.Reply {
	d.t.Helper()
	return d.Replies.Await(d.t, text+" for "+to, func(r mailtest.Reply) bool {
		return r.Recipient == to && strings.Contains(r.Plain, text)
	})
}

// latest is the newest request.
func (d desk) latest() history.Request {
	d.t.Helper()
	return decode[struct{ Requests []history.Request }](d.operator, "requests").Requests[0]
}

func (d desk) questions() []question.Question {
	d.t.Helper()
	return decode[struct{ Questions []question.Question }](d.operator, "question").Questions
}

func (d desk) schedules() []schedule.Schedule {
	d.t.Helper()
	return decode[struct{ Schedules []schedule.Schedule }](d.operator, "schedule", "ls").Schedules
}

// drop sends a letter that is dropped, and returns its number among the drops.
func (d desk) drop(letter mailtest.Letter) string {
	d.t.Helper()
	d.Send(letter)
	// Mail is read in order, so the answer to a later one shows that it has been judged.
	d.ReplyTo(d.Send(mailtest.Letter{From: mailtest.Bo}))
	return number(decode[[]feed.Dropped](d.operator, "drops")[0].ID)
}

// draft has Ana write to a reviewed agent, and returns the number of its draft.
func (d desk) draft() string {
	d.t.Helper()
	d.Send(mailtest.Letter{Subject: "Offer", Body: "What does it cost?"})
	d.awaitAnswer(mailtest.Bo, "Ten pounds")
	return number(d.latest().Draft)
}

// question has Ana write to an agent that asks first, and returns the number of its question.
func (d desk) question() string {
	d.t.Helper()
	holds(d.t, d.ReplyTo(d.Send(mailtest.Letter{Body: "Tidy up."})).Plain, "rm old.log")
	return number(d.questions()[0].ID)
}

// failure has Ana write to an agent whose first turn fails.
func (d desk) failure() history.Request {
	d.t.Helper()
	d.ReplyTo(d.Send(mailtest.Letter{Body: "Count the files."}))
	failed := d.latest()
	if failed.State != history.Failed {
		d.t.Fatalf("the request is %s", failed.State)
	}
	return failed
}

func number(id int64) string { return strconv.FormatInt(id, 10) }

// The agents that these tests add as scout.
var (
	echoes    = []string{"--", "cat"}
	reviewed  = []string{"--reviewer", mailtest.Bo, "--", "sh", "-c", `grep -q euros && echo "Twelve euros." || echo "Ten pounds."`}
	asksFirst = []string{"--", "sh", "-c", `[ -n "$CORREO_DECISION" ] || echo "rm old.log" > "$CORREO_ASK"; echo "$CORREO_DECISION"; cat`}
	failsOnce = []string{"--", "sh", "-c", `[ -e tried ] || { : > tried; exit 1; }; echo "Seven files."`}
)

func TestDraftEditChangesWhatIsSent(t *testing.T) {
	d := newDesk(t, reviewed...)
	id := d.draft()
	edit := d.command("draft", "edit", id, "--stdin")
	edit.Stdin = strings.NewReader("Nine pounds.\r\n")
	d.output(edit)
	holds(t, d.run("draft"), "Nine pounds.")
	d.run("draft", "send", id)
	d.awaitAnswer(mailtest.Ana, "Nine pounds.")
}

func TestDraftRedoGivesTheNoteToTheAgent(t *testing.T) {
	d := newDesk(t, reviewed...)
	d.run("draft", "redo", d.draft(), "In", "euros,", "please.")
	d.awaitAnswer(mailtest.Bo, "Twelve euros.")
	if drafts := d.run("draft"); strings.Contains(drafts, "Ten pounds") {
		t.Errorf("the first draft is still there:\n%s", drafts)
	}
}

func TestDraftDiscardEndsTheRequest(t *testing.T) {
	d := newDesk(t, reviewed...)
	d.run("draft", "discard", d.draft())
	holds(t, d.run("draft"), "No answers wait")
	if got := d.latest(); got.State != history.Cancelled {
		t.Errorf("the request is %s", got.State)
	}
}

func TestQuestionYesAllowsTheCall(t *testing.T) {
	d := newDesk(t, asksFirst...)
	d.run("question", "yes", d.question())
	d.awaitAnswer(mailtest.Ana, "allowed")
}

func TestQuestionNoPassesTheWordsOn(t *testing.T) {
	d := newDesk(t, asksFirst...)
	d.run("question", "no", d.question(), "Use", "staging.")
	holds(t, d.awaitAnswer(mailtest.Ana, "refused").Plain, "Use staging.")
}

func TestTurnRetryRunsAFailedTurnAgain(t *testing.T) {
	d := newDesk(t, failsOnce...)
	d.run("turn", "retry", number(d.failure().Turn))
	d.awaitAnswer(mailtest.Ana, "Seven files.")
}

func TestTurnCancelClosesItsQuestion(t *testing.T) {
	d := newDesk(t, asksFirst...)
	d.question()
	d.run("turn", "cancel", number(d.latest().Turn))
	if got := d.latest(); got.State != history.Cancelled {
		t.Errorf("the request is %s", got.State)
	}
	if open := d.questions(); len(open) > 0 {
		t.Errorf("still open: %+v", open)
	}
}

func TestRequestsDismissKeepsTheFailureOnRecord(t *testing.T) {
	d := newDesk(t, failsOnce...)
	d.run("requests", "dismiss", number(d.failure().ID))
	if got := d.latest(); got.State != history.Failed || got.NeedsOperator {
		t.Errorf("got %+v", got)
	}
}

func TestReleaseRunsWhatALimitHolds(t *testing.T) {
	d := newDesk(t, "--turns-per-day", "1", "--", "cat")
	d.ReplyTo(d.Send(mailtest.Letter{Subject: "One"}))
	holds(t, d.ReplyTo(d.Send(mailtest.Letter{Subject: "Two", Body: "The second."})).Plain, "limit")
	d.run("release", "scout")
	d.awaitAnswer(mailtest.Ana, "The second.")
}

func TestDropsAllowListsTheSenderAndAnswers(t *testing.T) {
	d := newDesk(t, echoes...)
	id := d.drop(mailtest.Letter{From: mailtest.Dana, Body: "May I join?"})
	d.run("drops", "allow", id, "--waiting")
	d.awaitAnswer(mailtest.Dana, "May I join?")
	holds(t, d.run("status", "--json"), mailtest.Dana)
}

func TestDropsRetryJudgesByTodaysSettings(t *testing.T) {
	d := newDesk(t, echoes...)
	id := d.drop(mailtest.Letter{From: mailtest.Dana, Body: "May I join?"})
	d.run("allow", mailtest.Dana)
	d.run("drops", "retry", id)
	d.awaitAnswer(mailtest.Dana, "May I join?")
}

func TestDropsCureChangesTheSettingAndAnswers(t *testing.T) {
	d := newDesk(t, echoes...)
	id := d.drop(mailtest.Letter{To: "help@example.org", Body: "It was forwarded."})
	d.run("drops", "cure", id) // the released name of `drops fix`
	d.awaitAnswer(mailtest.Ana, "It was forwarded.")
	holds(t, d.run("alias"), "help@example.org")
}

func TestScheduleRunUsesWhatEditChanged(t *testing.T) {
	d := newDesk(t, echoes...)
	d.run("schedule", "add", "standup", "--agent", "scout", "--cron", "0 8 1 1 *", "--to", mailtest.Ana, "--prompt", "What is new?", "--", "true")
	d.run("schedule", "edit", "standup", "--to", mailtest.Bo, "--")
	d.run("schedule", "run", "standup")
	d.awaitAnswer(mailtest.Bo, "What is new?")
}

func TestScheduleResumeAndRemove(t *testing.T) {
	d := newDesk(t, echoes...)
	d.run("schedule", "add", "standup", "--agent", "scout", "--cron", "0 8 1 1 *", "--to", mailtest.Ana, "--prompt", "What is new?")
	d.run("schedule", "pause", "standup")
	d.run("schedule", "resume", "standup")
	if got := d.schedules()[0]; got.Paused != "" || got.Next.IsZero() {
		t.Errorf("after resume: %+v", got)
	}
	d.run("schedule", "rm", "standup")
	if left := d.schedules(); len(left) > 0 {
		t.Errorf("after rm: %+v", left)
	}
}

func TestAgentWaitReturnsWhenMailHasCome(t *testing.T) {
	d := newDesk(t, "--pull")
	d.Send(mailtest.Letter{Subject: "Lunch"})
	holds(t, d.run("agent", "wait", "--agent", "scout"), "is waiting: Lunch")
}

func TestAgentTokenEndsTheEarlierOne(t *testing.T) {
	d := newDesk(t, "--pull")
	d.Send(mailtest.Letter{Subject: "Lunch"})
	earlier := decode[control.AgentAdded](d.operator, "agent", "token", "scout").Token
	current := decode[control.AgentAdded](d.operator, "agent", "token", "scout").Token

	d.env = []string{"CORREO_TOKEN=" + current}
	holds(t, d.run("agent", "wait"), "Lunch")
	d.env = []string{"CORREO_TOKEN=" + earlier}
	if out, err := d.command("agent", "wait").CombinedOutput(); err == nil {
		t.Errorf("the earlier token still works: %s", out)
	}
}

func TestDisconnectForgetsThePassword(t *testing.T) {
	d := newDesk(t, echoes...)
	d.run("disconnect")
	holds(t, d.run("status", "--json"), `"state": "off"`)
	secrets, err := os.ReadFile(filepath.Join(d.dir, "home", "secrets.json"))
	mailtest.Must(t, err)
	if strings.Contains(string(secrets), mailtest.Password) {
		t.Error("the password is still stored")
	}
}

func TestAliasRemove(t *testing.T) {
	d := newDesk(t, echoes...)
	d.run("alias", "add", "help@example.org")
	d.run("alias", "rm", "help@example.org")
	d.drop(mailtest.Letter{To: "help@example.org"})
	holds(t, d.run("drops"), "not addressed")
}

func TestCarrierSetKeepsAChoiceWhoseKeyIsRefused(t *testing.T) {
	d := newDesk(t, echoes...)
	carrier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer carrier.Close()

	set := d.command("carrier", "set", "postmark", "--url", carrier.URL, "--key-stdin")
	set.Stdin = strings.NewReader("wrong-key\n")
	if out, err := set.CombinedOutput(); err == nil {
		t.Errorf("a refused key passed: %s", out)
	}
	holds(t, strings.ToLower(d.run("status")), "postmark")

	waiting := d.Send(mailtest.Letter{Body: "By whichever way."})
	d.run("carrier", "set", "smtp")
	holds(t, d.ReplyTo(waiting).Plain, "By whichever way.")
}
