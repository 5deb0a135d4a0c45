package outbox

import (
	"context"
	"errors"
	"testing"
	"time"

	"correo/mail/carrier"
)

type tracked struct{ plain }

func (tracked) Name() string { return "resend" }

func (t tracked) Track(_ context.Context, sent carrier.Sent) (carrier.Delivery, error) {
	t.note("track", sent.ID)
	return get(t.rig, &t.fate)()
}

func (r *rig) report(delivery carrier.Delivery, err error) {
	set[carrier.Carrier](r, &r.way, tracked{plain{r}})
	set(r, &r.fate, func() (carrier.Delivery, error) { return delivery, err })
}

func TestDeliveryIsFollowedAcrossRestarts(t *testing.T) {
	scenario(t, func(r *rig) {
		r.report(carrier.Delivery{MessageID: "theirs"}, nil)
		r.queue("a")
		r.after(5 * time.Second)
		r.restart()
		r.report(carrier.Delivery{Fate: carrier.Delayed, Reason: "greylisted"}, nil)
		r.after(5 * time.Second)
		r.is("a", Delayed, "greylisted")
		r.report(carrier.Delivery{Fate: carrier.Delivered}, nil)
		r.after(24 * time.Hour)
		r.expect("track", "id-a@2s id-a@4s id-a@8s id-a@16s id-a@30m16s")
		r.expect("state", "queued@0s accepted@0s delayed@8s delivered@16s")
		r.expect("renamed", "a>theirs@2s")
	})
}

func TestBounceMayFollowDelivery(t *testing.T) {
	scenario(t, func(r *rig) {
		r.report(carrier.Delivery{Fate: carrier.Delivered}, nil)
		r.queue("a")
		r.after(time.Minute)
		r.report(carrier.Delivery{Fate: carrier.Bounced, Reason: "mailbox full"}, nil)
		r.after(time.Hour)
		r.is("a", Bounced, "mailbox full")
	})
}

func TestTrackingKeepsItsPaceAndTheCarriersWait(t *testing.T) {
	scenario(t, func(r *rig) {
		r.report(carrier.Delivery{}, &carrier.Error{Kind: carrier.Unavailable, Wait: time.Minute, Err: errors.New("slow down")})
		r.queue("a", "b")
		r.after(3 * time.Second)
		r.report(carrier.Delivery{Fate: carrier.Delivered}, nil)
		r.after(2 * time.Minute)
		r.expect("track", "id-a@2s id-b@1m2s id-a@1m3s")
	})
}

func TestDeliveryUnknown(t *testing.T) {
	for detail, arrange := range map[string]func(*rig){
		"can send but not look up": func(r *rig) { r.report(carrier.Delivery{}, carrier.ErrUntracked) },
		"carrier was changed":      func(r *rig) { set[carrier.Carrier](r, &r.way, plain{r}) },
		"no delivery in three":     func(*rig) {},
	} {
		scenario(t, func(r *rig) {
			r.report(carrier.Delivery{}, nil)
			r.queue("a")
			arrange(r)
			r.after(4 * 24 * time.Hour)
			r.is("a", Unknown, detail)
			if r.Health().Failing || len(r.saw("track")) > 100 {
				t.Errorf("%s: %d questions, %+v", detail, len(r.saw("track")), r.Health())
			}
		})
	}
}
