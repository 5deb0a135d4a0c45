package outbox

import (
	"strings"
	"testing"
	"time"

	"correo/mail/carrier"
)

func (r *rig) stalled(want string) {
	r.t.Helper()
	got, err := r.Stalled(r.t.Context(), time.Now())
	if err != nil || !strings.Contains(got, want) || want == "" && got != "" {
		r.t.Errorf("stalled by %q, %v; want %q", got, err, want)
	}
}

func TestThreeRefusalsInARowAreAProblemUntilOneIsAccepted(t *testing.T) {
	for _, kind := range []carrier.Kind{carrier.Rejected, carrier.Later} {
		scenario(t, func(r *rig) {
			r.refuse(kind, 0, "a", "b", "c")
			r.queue("a", "b")
			r.stalled("")
			r.queue("c")
			r.restart()
			r.stalled("the last three replies")
			r.after(time.Millisecond)
			r.queue("d")
			r.stalled("")
		})
	}
}

func TestOneReplyThatWaitsTenMinutesIsAProblem(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Later, 0, "a")
		r.queue("a")
		r.after(9 * time.Minute)
		r.stalled("")
		r.after(2 * time.Minute)
		r.stalled("has waited for over ten minutes: the carrier's words")
		r.queue("b")
		r.stalled("")
	})
}

func TestRetryAllSendsWhatFailedAndWhatWaits(t *testing.T) {
	scenario(t, func(r *rig) {
		r.queue("sent")
		r.refuse(carrier.Rejected, 0)
		r.queue("failed")
		r.refuse(carrier.Later, 0)
		r.queue("waiting")
		r.relent()
		if retried, err := r.RetryAll(r.t.Context()); err != nil || retried != (Retried{Sent: 2}) {
			r.t.Errorf("RetryAll = %+v, %v", retried, err)
		}
		r.after(0)
		r.is("failed", Accepted, "")
		r.is("waiting", Accepted, "")
	})
}
