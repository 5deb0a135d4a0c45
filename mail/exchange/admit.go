package exchange

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/message"
	"correo/mail/post/notice"
	"correo/mail/thread"
	"correo/mail/watch"
)

// arrival is a message that has passed the gate, in the transaction that takes it in.
type arrival struct {
	gate.Verdict
	ctx      context.Context
	tx       *store.Tx
	settings *settings.Snapshot
	opening  message.Opening
	words    words
	// beforeRestore marks mail that may have been acted on already, before a backup was put back.
	beforeRestore bool
	// fresh is set by /new, and refuses by a reply that is no "yes" to a permission.
	fresh   bool
	refuses question.Question
}

// failuresBeforeNotice is about half a minute of tries, after which a sender is told of the delay.
const failuresBeforeNotice = 5

// admit is the outcome of a message that passed the gate.
func (e *Exchange) admit(ctx context.Context, s *settings.Snapshot, m *watch.Message, v gate.Verdict) watch.Outcome {
	arrive := func(tx *store.Tx) *arrival {
		a := &arrival{Verdict: v, ctx: ctx, tx: tx, settings: s, beforeRestore: e.restore.Precedes(m.Received)}
		a.Message = new(*v.Message) // its text may lose the words to Correo
		return a
	}
	outcome := watch.Outcome{Seen: watch.Seen, Urgent: true}
	outcome.Commit = func(tx *store.Tx) error {
		failure, err := tx.Try(func() error { return e.takeIn(arrive(tx), m) })
		if err != nil {
			return err
		}
		if refusal.KindOf(failure) != 0 {
			failure = e.tell(arrive(tx), "Your mail has changed nothing: "+failure.Error()+".")
		}
		if failure != nil {
			return fmt.Errorf("take in the mail from %s: %w", v.From, failure)
		}
		return thread.MarkJudged(tx, v.Keys, true)
	}
	if m.Attempts == failuresBeforeNotice {
		outcome.Failed = func(tx *store.Tx) error {
			return e.tell(arrive(tx), "Correo could not take in your mail, through a fault of its own. It keeps trying, and its operator can see why.")
		}
	}
	return outcome
}

// takeIn takes a mail as words to Correo, as the answer to a question, or else as a request for each of its agents.
func (e *Exchange) takeIn(a *arrival, m *watch.Message) error {
	if err := a.readWords(); err != nil {
		return err
	}
	done, err := e.obey(a)
	if err != nil || done {
		return err
	}
	if a.words.word == "" {
		done, err = e.answerQuestion(a)
		if err != nil || done {
			return err
		}
	}
	for _, agent := range a.Agents {
		request, err := e.request(a, agent)
		if err != nil {
			return err
		}
		if m.Forced {
			a.tx.AfterCommit(func() { e.feed.JudgedAgain(a.settings.Mailbox.Address, m.Place, request) })
		}
	}
	return nil
}

// join puts the message in an agent's conversation. seen is false if it rests on mail that the agent has not had.
func (a *arrival) join(agent string) (id string, seen bool, err error) {
	id, seen, err = thread.Join(a.ctx, a.tx, agent, a.Header)
	if err == nil && a.fresh {
		id, err = thread.Restart(a.tx, agent, id, a.Header.MessageID())
	}
	return id, seen || a.fresh, err
}

// tell answers the message in Correo's words, from its first agent's address.
func (e *Exchange) tell(a *arrival, text string) error {
	id, _, err := a.join(a.Agents[0])
	if err != nil {
		return err
	}
	return e.post.Notify(a.tx, notice.Notice{Original: originalOf(a.settings, a.Verdict, a.Agents[0]), Thread: id, Text: text, Class: notice.Routine})
}

// request puts a mail into one agent's inbox, and returns its id there, or 0 if it asks nothing of the agent.
func (e *Exchange) request(a *arrival, agent string) (int64, error) {
	s, m := a.settings, *a.Message
	m.Subject, m.Text = strings.TrimSpace(s.Conceal(m.Subject)), strings.TrimSpace(s.Conceal(m.Text))
	if a.Pairing == gate.Paired && !strings.ContainsFunc(m.Subject+m.Text+m.Forwarded, isWord) && len(m.Attachments) == 0 {
		return 0, e.tell(a, fmt.Sprintf("You are now on the list. Reply with your first request, and %s will answer.", agent))
	}
	id, seen, err := a.join(agent)
	if err != nil {
		return 0, err
	}
	mail := work.Incoming{
		From: inbox.Party{Kind: inbox.Email, ID: a.From.String()}, Agent: agent, Entry: a.Entry.String(), Thread: id,
		Subject: m.Subject, Text: s.Conceal(m.Request(!seen)),
	}
	if a.onlyCopies(agent) {
		mail.Expects = work.AnswerIfAny
	}
	if len(a.LeftOff) > 0 {
		mail.Text += fmt.Sprintf("\n\n[Correo] This mail also went to %s. Your answer will not, since Correo writes only to people on the list.",
			textutil.Few(a.LeftOff))
	}
	for _, f := range m.Attachments {
		if strings.HasPrefix(f.MediaType, "text/") || strings.HasPrefix(f.MediaType, "message/") { // cutting bytes out of any other file would break it
			f.Data = []byte(s.Conceal(string(f.Data)))
		}
		mail.Attachments = append(mail.Attachments, attachment.File{Name: s.Conceal(f.Name), MediaType: f.MediaType, Data: f.Data})
	}
	a.tx.AfterCommit(func() {
		e.feed.Add(feed.Event{
			Source: "email", Kind: feed.MailIn, Level: feed.Info, Agent: agent, Thread: id,
			Text: fmt.Sprintf("%s → %s: %s", a.From, agent, textutil.Headline(mail.Subject, mail.Text)),
		})
	})
	request, err := e.work.Admit(a.tx, mail)
	if err != nil {
		return 0, err
	}
	original := originalOf(s, a.Verdict, agent)
	original.Unread = m.Unread
	if err := original.Save(a.tx, request.ID); err != nil {
		return 0, err
	}
	if err := e.work.Steer(a.tx, request.ID, a.refuses.ID); err != nil {
		return 0, err
	}
	return request.ID, e.work.ExplainQuestion(a.tx, agent, id)
}

// onlyCopies reports whether the mail is written to someone else. Words to Correo, or a refusal, show that it is not.
func (a *arrival) onlyCopies(agent string) bool {
	return slices.Contains(a.Copied, agent) && a.words.word == "" && a.refuses.Agent != agent
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func originalOf(s *settings.Snapshot, v gate.Verdict, agent string) thread.Original {
	references := v.Header.References()
	if parent := v.Header.InReplyTo(); len(references) == 0 && parent != "" { // RFC 5322 §3.6.4
		references = []string{parent}
	}
	return thread.Original{
		Agent: agent, Mailbox: s.AddressOf(agent), Sender: v.Sender, Entry: v.Entry.String(), Others: v.Others, LeftOff: v.LeftOff,
		Subject: v.Header.Subject(), MessageID: v.Header.MessageID(), References: references,
	}
}
