package inbox

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"correo/agents/attachment"
	"correo/agents/base/wake"
	"correo/agents/directory"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/store/storetest"
)

var desk, scout, clerk = directory.AgentID("desk"), directory.AgentID("scout"), directory.AgentID("clerk")

type rig struct {
	*Inbox
	t         testing.TB
	mailed    []Message
	mailFault error
}

func newRig(t testing.TB) *rig {
	db := storetest.Open(t, directory.Schema, Schema)
	dir := must(directory.Open(t.Context(), db, nil))
	r := &rig{t: t}
	messages := NewMessages(nil)
	r.Inbox = New(db, dir, messages, mailer{noOwner{messages}, r})
	equal(t, dir.Sync(t.Context(), []directory.Agent{{Name: "desk"}, {Name: "scout"}, {Name: "clerk"}}), nil)
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (r *rig) write(f func(*store.Tx)) {
	equal(r.t, r.db.Write(r.t.Context(), func(tx *store.Tx) error { f(tx); return nil }), nil)
}

// mailer is an owner that notes each reply, or fails as the test says.
type mailer struct {
	noOwner
	r *rig
}

func (m mailer) Replied(tx *store.Tx, reply Message) (Message, error) {
	tx.AfterCommit(func() { m.r.mailed = append(m.r.mailed, reply) })
	return reply, m.r.mailFault
}

// mail is a person's request.
type mail struct {
	Agent, Thread, Subject, Text string
	Attachments                  []attachment.File
}

func (r *rig) add(tx *store.Tx, m mail) Message {
	request := Message{
		From: Party{Email, "ana@example.com"}, To: Party{Instance, directory.AgentID(m.Agent)}, Type: Request,
		Entry: "*@example.com", Thread: m.Thread, Subject: m.Subject, Text: m.Text,
	}
	return must(r.messages.DeliverNew(tx, must(r.messages.Add(tx, request, m.Attachments))))
}

func (r *rig) admit(m mail) (request Message) {
	r.write(func(tx *store.Tx) { request = r.add(tx, m) })
	return request
}

func (r *rig) answer(m Message, status Status) error {
	_, _, err := r.Reply(r.t.Context(), BoundReply{From: m.To.ID, Request: m.ID, Fingerprint: m.Fingerprint, Answer: Answer{Text: "a", Status: status}})
	return err
}

func (r *rig) refused(l Letter) refusal.Kind {
	_, err := r.Send(r.t.Context(), l)
	return refusal.KindOf(err)
}

func TestLimitsOfSizeBindInstancesAndNeverMail(t *testing.T) {
	r := newRig(t)
	large := []attachment.File{{Name: "a.bin", Data: make([]byte, MaxFileBytes+1)}}
	equal(t, r.refused(Letter{From: scout, To: desk, Attachments: large}), refusal.TooLarge)
	m := r.admit(mail{
		Agent: "desk", Subject: strings.Repeat("s", 999), Text: strings.Repeat("t", 2*maxText),
		Attachments: append(large, attachment.File{Name: "empty.exe"}),
	})
	equal(t, len(must(r.Get(t.Context(), desk, m.ID)).Text), 2*maxText)
	equal(t, len(must(r.Attachment(t.Context(), desk, m.ID, 0)).Data), MaxFileBytes+1)
	equal(t, len(must(r.Attachment(t.Context(), desk, m.ID, 1)).Data), 0)
}

func TestAReplyAndItsMailingAreOneTransaction(t *testing.T) {
	r := newRig(t)
	m := r.admit(mail{Agent: "desk"})
	r.mailFault = errors.New("no room")
	equal(t, errors.Is(r.answer(m, Completed), r.mailFault), true)
	equal(t, must(r.Get(t.Context(), desk, m.ID)).Status, Queued)
	equal(t, len(must(r.Sent(t.Context(), desk, Filter{Limit: 9})).Messages)+len(r.mailed), 0)
}

func TestAPersonGetsABoundedNumberOfReplies(t *testing.T) {
	r := newRig(t)
	m := r.admit(mail{Agent: "desk"})
	for range maxReplies {
		equal(t, r.answer(m, InProgress), nil)
	}
	equal(t, refusal.KindOf(r.answer(m, InProgress)), refusal.Busy)
	equal(t, r.answer(m, Completed), nil)
	equal(t, refusal.KindOf(r.answer(m, Completed)), refusal.Conflict)
	equal(t, r.refused(Letter{From: desk, To: m.From.ID, Type: Reply, InReplyTo: m.ID, Text: "more"}), refusal.NotFound)
	equal(t, len(r.mailed), maxReplies+1)
}

func TestClosingMailWithoutAnAnswerTellsItsSenderOnce(t *testing.T) {
	r := newRig(t)
	m := r.admit(mail{Agent: "desk"})
	for range 2 {
		must(r.SetStatus(t.Context(), desk, m.ID, Cancelled, "unreviewed words"))
	}
	equal(t, len(r.mailed), 1)
	equal(t, r.mailed[0].Notice && !strings.Contains(r.mailed[0].Text, "unreviewed"), true)
}

func TestAThreadShowsEachPartyOnlyItsOwn(t *testing.T) {
	r := newRig(t)
	first := r.admit(mail{Agent: "desk", Thread: "t"})
	second := r.admit(mail{Agent: "scout", Thread: "t"})
	root, page, err := r.Thread(t.Context(), scout, Filter{Thread: second.Root, Limit: 9})
	equal(t, err, nil)
	equal(t, root, first.ID)
	equal(t, len(page.Messages), 1)

	asked := must(r.Send(t.Context(), Letter{From: desk, To: clerk, Text: "help", InReplyTo: first.ID}))
	equal(t, asked.Thread != "t" && asked.StemsFrom == first.ID && asked.Entry == first.Entry, true)
	_, _, err = r.Thread(t.Context(), clerk, Filter{Thread: first.ID, Limit: 9})
	equal(t, refusal.KindOf(err), refusal.NotFound)
}

func TestWorkSpreadsOnlySoFarAndSoWide(t *testing.T) {
	r := newRig(t)
	m, other := r.admit(mail{Agent: "desk"}), map[string]string{desk: scout, scout: desk}
	for range MaxHops {
		m = must(r.Send(t.Context(), Letter{From: m.To.ID, To: other[m.To.ID], Text: "you do it", InReplyTo: m.ID}))
	}
	equal(t, r.refused(Letter{From: m.To.ID, To: clerk, Text: "you do it", InReplyTo: m.ID}), refusal.Conflict)

	wide := Letter{From: desk, To: clerk, Text: "help", Turn: directory.Turn{Request: r.admit(mail{Agent: "desk"}).ID}}
	for range maxAsked {
		equal(t, r.refused(wide), 0)
	}
	equal(t, r.refused(wide), refusal.Conflict)
}

func TestOneSenderCannotFillAnInbox(t *testing.T) {
	r := newRig(t)
	l := Letter{From: scout, To: desk, Type: Note, Text: "again"}
	var first Message
	r.write(func(tx *store.Tx) {
		first = must(r.send(t.Context(), tx, l))
		for range maxUnreadFrom - 1 {
			must(r.send(t.Context(), tx, l))
		}
	})
	equal(t, r.refused(l), refusal.Busy)
	equal(t, r.refused(Letter{From: clerk, To: desk, Type: Note, Text: "mine"}), 0)
	equal(t, r.refused(Letter{From: scout, To: desk, Text: "a request"}), 0)
	equal(t, r.Ack(t.Context(), desk, first.ID), nil)
	equal(t, r.refused(l), 0)
}

func TestAKeyOutlivesItsMessage(t *testing.T) {
	r := newRig(t)
	l := Letter{From: scout, To: desk, Text: "once", Key: "k"}
	must(r.Send(t.Context(), l))
	equal(t, must(r.Send(t.Context(), Letter{From: clerk, To: desk, Text: "mine", Key: "k"})).Replayed, false)
	soon := time.Now().Add(time.Hour)
	idle := must(IdleThreads(t.Context(), r.db, soon))
	r.write(func(tx *store.Tx) { equal(t, must(r.messages.Prune(tx, idle, soon)), 2) })
	equal(t, r.refused(l), refusal.Gone)
}

func TestWaitersAreBoundedAndWokenOnlyByACommit(t *testing.T) {
	r := newRig(t)
	var signal wake.Signal
	for range maxWaitersEach {
		signal = must(r.messages.waiters.add(desk))
	}
	_, err := r.Wait(t.Context(), desk, 0)
	equal(t, refusal.KindOf(err), refusal.Busy)

	_ = r.db.Write(t.Context(), func(tx *store.Tx) error {
		r.add(tx, mail{Agent: "desk"})
		return context.Canceled
	})
	r.admit(mail{Agent: "scout"})
	equal(t, len(signal), 0)
	r.admit(mail{Agent: "desk"})
	equal(t, len(signal), 1)
}

// From the commit to the waiter holding the message.
func BenchmarkWake(b *testing.B) {
	r := newRig(b)
	var total time.Duration
	var after int64
	for b.Loop() {
		woken := make(chan time.Time)
		go func(after int64) { must(r.Wait(b.Context(), desk, after)); woken <- time.Now() }(after)
		var committed time.Time
		r.write(func(tx *store.Tx) {
			tx.AfterCommit(func() { committed = time.Now() })
			after = r.add(tx, mail{Agent: "desk", Text: "go"}).ID
		})
		total += max((<-woken).Sub(committed), 0)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/wake")
}
