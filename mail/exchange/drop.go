package exchange

import (
	"fmt"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/message"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
	"correo/mail/watch"
)

// bounceBytes is as much of a delivery report as is ever downloaded.
const bounceBytes = 64 << 10

// drop counts a message once its cursor has passed it.
func (e *Exchange) drop(s *settings.Snapshot, m *watch.Message, v gate.Verdict) watch.Outcome {
	if m.Junk {
		return e.inJunk(s, m, v)
	}
	sample := feed.Sample{
		Key: feed.DropKey{Reason: v.Reason, Detail: v.Tag}, Mailbox: s.Mailbox.Address, Place: m.Place,
		Dropped: feed.Dropped{From: v.From.String(), Subject: m.Header.Subject(), Why: v.Why, Fix: v.Fix, Listed: v.Entry != address.Entry{}},
	}
	proven := len(v.Keys) > 0
	outcome := watch.Outcome{Seen: watch.Seen, Urgent: proven || v.Pairing != 0}
	if v.Reason == gate.NotListed && v.Pairing == 0 { // so that moving it after an allow does not let it in
		outcome.Seen = watch.Barred
	}
	outcome.Committed = func() {
		if m.Forced {
			e.feed.JudgedAgain(sample.Mailbox, m.Place, 0)
		}
		id := e.feed.Drop(sample, func() bool {
			_, automatic := m.Header.Automatic()
			return automatic
		})
		if v.Pairing != 0 {
			e.notePairingFailure(v, id)
		}
	}
	if !proven {
		return outcome
	}
	outcome.Commit = func(tx *store.Tx) error {
		if err := e.explainDrop(tx, s, v); err != nil {
			return err
		}
		return thread.MarkJudged(tx, v.Keys, false)
	}
	return outcome
}

// explainDrop tells a listed, proven sender why their mail starts no turn. Mail that
// does not name the mailbox gets no word, since anyone could have sent it on.
func (e *Exchange) explainDrop(tx *store.Tx, s *settings.Snapshot, v gate.Verdict) error {
	var agent, text string
	switch {
	case v.Reason == gate.TooLarge:
		agent = v.Agents[0]
		text = fmt.Sprintf("Your mail was not given to %s. %s Please send less, or a link.", agent, v.Why)
	case v.Reason == gate.Malformed && len(v.Agents) > 0:
		agent = v.Agents[0]
		text = fmt.Sprintf("Your mail could not be read, so it was not given to %s. Please send it again as a new, plain message.", agent)
	case v.Reason == gate.NoAgent && v.Tag != "":
		text = fmt.Sprintf("There is no agent called %s here, so your mail was not read.\n\n%s", reply.Literal(v.Tag), agentList(s))
	case v.Reason == gate.NoAgent && v.Header.InReplyTo() == "": // a reply may be a responder's, to this very notice
		text = "Your mail names no agent, so it was not read.\n\n" + agentList(s)
	default:
		return nil
	}
	if judged, _, err := thread.Judged(store.InTx, tx, v.Keys); err != nil || judged {
		return err
	}
	return e.post.Notify(tx, notice.Notice{Original: originalOf(s, v, agent), Text: text})
}

func agentList(s *settings.Snapshot) string {
	if len(s.Agents) == 0 {
		return "No agent has been set up yet."
	}
	text := "You can write to:\n"
	for _, a := range s.Agents {
		text += fmt.Sprintf("\n- %s: <%s>", a.Name, s.AddressOf(a.Name))
		if purpose := textutil.OneLine(a.Description); purpose != "" {
			text += ". " + textutil.Truncate(purpose, 300)
		}
	}
	return text
}

// inJunk starts no turn, and leaves the message unjudged in case it is rescued.
func (e *Exchange) inJunk(s *settings.Snapshot, m *watch.Message, v gate.Verdict) watch.Outcome {
	if !s.Lists(v.Sender) && !s.Gate.Phrase.In(m.Header.Subject()) {
		return watch.Outcome{}
	}
	text := fmt.Sprintf("mail from %s is in %s, unread: %q. If it is genuine, move it to the inbox", v.From, m.Folder, s.Gate.Phrase.Remove(m.Header.Subject()))
	return watch.Outcome{Committed: func() {
		e.feed.Update("junk "+v.From.String(), feed.Event{Source: "email", Kind: feed.Note, Level: feed.Warning, Text: text, Count: 1})
	}}
}

// withBounce adds a delivery report to the outcome of the message that holds it. One about a reply is no drop.
func (e *Exchange) withBounce(m *watch.Message, outcome watch.Outcome) (watch.Outcome, error) {
	raw, err := m.Beginning(bounceBytes)
	if err != nil {
		return outcome, err
	}
	bounce, ok := message.ReadBounce(raw)
	if !ok {
		return outcome, nil
	}
	report := outbox.Report{
		MessageIDs: bounce.MessageIDs, Recipients: append([]string{bounce.Recipient}, bounce.AlsoFailed...), Reason: bounce.Reason, Delayed: bounce.Delayed,
	}
	var ours bool
	asDrop := outcome
	outcome.Commit = func(tx *store.Tx) (err error) {
		ours, err = e.outbox.Bounced(tx, report)
		if err != nil || asDrop.Commit == nil {
			return err
		}
		return asDrop.Commit(tx)
	}
	outcome.Committed = func() {
		if !ours && asDrop.Committed != nil {
			asDrop.Committed()
		}
	}
	return outcome, nil
}
