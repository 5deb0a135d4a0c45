package exchange

import (
	"fmt"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
	"correo/agents/question"
	"correo/agents/work"
	"correo/mail/message"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

// repliedTo returns the question that a mail replies to, or the zero Question.
func (a *arrival) repliedTo() (question.Question, error) {
	parent := a.Header.InReplyTo()
	if q, err := question.MailedAs(a.tx, parent); err != nil || q.ID != 0 {
		return q, err
	}
	// A reply to any other mail of ours answers no question, whatever it quotes.
	if ours, err := thread.IsOurs(a.ctx, a.tx, parent); err != nil || ours {
		return question.Question{}, err
	}
	m := a.Message
	return question.QuotedIn(a.ctx, a.tx, strings.Join([]string{m.Subject, m.Text, m.History, m.Plain, m.HTML}, "\n"))
}

// answerQuestion takes a mail as the answer to a question, if it is one. Unless done, it is a request.
func (e *Exchange) answerQuestion(a *arrival) (done bool, err error) {
	q, err := a.repliedTo()
	if err != nil {
		return false, err
	}
	mustAnswer := a.words.isVerdict() || q.Kind == question.Review // or else it may be a request of its own
	stale := a.beforeRestore && a.words.isConsent()
	switch outcome := q.OutcomeAt(time.Now()); {
	case q.ID == 0 && stale:
		return true, e.tell(a, staleConsent)
	case q.ID == 0:
	case q.Addressee != a.From.String() && mustAnswer:
		return true, e.tell(a, "That question was put to someone else, and only they can answer it. Your reply has changed nothing.")
	case outcome != "" && mustAnswer:
		return true, e.tell(a, "That question was "+string(outcome)+", so your reply has changed nothing.")
	case stale:
		return true, e.askAgain(a, q)
	case q.Kind == question.Review:
		return true, e.review(a, q)
	case q.Kind == question.Permission && a.words.allows():
		return true, e.allow(a, q)
	}
	return e.refuse(a)
}

// allow lets a call run. Whatever else the sender wrote goes to the agent first, which may then hold back.
func (e *Exchange) allow(a *arrival, q question.Question) (err error) {
	if a.words.soleLine == "always" {
		err = e.work.AllowAlways(a.tx, q.ID, a.From.String())
	} else {
		err = e.work.Decide(a.tx, q.ID, true, "")
	}
	if err != nil {
		return err
	}
	proviso := a.opening.Beside()
	if left := enclosures(a.Message); len(left) > 0 {
		proviso = textutil.Paragraphs(proviso, "[Correo] A yes carries no files, so you have not got "+textutil.Few(left)+".")
		text := fmt.Sprintf("The call is allowed. But a yes carries no files, so %s has not got %s. Send that in a mail of its own.",
			q.Agent, textutil.Few(left))
		if err := e.tell(a, text); err != nil {
			return err
		}
	}
	return work.AddToConsent(a.tx, q.Request, a.settings.Conceal(proviso))
}

// enclosures names what a mail carries. It leaves out images, since many a signature has one.
func enclosures(m *message.Message) (names []string) {
	for _, file := range m.Attachments {
		if attachment.ImageType(file.Data) == "" {
			names = append(names, reply.Literal(file.Name))
		}
	}
	if m.Forwarded != "" {
		names = append(names, "the forwarded mail")
	}
	return names
}

const staleConsent = "Correo was restored from a backup after this reply came, so it cannot tell whether it has acted on it. Nothing is done a second time."

// askAgain answers a "yes" or a "send" from before a restore with the question itself.
func (e *Exchange) askAgain(a *arrival, q question.Question) error {
	if q.Kind == question.Signer {
		return e.tell(a, staleConsent)
	}
	q.AfterRestore = true
	return e.post.Ask(a.tx, q)
}

// refuse takes any other words from the person who was asked, anywhere in the conversation, as a refusal.
func (e *Exchange) refuse(a *arrival) (done bool, err error) {
	for _, agent := range a.Agents {
		threads, err := thread.Ancestors(a.ctx, a.tx, agent, a.Header)
		if err != nil {
			return false, err
		} else if len(threads) == 0 {
			continue
		}
		q, err := work.OpenPermission(a.tx, agent, threads[0])
		switch {
		case err != nil:
			return false, err
		case q.Addressee != a.From.String():
		case a.onlyCopies(agent) && a.words.soleLine != "no":
		case a.words.allows():
			return true, e.tell(a,
				"Nothing was allowed, since that was no reply to "+agent+"'s question. Reply yes to the mail that asks it, and leave its text quoted.")
		default:
			a.refuses = q
			return false, question.Close(a.tx, question.Permission, q.About, question.Answered)
		}
	}
	return false, nil
}

// review carries out a reviewer's reply, and confirms it.
func (e *Exchange) review(a *arrival, q question.Question) (err error) {
	if err := e.work.CheckReviewer(q); err != nil {
		return err
	}
	var text string
	switch a.words.soleLine {
	case "send":
		text = textutil.Paragraphs("The draft is sent.", unused(a.words.further))
		err = e.work.SendDraft(a.tx, q.About)
	case "discard":
		text = textutil.Paragraphs("The draft is discarded, and nothing is mailed.", unused(a.words.further))
		err = e.work.DiscardDraft(a.tx, q.About)
	default:
		text = "The draft has gone back to " + q.Agent + " with your note. You will get the next one."
		err = e.work.RedoDraft(a.tx, q.About, q.Addressee, a.settings.Conceal(a.Message.Text))
	}
	if err != nil {
		return err
	}
	return e.post.Notify(a.tx, notice.Notice{Original: originalOf(a.settings, a.Verdict, q.Agent), Text: text, Class: notice.Routine})
}
