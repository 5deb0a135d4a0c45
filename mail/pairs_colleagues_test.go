package mail

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"correo/agents/api"
	"correo/agents/base/suite"
	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/mail/config"
	"correo/mail/mailtest"
)

const chatAddress = "agents+chat@plane.test"

// puller is a pull agent that the test plays.
type puller struct {
	*rig
	client api.Client
}

func (r *rig) pullAs(token string) puller {
	return puller{r, api.Client{URL: must(r.Status(r.ctx))(r.t).API, Token: token}}
}

func (r *rig) addChat(review bool) puller {
	return r.pullAs(must(r.AddAgent(r.ctx, config.Agent{Name: "chat", Pull: true, Review: review}))(r.t).Token)
}

// scoutPulls turns scout into a pull agent.
func (r *rig) scoutPulls() puller {
	r.edit(func(c *config.Config) { c.Agents[0] = config.Agent{Name: "scout", Pull: true} })
	return r.pullAs(must(r.RenewToken(r.ctx, "scout"))(r.t).Token)
}

func (p puller) next() api.Message { return must(p.client.NextRequest(p.ctx))(p.t) }

func (p puller) reply(to api.Message, status inbox.Status, text string) {
	p.t.Helper()
	body := fmt.Sprintf(`{"request_fingerprint": %q, "text": %q, "status": %q}`, *to.Fingerprint, text, status)
	must(call[struct{}](p.client.Token, http.MethodPost, fmt.Sprintf("%s/messages/%d/reply", p.client.URL, to.ID), body))(p.t)
}

func (p puller) mark(request api.Message, status inbox.Status) {
	p.t.Helper()
	body := fmt.Sprintf(`{"status": %q}`, status)
	must(call[struct{}](p.client.Token, http.MethodPatch, fmt.Sprintf("%s/messages/%d/status", p.client.URL, request.ID), body))(p.t)
}

// consultingChat has scout ask chat about a mail that says "consult", and then run the first command.
// It runs the second on chat's reply "early", and the third on its reply "late".
func consultingChat(t *testing.T, review bool, onMail, onEarly, onLate string) (*rig, puller) {
	suite.Need(t, "curl")
	r := quick(t)
	chat := r.addChat(false)
	r.scoutRuns(sh(`post() { curl -s -o /dev/null --noproxy '*' -H "Authorization: Bearer $CORREO_TOKEN" "$CORREO_API/$1" --json "$2"; }
		case "$(tail -n 3)" in
		*"says early"*) `+onEarly+`;;
		*"says late"*) `+onLate+`;;
		*consult*) post messages '{"to_instance_id": "`+directory.AgentID("chat")+`", "text": "Count."}'; `+onMail+`;;
		*) echo "No need to ask.";;
		esac`), func(a *config.Agent) { a.Review = review })
	r.Send(letter{ID: consultID, Subject: "Rows", Body: "Please consult."})
	return r, chat
}

const consultID = "consult@example.com"

func TestAColleaguesAnswerIsKeptWhileItsRequestCanRunAgain(t *testing.T) {
	r, chat := consultingChat(t, false, "true", `[ -e tried ] || { : >tried; exit 1; }; echo "Five rows."`, "true")
	chat.reply(chat.next(), inbox.Completed, "chat says early")
	r.reaches("Rows", history.Failed)
	r.quiet()
	idleSince := time.Now()
	r.ask(followUp(consultID, "Hello again."))
	mailtest.Must(t, r.engine.work.Prune(r.ctx, idleSince))

	r.Send(followUp(consultID, "/retry"))
	r.mailWith(mailtest.Ana, "Five rows.")
	r.quiet()
	mailtest.Must(t, r.engine.work.Prune(r.ctx, time.Now()))
	if left := must(r.Requests(r.ctx, 10))(t); len(left) > 0 {
		t.Errorf("once both are idle, both go; left: %+v", left)
	}
}

// twoDrafts leaves an interim and a final draft for one request.
func twoDrafts(t *testing.T) (r *rig, interim, final int64) {
	r, chat := consultingChat(t, true, `echo "I have asked chat."`, `echo "Five rows."`, "true")
	asked := chat.next()
	r.reaches("Rows", history.Waiting)
	chat.reply(asked, inbox.Completed, "chat says early")
	r.reaches("Rows", history.Draft)
	drafts := must(r.Drafts(r.ctx))(t)
	return r, drafts[0].ID, drafts[1].ID
}

func TestAnInterimDraftThatIsSentLateHidesNoFailure(t *testing.T) {
	r, interim, final := twoDrafts(t)
	smtp, _ := r.viaProxy(refuse("RCPT", "550 5.1.1 no such user"))
	must(r.SendDraft(r.ctx, final))(t)
	r.reaches("Rows", history.Failed)
	smtp.SetRule(nil)
	must(r.SendDraft(r.ctx, interim))(t)
	r.mailWith(mailtest.Ana, "I have asked chat.")
	r.Send(followUp(consultID, "/retry"))
	r.mailWith(mailtest.Ana, "Five rows.")
}

