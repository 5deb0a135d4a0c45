package work

import (
	"context"
	"slices"

	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
	"correo/agents/workspace"
)

// Report is what Correo has seen of the work behind an answer. It is kept apart from the agent's words.
type Report struct {
	runner.Activity
	Change  *workspace.Change `json:"change,omitempty"`  // if the agent works in a clone
	Unsaved bool              `json:"unsaved,omitempty"` // it does, and that could not be saved
	// ByOperator marks an answer that the operator wrote in the agent's place.
	ByOperator bool `json:"by_operator,omitempty"`
}

// ReportOn returns the report on an answer, or the zero Report.
func ReportOn(ctx context.Context, q store.Querier, answer int64) (report Report, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce((SELECT report FROM reports WHERE answer = ?), '{}')`, answer).Scan(store.JSON(&report))
	return report, err
}

// recordActivity adds a try to what its turn has done.
func recordActivity(tx *store.Tx, turn int64, try runner.Activity) error {
	activity, err := activityOf(tx, turn)
	if err != nil {
		return err
	}
	activity.Add(try)
	_, err = tx.Exec(`UPDATE turns SET activity = ? WHERE id = ?`, store.JSON(&activity), turn)
	return err
}

func activityOf(tx *store.Tx, turn int64) (activity runner.Activity, err error) {
	err = tx.QueryRow(`SELECT activity FROM turns WHERE id = ?`, turn).Scan(store.JSON(&activity))
	return activity, err
}

// saveReport also covers the turns of the mail that r has taken over, since its answer is for those too.
func (s *Service) saveReport(tx *store.Tx, r Request, answer int64, result runner.Result) error {
	turns, err := MergedMessages(tx, r)
	if err != nil {
		return err
	}
	report := Report{Change: result.Change, Unsaved: result.Unsaved}
	for _, turn := range append(turns, r.Turn) {
		activity, err := activityOf(tx, turn)
		if err != nil {
			return err
		}
		report.Add(activity)
	}
	opened, err := s.OpenedHosts(tx, r) // perhaps between two tries
	if err != nil {
		return err
	}
	report.RefusedHosts = slices.DeleteFunc(report.RefusedHosts, func(b proxy.Refusal) bool { return !b.Private && slices.Contains(opened, b.Host) })
	_, err = tx.Exec(`INSERT INTO reports VALUES (?, ?)`, answer, store.JSON(&report))
	return err
}

// tellWhatIsLeft follows a stop. The turn was still running when its sender was told of that.
func (s *Service) tellWhatIsLeft(tx *store.Tx, r Request, result runner.Result) error {
	if r.State != Cancelled || !result.Changed || r.From.Kind != inbox.Email || s.fromUnlisted(r) {
		return nil
	}
	r.Left = result.Change
	return s.notify(tx, r, "", r.Agent+" has stopped.")
}

// LastPassed returns the commit in the latest answer of r's conversation that was mailed, or "". No other has met a reviewer.
func LastPassed(tx *store.Tx, r Request) (string, error) {
	return store.Column[string](tx.QueryRow(`SELECT coalesce((SELECT report ->> '$.change.commit'
		FROM requests JOIN turns ON turns.request = requests.id JOIN reports ON reports.answer = turns.reply
		WHERE agent = ? AND thread = ? AND from_kind NOT IN ('instance', 'operator')
		AND report -> 'change' IS NOT NULL AND turns.reply NOT IN (SELECT id FROM drafts)
		ORDER BY turns.reply DESC LIMIT 1), '')`, r.Agent, r.Thread))
}
