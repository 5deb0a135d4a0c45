package mail

import (
	"fmt"
	"testing"

	"correo/mail/carrier"
	"correo/mail/carrier/carriertest"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/mailtest"
	"correo/mail/outbox"
)

func (r *rig) latestReply(state outbox.State) outbox.Entry {
	r.t.Helper()
	return r.until(string(state), func(u control.Update) bool {
		return len(u.Status.Sending.Replies) > 0 && u.Status.Sending.Replies[0].State == state
	}).Sending.Replies[0]
}

func TestRepliesWaitForAGoodKeyAndAreTracked(t *testing.T) {
	t.Parallel()
	for _, service := range carrier.Services() {
		t.Run(service.Name, func(t *testing.T) {
			r, api := quick(t), carriertest.Start(t, service.Name)
			api.Set(carriertest.Behaviour{Fate: carrier.Delivered})
			set := must(r.SetCarrier(r.ctx, control.CarrierChoice{
				Carrier: config.Carrier{Name: service.Name, Domain: carriertest.Domain, URL: api.URL}, Key: "wrong-key",
			}))(t)
			holds(t, set.Text, service.Key, "does not work yet", "!wrong-key")

			r.Send(letter{ID: "q@example.com"})
			r.latestReply(outbox.Queued)
			r.until("a red dot", func(u control.Update) bool { return u.Status.Sending.State == control.SendingFailing })
			holds(t, must(r.SetSecret(r.ctx, control.Secret{Name: service.Key, Value: carriertest.Key + "\n"}))(t).Text, "passed its check")
			entry := r.latestReply(outbox.Delivered)
			sent := api.Mails()[0]
			if sent.From != "agents+scout@"+carriertest.Domain || sent.ReplyTo != mailtest.Scout || sent.InReplyTo != "<q@example.com>" {
				t.Errorf("sent %+v", sent)
			}
			lines := must(r.Conversation(r.ctx, control.Thread{Agent: "scout", Thread: entry.Thread}))(t)
			if len(lines) != 2 || lines[1].Delivery == nil || lines[1].Delivery.State != outbox.Delivered {
				t.Errorf("conversation = %+v", lines)
			}

			// The answer to it names only the id that its recipient saw.
			arrival := api.Arrival()
			r.Send(letter{To: mailtest.Mailbox, Header: []string{"In-Reply-To: " + sent.MessageID}})
			<-arrival
			holds(t, api.Mails()[1].Text, "scout in "+entry.Thread)
			holds(t, fmt.Sprint(must(r.Next(r.ctx, feed.Cursor{}))(t)), "!"+carriertest.Key, "!wrong-key")
		})
	}
}

func TestAPermanentFailureStaysVisibleAndCanBeRetried(t *testing.T) {
	r := quick(t)
	proxy, _ := r.viaProxy(refuse("RCPT", "550 5.1.1 mailbox is closed"))
	id := r.Send(letter{})
	r.latestReply(outbox.Failed)
	r.restart()
	failed := r.latestReply(outbox.Failed)
	holds(t, failed.Detail, "mailbox is closed")
	proxy.SetRule(nil)
	must(r.RetrySend(r.ctx, failed.ID))(t)
	r.ReplyTo(id)
}

func TestABounceIsMatchedToItsReply(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		answer := r.ask(letter{})
		r.latestReply(outbox.Accepted)
		r.Send(bounceOf(answer, mailtest.Ana))
		holds(t, r.latestReply(outbox.Bounced).Detail, "over quota")
		r.says("reply to ana@example.com bounced")
		if dropped := r.settle(1).Dropped; dropped != 0 {
			t.Errorf("%d mails count as dropped", dropped)
		}
	})
}

func TestAFaultThatTheDoctorMetPassesByItself(t *testing.T) {
	t.Parallel()
	r := bare(t, mailtest.Loopback(t))
	proxy, m := r.Proxy(r.SMTP), r.mailbox()
	m.SMTP = proxy.URL
	r.connect(m)
	r.until("sending to be ready", func(u control.Update) bool { return u.Status.Sending.State == control.SendingReady })
	proxy.SetDown(true)
	must(r.Doctor(r.ctx))(t)
	if s := must(r.Status(r.ctx))(t); !hasProblem(s, health.Sending) {
		t.Fatalf("the problems are %v", s.Health)
	}
	proxy.SetDown(false)
	r.until("sending to be back", func(u control.Update) bool { return !hasProblem(u.Status, health.Sending) })
}
