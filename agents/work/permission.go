package work

import (
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/runner/tool"
	"correo/agents/store"
)

// askPermission stops a request at a call that must be allowed, and asks whoever made
// it. If that is no person, the question waits for the operator.
func (s *Service) askPermission(tx *store.Tx, r Request, call tool.Permission, afterRestore bool) error {
	q := question.Question{
		Kind: question.Permission, About: r.Turn, Request: r.ID, Agent: r.Agent, Thread: r.Thread,
		Topic: call.Tool, Text: call.Action, Reason: call.Reason, Diff: call.Diff, InFolder: call.InFolder,
	}
	if r.From.Kind.Person() {
		q.Addressee = r.From.ID
	}
	q, err := question.Ask(tx, q, s.now())
	if err != nil {
		return err
	}
	if q.Addressee != "" {
		q.AfterRestore = afterRestore
		if err := s.post.Ask(tx, q); err != nil {
			return err
		}
	}
	r.Handover, r.Question = Handover{Asked: &call}, q.ID
	s.announce(tx, r, TurnAsked, Label(call.Action))
	if err := s.move(tx, &r, Asking, "wants to run "+Label(call.Action)); err != nil {
		return err
	}
	return s.ExplainQuestion(tx, r.Agent, r.Thread)
}

// AskAgain takes back each permission that was given and not yet used, and asks for it again.
// After a restore, such a call may have been made already.
func (s *Service) AskAgain(tx *store.Tx) error {
	return each(tx, func(r Request) error {
		return s.askPermission(tx, r, *r.Handover.Asked, true)
	}, `state IN ('queued', 'held') AND handover ->> 'allowed'`)
}

// Decide answers a permission, for whoever the caller has found may do so, and queues its
// request again. A note goes to the agent with a refusal.
func (s *Service) Decide(tx *store.Tx, id int64, allow bool, note string) error {
	q, err := question.Answer(tx, id, s.now())
	if err != nil {
		return err
	}
	if q.Kind != question.Permission {
		return refusal.Invalid.Errorf("question %d asks for no permission; a draft is decided with `correo draft`", id)
	}
	r, err := Load(tx, q.Request)
	if err != nil {
		return err
	}
	r.Handover.Decided = true
	r.Handover.Allowed = allow
	r.Handover.Note, r.Handover.Proviso = note, ""
	r.Again, r.silentSince = false, s.now()
	event := CallRefused
	if allow {
		event = CallAllowed
		r.exempt = true // by the time that a limit lifts, the call may no longer be wanted
	}
	s.announce(tx, r, event, Label(q.Text))
	return s.move(tx, &r, Queued, "")
}

// AllowAlways is a yes that also holds for the rest of the conversation. An empty by is the operator.
func (s *Service) AllowAlways(tx *store.Tx, id int64, by string) error {
	if err := s.Decide(tx, id, true, ""); err != nil {
		return err
	}
	q, err := question.Get(tx, id)
	if err != nil {
		return err
	}
	call := tool.Permission{Tool: q.Topic, Action: q.Text, InFolder: q.InFolder}
	_, err = tx.Exec(`INSERT INTO always_allowed VALUES (?, ?, ?)`, q.Request, by, store.JSON(&call))
	return err
}

// AlwaysAllowed lists what may run unasked in a request's conversation. The word of someone who is off the list does not count.
func (s *Service) AlwaysAllowed(tx *store.Tx, r Request) (calls []tool.Permission, err error) {
	type allowed struct {
		by   string
		call tool.Permission
	}
	all, err := store.All(store.InTx, tx, func(row store.Row) (a allowed, err error) {
		err = row.Scan(&a.by, store.JSON(&a.call))
		return a, err
	}, `SELECT allowed_by, call FROM requests JOIN always_allowed ON request = id WHERE agent = ? AND thread = ?`, r.Agent, r.Thread)
	for _, a := range all {
		if !s.unlisted(a.by) {
			calls = append(calls, a.call)
		}
	}
	return calls, err
}

// OpenPermission returns the question at which a conversation has stopped, or the zero Question.
func OpenPermission(tx *store.Tx, agent, thread string) (question.Question, error) {
	open, err := question.Open(store.InTx, tx, question.Permission)
	for _, q := range open {
		if q.Agent == agent && q.Thread == thread {
			return q, err
		}
	}
	return question.Question{}, err
}

func (s *Service) expireQuestions(tx *store.Tx) error {
	overdue, err := question.Expire(tx, s.now())
	if err != nil {
		return err
	}
	for _, q := range overdue {
		err := each(tx, func(r Request) error {
			notice := r.Agent + "'s question was not answered within a day, so nothing was run."
			if r.From.Kind == inbox.Email {
				notice += " Reply /retry to start again."
				if a, _ := s.roster.Named(r.Agent); a.Workspace.Clone {
					notice += " What it had changed until then is kept on its branch."
				}
			}
			return s.end(tx, r, Expired, reason{cause: "its question was not answered within a day", notice: notice})
		}, `id = ? AND question = ?`, q.Request, q.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// AddToConsent keeps the words that came with a yes, for the agent to read before it makes the call.
func AddToConsent(tx *store.Tx, request int64, words string) error {
	_, err := tx.Exec(`UPDATE requests SET handover = json_set(handover, '$.proviso', ?) WHERE id = ?`, words, request)
	return err
}