func TestStopEndsAnInterimDraftThatIsLeftOver(t *testing.T) {
	r, _, final := twoDrafts(t)
	must(r.SendDraft(r.ctx, final))(t)
	holds(t, r.ask(followUp(consultID, "/stop")).Plain, "!Nothing was running")
	if left := must(r.Drafts(r.ctx))(t); len(left) > 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestABookingOfALateTurnGoesWithItsDiscardedDraft(t *testing.T) {
	r, chat := consultingChat(t, true, "true", `echo "Chat is stuck."`, `post schedules '{"cron": "0 8 * * 1-5", "prompt": "Count."}'; echo "Booked."`)
	asked := chat.next()
	chat.reply(asked, inbox.Blocked, "chat says early")
	must(r.SendDraft(r.ctx, r.reaches("Rows", history.Draft).Draft))(t)
	r.reaches("Rows", history.Sent)
	chat.reply(asked, inbox.Completed, "chat says late")
	draft := r.reaches("Rows", history.Draft).Draft
	if booked := must(r.Schedules(r.ctx))(t); len(booked) != 1 {
		t.Fatalf("booked: %+v", booked)
	}
	must(r.DiscardDraft(r.ctx, draft))(t)
	if left := must(r.Schedules(r.ctx))(t); len(left) > 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestAFailedTurnOnALateAnswerIsToldAndCanBeRetried(t *testing.T) {
	r, chat := consultingChat(t, false, "true", `echo "Chat is stuck."`, `[ -e tried ] || { : >tried; exit 1; }; echo "Five rows."`)
	asked := chat.next()
	chat.reply(asked, inbox.Blocked, "chat says early")
	r.reaches("Rows", history.Sent)
	chat.reply(asked, inbox.Completed, "chat says late")
	r.reaches("Rows", history.Failed)
	r.Send(r.mailWith(mailtest.Ana, "stopped with an error").Answer("/retry"))
	r.mailWith(mailtest.Ana, "Five rows.")
}

func TestAWaitingRequestIsOfferedWhenItsAgentBeginsToPull(t *testing.T) {
	r, _ := consultingChat(t, false, "true", "true", "true")
	r.reaches("Rows", history.Waiting)
	scout := r.scoutPulls()
	scout.reply(scout.next(), inbox.Completed, "I counted them myself.")
	r.mailWith(mailtest.Ana, "I counted them myself.")
}

func TestMergedMailIsOfferedOneByOneToAnAgentThatBeginsToPull(t *testing.T) {
	r := quick(t)
	r.scoutRuns(echo, func(a *config.Agent) { a.Steer, a.Limits.TurnsPerDay = true, 1 })
	r.ask(letter{Subject: "Spends the day's turn"})
	first := r.Send(letter{Subject: "Ana's", Body: "Her words."})
	r.reaches("Ana's", history.Held)
	r.Send(from(mailtest.Bo, followUp(first, "His words.")))
	r.reaches("Ana's", history.Merged)
	holds(t, r.ask(letter{Body: "/status"}).Plain, "taken together", "!Nothing of yours is open")

	scout := r.scoutPulls()
	for range 2 {
		request := scout.next()
		scout.reply(request, inbox.Completed, "On: "+request.Text)
	}
	r.mailWith(mailtest.Ana, "Her words.")
	r.mailWith(mailtest.Bo, "His words.")
}

func TestAPullAgentsLastInterimReplyStandsForItsAnswer(t *testing.T) {
	r := quick(t)
	chat := r.addChat(true)
	r.Send(letter{To: chatAddress, Subject: "Rows"})
	request := chat.next()
	chat.reply(request, inbox.InProgress, "Five rows.")
	chat.mark(request, inbox.Completed)
	draft := r.reaches("Rows", history.Draft).Draft
	r.viaProxy(refuse("RCPT", "550 5.1.1 no such user"))
	must(r.SendDraft(r.ctx, draft))(t)
	r.reaches("Rows", history.Failed)
}

func TestExpiryKeepsAnInterimDraft(t *testing.T) {
	r := quick(t)
	chat := r.addChat(true)
	r.Send(letter{To: chatAddress, Subject: "Rows"})
	chat.reply(chat.next(), inbox.InProgress, "Five so far.")
	mailtest.Must(t, r.engine.work.Prune(r.ctx, time.Now()))
	must(r.SendDraft(r.ctx, must(r.Drafts(r.ctx))(t)[0].ID))(t)
	r.mailWith(mailtest.Ana, "Five so far.")
}

func TestAPullAgentThatCancelsFreesItsColleague(t *testing.T) {
	r := quick(t)
	chat := r.addChat(false)
	r.scoutRuns(patient)
	r.Send(letter{To: chatAddress, Subject: "Rows"})
	request := chat.next()
	body := fmt.Sprintf(`{"to_instance_id": %q, "subject": "Count", "text": "forever", "in_reply_to": %d}`, directory.AgentID("scout"), request.ID)
	must(call[struct{}](chat.client.Token, http.MethodPost, chat.client.URL+"/messages", body))(t)
	r.working(1)
	chat.mark(request, inbox.Cancelled)
	r.reaches("Count", history.Cancelled)
}

func TestAnAgentThatIsPausedOrAtItsLimitIsNotOfferedAsWakeable(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[1].Limits.TurnsPerDay = 1 })
	chat := r.addChat(false).client
	wakeable := func() string {
		found := must(call[struct{ Wakeable []struct{ Name string } }](chat.Token, http.MethodGet, chat.URL+"/agents?online=true", ""))(t)
		return fmt.Sprint(found.Wakeable)
	}
	holds(t, wakeable(), "scout", "clerk")

	must(r.Pause(r.ctx, "scout"))(t)
	r.ask(letter{To: "agents+clerk@plane.test"})
	if offered := wakeable(); offered != "[]" {
		t.Errorf("%s were offered", offered)
	}
	must(r.Resume(r.ctx, "scout"))(t)
	holds(t, wakeable(), "scout")
}
