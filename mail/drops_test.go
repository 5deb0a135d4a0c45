package mail

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/mailtest"
)

func TestOnlyOnePlainAddressIsAllowedByADrop(t *testing.T) {
	r := quick(t)
	for i, from := range []string{`*@other.example`, `"x@other.example,eve"@other.example`, `"a b"@other.example`} {
		r.Arrive("eve@other.example", mailtest.Scout, letter{From: from, To: mailtest.Scout, ID: fmt.Sprint(i, "@other.example")}.Bytes())
		if _, err := r.AllowDropped(r.ctx, r.dropped(gate.NotListed, i+1).ID); err == nil {
			t.Errorf("%s was allowed", from)
		}
	}
	r.Send(letter{From: "Dana@other.example"})
	must(r.AllowDropped(r.ctx, r.dropped(gate.NotListed, 4).ID))(t)
	if got := r.quiet().Allow; !slices.Equal(got, []string{mailtest.Ana, mailtest.Bo, "dana@other.example"}) {
		t.Errorf("the list is %v", got)
	}
	holds(t, must(r.Allow(r.ctx, "noreply@other.example"))(t).Text, "automatic mail is never read")
}

func TestAWildcardSenderCannotPair(t *testing.T) {
	t.Parallel()
	r := bare(t, mailtest.Best(t))
	r.connect(r.mailbox())
	r.Send(letter{From: "*@example.com", Subject: r.quiet().Phrase})
	if status := r.until("a refusal", func(u control.Update) bool { return u.Status.PairingRefused != "" }); len(status.Allow) > 0 {
		t.Errorf("the list is %v", status.Allow)
	}
}

func TestWhyAndWaitingMail(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		const dana = mailtest.Dana
		s.Send(letter{From: dana, Subject: "Before the connection"})
		r := newRig(t, s)
		why := func(want ...string) {
			t.Helper()
			found, got := must(r.Why(r.ctx, "Dana <DANA@example.com>"))(t), []string{}
			for _, m := range found.Mails {
				got = append(got, fmt.Sprintf("%s: %v %s %s", m.Subject, m.Admitted, m.State, m.Reason))
			}
			if slices.Sort(got); !slices.Equal(got, want) || found.Incomplete != "" {
				t.Errorf("got %q %s; want %q", got, found.Incomplete, want)
			}
		}
		contract := r.Send(letter{From: dana, Subject: "Contract"})
		r.Send(letter{From: dana, Subject: "Forged", Forged: true})
		r.Send(letter{From: dana, Subject: "Holiday", Header: []string{"Auto-Submitted: auto-replied"}})
		r.Send(letter{From: "other" + dana, Subject: "Someone else"})
		r.dropped(gate.NotListed, 4)
		unlisted := []string{"Contract: false dropped not_listed", "Forged: false dropped not_listed", "Holiday: false dropped not_listed"}
		why(unlisted...)
		r.engine.feed.Prune(time.Now().Add(time.Hour)) // memory runs out
		why(unlisted...)

		must(r.Allow(r.ctx, dana))(t)
		if waiting := must(r.Waiting(r.ctx, dana))(t).Mails; len(waiting) != 2 {
			t.Errorf("waiting: %+v", waiting)
		}
		holds(t, must(r.AnswerWaiting(r.ctx, dana))(t).Text, "2 waiting mails")
		r.ReplyTo(contract)
		r.dropped(gate.Unsigned, 1)
		holds(t, must(r.AnswerWaiting(r.ctx, dana))(t).Text, "No mail")
		r.settle(1)
		why("Contract: true sent ", "Forged: false dropped unsigned", unlisted[2])

		mailtest.Must(t, r.engine.prune(r.ctx, time.Now().AddDate(10, 0, 0)))
		why("Contract: true read ", "Forged: false dropped unsigned", unlisted[2])
	})
}

func TestADropThatWasAnsweredSaysSoAndTotalsOutliveARestart(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Allow = config.Entries{mailtest.Ana} })
	id := r.Send(letter{From: mailtest.Bo})
	must(r.AnswerWaiting(r.ctx, must(r.AllowDropped(r.ctx, r.dropped(gate.NotListed, 1).ID))(t).Entry))(t)
	r.ReplyTo(id)
	r.settle(1)
	r.restart()
	if senders := must(r.DropSenders(r.ctx, gate.NotListed))(t); len(senders) != 1 || senders[0].State != history.Sent {
		t.Errorf("%+v", senders)
	}
	if s := r.quiet(); len(s.Drops) != 0 || len(s.DropTotals) != 1 || s.DropTotals[0].Week != 1 || s.Today.Answered != 1 {
		t.Errorf("since the start %+v, by day %+v and %+v", s.Drops, s.DropTotals, s.Today)
	}
}

func TestASignerIsLearnedOnlyFromAReplyThatHoldsTheCode(t *testing.T) {
	r := quick(t)
	signedBy := func(tenant string, l letter) string {
		l.ID = rand.Text() + "@example.com"
		r.Arrive(mailtest.Ana, mailtest.Mailbox, must(r.Sign(tenant+".onmicrosoft.com", l.Bytes()))(t))
		return l.ID
	}
	asked := signedBy("example", letter{Subject: "Genuine"})
	signedBy("forger", letter{Subject: "Forged"})
	drop := r.dropped(gate.Unsigned, 2)
	holds(t, must(r.Cure(r.ctx, drop.ID))(t).Text, "Nothing changes until they reply")
	if _, err := r.Cure(r.ctx, drop.ID); err == nil {
		t.Error("a second confirmation was sent")
	}
	confirmation := r.mailWith(mailtest.Ana, "Correo question")

	automatic := confirmation.Answer("I am away.\n\n" + confirmation.Plain)
	automatic.Header = append(automatic.Header, "Auto-Submitted: auto-replied")
	signedBy("example", automatic)
	signedBy("forger", confirmation.Answer("Correo question AAAAAAAAAAAA"))
	r.dropped(gate.Unsigned, 3)
	if signers := r.quiet().Mailbox.Signers; len(signers) > 0 {
		t.Fatalf("learned %v", signers)
	}

	signedBy("example", confirmation.Answer("Here I am.\n\n> "+strings.ReplaceAll(confirmation.Plain, "\n", "\n> ")))
	r.says("the key of example.onmicrosoft.com now stands for example.com")
	r.ReplyTo(asked)
	r.restart()
	r.connect(r.mailbox())
	if signers := r.settle(3).Mailbox.Signers; signers["example.com"] != "example.onmicrosoft.com" {
		t.Errorf("the signers are %v", signers)
	}
	if mails := must(r.Why(r.ctx, mailtest.Ana))(t).Mails; slices.ContainsFunc(mails, func(m control.Mail) bool { return strings.Contains(m.Why, "earlier settings") }) {
		t.Errorf("the confirmation counts as dropped: %+v", mails)
	}
	if checks := must(r.Doctor(r.ctx))(t); !slices.ContainsFunc(checks, func(c control.Check) bool { return strings.Contains(c.Remedy, "mailbox.signers") }) {
		t.Errorf("the doctor passes over the signer: %+v", checks)
	}
}

func TestATeamsListWithOneBadEntrySaysThatNobodyWasAdded(t *testing.T) {
	r := quick(t)
	_, err := r.Allow(r.ctx, "cy@example.com\n*@gmail.com\n")
	holds(t, fmt.Sprint(err), "nobody was added", "gmail.com is a public provider")
	holds(t, must(r.Allow(r.ctx, "cy@example.com"))(t).Text, "may now instruct")
}
