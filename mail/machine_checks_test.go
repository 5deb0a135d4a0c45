//go:build unix

package mail

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"correo/agents/history"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/control"
	"correo/mail/health"
	"correo/mail/mailtest"
	"correo/mail/outbox"
)

// stored returns every request as it is stored, newest first.
func (m *machine) stored() []work.Request { return must(work.Latest(m.ctx, m.engine.db, 1000))(m.t) }

// rest waits until all mail is read, and nothing more will happen by itself. It returns the requests as they then are.
func (m *machine) rest() (all []work.Request) {
	mailtest.Must(m.t, m.engine.mailbox.sweep(m.ctx))
	m.until("rest", func(control.Update) bool {
		all = m.stored()
		moving := slices.ContainsFunc(all, func(r work.Request) bool { return m.willMove(r, all) })
		return !moving && !m.isSending() && reflect.DeepEqual(all, m.stored())
	})
	return all
}

func (m *machine) willMove(r work.Request, all []work.Request) bool {
	switch r.State {
	case work.Running:
		return m.engine.turns.Progress(r.ID) != "stuck"
	case work.Queued, work.Held:
	default:
		return false
	}
	if !m.hasAgent() {
		return r.Hold != work.AgentMissing
	}
	occupied := slices.ContainsFunc(all, func(other work.Request) bool {
		return other.State == work.Running || other.State == work.Asking && other.Thread == r.Thread
	})
	switch {
	case occupied:
		return false
	case !m.listed(r.From.ID):
		return r.Hold != work.SenderUnlisted
	}
	limited := must(m.engine.meter.Standstill(m.ctx, m.engine.db))(m.t) != nil
	return r.Hold != work.ByLimit || !limited
}

func (m *machine) isSending() bool {
	return slices.ContainsFunc(must(m.engine.outbox.Recent(m.ctx, 1000))(m.t), func(e outbox.Entry) bool {
		return e.State == outbox.Queued && !e.RetryAt.IsZero()
	})
}

// checkStep checks what must hold after every action.
func (m *machine) checkStep() {
	all := m.rest()
	m.checkAllMailIsRead(all)
	m.checkNothingLeavesTheList()
	m.checkActionsRunOnce()
	m.checkViewsAgree(all)
}

func requestNamed(all []work.Request, name string) (work.Request, bool) {
	i := slices.IndexFunc(all, func(r work.Request) bool { return r.Subject == name })
	if i < 0 {
		return work.Request{}, false
	}
	return all[i], true
}

func (m *machine) checkAllMailIsRead(all []work.Request) {
	for _, s := range m.requests {
		if _, found := requestNamed(all, s.name); !found {
			m.t.Fatalf("%s has not become a request: %s", s.name, m.problems())
		}
	}
	for _, p := range must(m.Status(m.ctx))(m.t).Health {
		if p.Kind == health.Deferred || p.Kind == health.Queue || p.Kind == health.Config {
			m.t.Fatal(p)
		}
	}
}

func (m *machine) checkNothingLeavesTheList() {
	for person, had := range m.offList {
		if m.mailsTo(person) != had {
			m.t.Fatalf("%s has had mail while off the list", person)
		}
	}
}

func (m *machine) checkActionsRunOnce() {
	text, _ := os.ReadFile(filepath.Join(m.dir, "ran")) // it is missing until something has run
	ran := map[string]bool{}
	for action := range strings.FieldsSeq(string(text)) {
		if ran[action] || !m.saidYes[action] {
			m.t.Fatalf("%s has run twice, or with no yes: %q", action, text)
		}
		ran[action] = true
	}
}

// resultsOf are the names under which a schedule shows the states of its run.
var resultsOf = map[history.State]schedule.Result{
	history.Queued: schedule.Running, history.Held: schedule.Running, history.Working: schedule.Running, history.Sending: schedule.Running,
	history.Draft: schedule.Drafted, history.Sent: schedule.Reported, history.Failed: schedule.Failed, history.Cancelled: schedule.Cancelled,
}

