package mail

import (
	"slices"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// reaches waits until the request with that subject is in a state.
func (r *rig) reaches(subject string, state history.State) (found history.Request) {
	r.t.Helper()
	r.until(subject+" to be "+string(state), func(control.Update) bool {
		return slices.ContainsFunc(must(r.Requests(r.ctx, 50))(r.t), func(one history.Request) bool {
			found = one
			return one.Subject == subject && one.State == state
		})
	})
	return found
}

func TestARequestHasOneStateFromArrivalToDelivery(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) {
		c.Agents[0].Review = true
		c.Agents[1].Command, c.Agents[1].Limits.TurnsPerDay = sh("echo no key >&2; exit 1"), 1
	})
	const clerk = "agents+clerk@plane.test"
	id := r.Send(letter{Subject: "Refund", Header: []string{"Cc: " + mailtest.Bo + ", stranger@example.org"}})
	draft := r.reaches("Refund", history.Draft)
	r.Send(letter{To: clerk, Subject: "Deploy"})
	failed := r.reaches("Deploy", history.Failed)
	holds(t, failed.Cause, "no key")
	r.Send(letter{To: clerk, Subject: "Again"})
	holds(t, r.reaches("Again", history.Held).Cause, "turns_per_day")

	pending := func(want int) {
		t.Helper()
		if got := must(r.Requests(r.ctx, 0))(t); len(got) != want {
			t.Fatalf("%d requests need the operator, want %d: %+v", len(got), want, got)
		}
	}
	pending(3)
	must(r.Dismiss(r.ctx, failed.ID))(t)
	pending(2)
	must(r.RetryTurn(r.ctx, failed.Turn))(t)
	r.reaches("Deploy", history.Failed)
	pending(3)

	holds(t, strings.Join(must(r.Drafts(r.ctx))(t)[0].Recipients, " "), mailtest.Ana+" "+mailtest.Bo, "!stranger")
	must(r.EditDraft(r.ctx, control.DraftText{Draft: draft.Draft, Text: "Refunded in full."}))(t)
	must(r.SendDraft(r.ctx, draft.Draft))(t)
	holds(t, r.ReplyTo(id).Plain, "Refunded in full.")
	r.reaches("Refund", history.Sent)
	pending(2)
}
