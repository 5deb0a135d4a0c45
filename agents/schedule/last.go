package schedule

import (
	"fmt"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/store"
)

// reportChars bounds what a run is given of the last report.
const reportChars = 16_000

// lastReport tells a run what its readers last got, so that it can say what is new. It is "" if no report is kept.
// Only one that was mailed to all of them counts, so that a new reader learns nothing that was meant for others.
func (r row) lastReport(tx *store.Tx, readers []string) (string, error) {
	answer, err := store.Column[int64](tx.QueryRow(`SELECT coalesce(max(answer), 0) FROM schedule_runs JOIN requests ON requests.id = schedule_runs.request
		WHERE root = ? AND agent = ? AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT EXISTS (
			SELECT 1 FROM deliveries WHERE deliveries.request = requests.id AND recipient = value COLLATE NOCASE))`,
		r.root, r.Agent, store.JSON(&readers)))
	if err != nil || answer == 0 {
		return "", err
	}
	excerpts, err := inbox.Excerpts(store.InTx, tx, []int64{answer}, reportChars)
	if err != nil {
		return "", err
	}
	report := excerpts[answer]
	return fmt.Sprintf("[Correo] Your last report was written on %s. Its readers have it, so say what is new.\n%s",
		r.inZone(report.CreatedAt).Format("Monday 2006-01-02 15:04 MST"), textutil.Fence("your last report", report.Text)), nil
}
