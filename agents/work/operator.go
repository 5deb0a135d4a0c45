package work

import (
	"context"
	"strings"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Tell gives an agent the operator's words in the conversation of a turn. Nothing is mailed. If that turn
// has yet to start, or to go on after a question, it gets them. Otherwise they are a turn of their own.
func (s *Service) Tell(ctx context.Context, turn int64, text string) (ownTurn bool, err error) {
	if err := refusal.Blank("something to tell the agent", text); err != nil {
		return false, err
	}
	text = strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		r, err := leading(tx, turn)
		if err != nil {
			return err
		}
		a, configured := s.roster.Named(r.Agent)
		if !configured {
			return errAgentRemoved(r)
		}
		ownTurn = a.Pull || !r.State.oneOf(Queued, Held, Asking)
		if ownTurn {
			_, err := s.Admit(tx, Incoming{From: operator, Agent: r.Agent, Thread: r.Thread, Subject: r.Subject, Text: text})
			return err
		}
		return s.addOperatorsNote(tx, r, text)
	})
	return ownTurn, err
}

// leading returns a turn's request, or the one whose outcome that shares.
func leading(tx *store.Tx, turn int64) (Request, error) {
	r, err := OfTurn(store.InTx, tx, turn)
	if err != nil || r.MergedInto == 0 {
		return r, err
	}
	return Load(tx, r.MergedInto)
}

func (s *Service) addOperatorsNote(tx *store.Tx, r Request, text string) error {
	note, err := s.messages.Add(tx, inbox.Message{
		From: operator, To: inbox.Party{Kind: inbox.Instance, ID: directory.AgentID(r.Agent)},
		Type: inbox.Note, Status: inbox.Completed, StatusNote: inbox.Told, InReplyTo: r.ID, Thread: r.Thread, Subject: r.Subject, Text: text,
	}, nil)
	if err != nil {
		return err
	}
	return s.markRead(tx, note.ID)
}

// OperatorsNotes lists what the operator has told the agent about r, and about the mail that r has taken over.
func OperatorsNotes(tx *store.Tx, r Request) ([]string, error) {
	return store.All(store.InTx, tx, store.Column[string], `SELECT text FROM messages WHERE type = 'note' AND status_note = ?2
		AND in_reply_to IN (SELECT id FROM requests WHERE id = ?1 OR merged_into = ?1 AND merged_into > 0) ORDER BY id`, r.ID, inbox.Told)
}

// AnswerInstead sends the operator's words to all who asked, in the agent's place. Whatever the agent
// still had to do for the request ends, and its drafts go. After an answer, this is a further one.
// It returns the request as it was before.
func (s *Service) AnswerInstead(ctx context.Context, turn int64, text string) (before Request, err error) {
	if err := refusal.Blank("an answer", text); err != nil {
		return before, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		if before, err = leading(tx, turn); err != nil {
			return err
		}
		r := before
		if err := s.checkAnswerable(r); err != nil {
			return err
		}
		if err := s.takeFromAgent(tx, r); err != nil {
			return err
		}
		if r.State.GivenUp() { // nothing leads from there to an answer, but by a new start
			if err := s.move(tx, &r, Queued, ""); err != nil {
				return err
			}
		}
		answer, err := s.addOperatorsAnswer(tx, r, strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"))
		if err != nil {
			return err
		}
		s.announce(tx, r, OperatorAnswered, answer.Text)
		if err := s.deliverAnswer(tx, &r, answer); err != nil {
			return err
		}
		if r.State.mailed() {
			return s.followMail(tx, &r)
		}
		return s.markAnswered(tx, &r)
	})
	return before, err
}

func (s *Service) checkAnswerable(r Request) error {
	if r.From.Kind == inbox.Operator {
		return refusal.Conflict.Errorf("turn %d is your own, so there is nobody to answer", r.Turn)
	}
	if s.fromUnlisted(r) {
		return refusal.Conflict.Errorf("%s is no longer on the list, and Correo writes to nobody else; allow them again first", r.From.ID)
	}
	return nil
}

// takeFromAgent ends the agent's work on a request, and has those that were given up with it share the answer to come.
func (s *Service) takeFromAgent(tx *store.Tx, r Request) error {
	s.processes.stopAfterCommit(tx, r.ID)
	if err := s.deleteDrafts(tx, r.ID); err != nil {
		return err
	}
	if err := s.passOverTurns(tx, r); err != nil {
		return err
	}
	if err := s.post.GiveUp(tx, r.ID); err != nil {
		return err
	}
	if err := s.abandonAll(tx, "", inbox.StemmingFrom(r.ID)); err != nil {
		return err
	}
	if err := s.unmerge(tx, r, s.fromUnlisted); err != nil {
		return err
	}
	return each(tx, func(merged Request) error {
		return s.move(tx, &merged, Merged, "")
	}, `merged_into = ? AND merged_into > 0 AND state IN ('failed', 'cancelled', 'expired')`, r.ID)
}

func (s *Service) addOperatorsAnswer(tx *store.Tx, r Request, text string) (inbox.Message, error) {
	request, err := inbox.Load(store.InTx, tx, r.ID)
	if err != nil {
		return request, err
	}
	if !r.From.Kind.Mailed() { // a colleague gets no report
		text = "[Correo] The operator wrote this answer, and " + r.Agent + " did not.\n\n" + text
	}
	answer, err := s.messages.AddAnswer(tx, request, inbox.Answer{Text: text})
	if err != nil {
		return answer, err
	}
	_, err = tx.Exec(`INSERT INTO reports VALUES (?, ?)`, answer.ID, store.JSON(&Report{ByOperator: true}))
	return answer, err
}

// OperatorsAnswers lists what the operator has answered in r's conversation since the agent last did.
func OperatorsAnswers(tx *store.Tx, r Request) ([]string, error) {
	return store.All(store.InTx, tx, store.Column[string], `SELECT text FROM requests
		JOIN messages ON in_reply_to = requests.id JOIN reports ON reports.answer = messages.id
		WHERE agent = ?1 AND requests.thread = ?2 AND report ->> 'by_operator'
		AND messages.id > (SELECT max(reply) FROM requests JOIN turns ON request = requests.id WHERE agent = ?1 AND thread = ?2)
		ORDER BY messages.id`, r.Agent, r.Thread)
}