func (m *machine) checkViewsAgree(all []work.Request) {
	same := func(view string, r history.Request, got history.State) {
		if got != r.State {
			m.t.Fatalf("request %d is %q among the requests, and %q in %s", r.ID, r.State, got, view)
		}
	}
	listed := must(m.Requests(m.ctx, len(all)))(m.t)
	summaries := must(m.engine.Operator.Conversations(m.ctx, m.engine.settings.Get().Agents[0].Name))(m.t)
	for _, r := range listed {
		lines := must(m.Conversation(m.ctx, control.Thread{Agent: r.Agent, Thread: r.Thread}))(m.t)
		line := lines[slices.IndexFunc(lines, func(l control.Line) bool { return l.ID == r.Turn })]
		same("its conversation", r, line.State)
		if failed := r.State == history.Failed || r.State == history.Cancelled; line.Turn.State.Retryable() != failed {
			m.t.Fatalf("request %d is %q, and its turn %q", r.ID, r.State, line.Turn.State)
		}
		if i := slices.IndexFunc(summaries, func(s history.Summary) bool { return s.Last.ID == r.Turn }); i >= 0 {
			same("the list of conversations", r, summaries[i].State)
		}
	}
	for _, s := range must(m.Schedules(m.ctx))(m.t) {
		latest := must(store.Column[int64](m.engine.db.QueryRow(`SELECT coalesce(max(request), 0) FROM schedule_runs WHERE name = ?`, s.Name)))(m.t)
		i := slices.IndexFunc(listed, func(r history.Request) bool { return r.ID == latest })
		if i >= 0 && s.Last != resultsOf[listed[i].State] {
			m.t.Fatalf("%s says %q of a run that is %q", s.Name, s.Last, listed[i].State)
		}
	}
}

// statusWords are how /status begins to describe each state.
var statusWords = map[history.State]string{
	history.Queued: "queued", history.Held: "held", history.Working: "working", history.Waiting: "waiting",
	history.Draft: "the answer awaits review", history.Merged: "taken together", history.Sending: "answered",
	history.Sent: "answered", history.Failed: "failed", history.Cancelled: "cancelled",
}

var statusLine = regexp.MustCompile(`(mail-\d+x)\W* to scout, sent [^:]*: (.*)`)

// checkStatusAgrees compares the reply to a /status with the operator's list. SMTP may have refused that reply.
func (m *machine) checkStatusAgrees(asked string) {
	listed := must(m.Requests(m.ctx, len(m.rest())))(m.t)
	for _, reply := range m.Server.Replies.All() {
		if reply.Header.InReplyTo() != asked {
			continue
		}
		for _, line := range statusLine.FindAllStringSubmatch(reply.Plain, -1) {
			name, said := line[1], line[2]
			r := listed[slices.IndexFunc(listed, func(r history.Request) bool { return r.Subject == name })]
			if want := statusWords[r.State]; want == "" || !strings.HasPrefix(said, want) {
				m.t.Fatalf("%s is %q among the requests, and /status says %q", name, r.State, said)
			}
		}
	}
}

// checkEnd checks what must hold once all work has ended.
func (m *machine) checkEnd() {
	m.checkStep()
	all := m.stored()
	for _, r := range all {
		if r.State.Stoppable() || r.State == work.Sending {
			m.t.Fatalf("request %d is left %s", r.ID, r.State)
		}
	}
	for _, s := range m.requests {
		if r, _ := requestNamed(all, s.name); !s.denied && !m.hasHadOutcome(s, r) {
			m.t.Fatalf("%s from %s is %s (%s), and they have had neither an answer nor a notice", s.name, s.sender, r.State, r.Cause)
		}
	}
	for _, booking := range must(m.Schedules(m.ctx))(m.t) {
		if booking.Prompt != "Report on "+booking.Owner {
			m.t.Fatalf("a booking has gone to someone else: %+v", booking)
		}
		if !m.hasHad(booking.Owner, "Booked", booking.Prompt) {
			m.t.Fatalf("%s was never told of their booking", booking.Owner)
		}
	}
	holds(m.t, m.ask(letter{Body: "mail-0x"}).Plain, "The answer to")
}

var closingNotice = regexp.MustCompile(`Its operator can see why|stopped this|cancelled this`)

func (m *machine) hasHadOutcome(s *sent, r work.Request) bool {
	switch {
	case !r.State.GivenUp():
		return m.hasHad(s.sender, "The answer to", s.name)
	case r.Cause == "stopped by "+s.sender:
		return m.hasHad(s.sender, "Stopped:")
	case r.Cause == "its draft was discarded":
		return true // the reviewer has decided that nothing is mailed
	}
	// One notice, under a person's latest mail, stands for all of theirs that were merged.
	for _, together := range must(work.Together(m.ctx, m.engine.db, cmp.Or(r.MergedInto, r.ID)))(m.t) {
		told := m.Server.Replies.Count(func(mail mailtest.Reply) bool {
			return mail.Recipient == s.sender && closingNotice.MatchString(mail.Plain) && strings.Contains(mail.Subject+mail.Plain, together.Subject)
		})
		if told > 0 {
			return true
		}
	}
	return false
}

// hasHad reports whether a person has had one mail that holds all the texts.
func (m *machine) hasHad(person string, texts ...string) bool {
	return 0 < m.Server.Replies.Count(func(mail mailtest.Reply) bool {
		return mail.Recipient == person && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(mail.Plain, text) })
	})
}
