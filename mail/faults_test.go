//go:build unix

package mail

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"correo/agents/base/suite"
	"correo/mail/config"
	"correo/mail/feed"
	"correo/mail/mailtest"
)

var (
	faultSeed = flag.Uint64("faults.seed", 1, "the seed of the fault run")
	faultLong = flag.Bool("faults.long", false, "admit most of the fault run's mail, under many more faults")
)

// onceAfter applies a fault to the first line for which ready is true.
func onceAfter(ready func(*mailtest.Line) bool, fault func(*mailtest.Line)) func(*mailtest.Line) {
	var done bool
	return func(l *mailtest.Line) {
		if !done && ready(l) {
			done = true
			fault(l)
		}
	}
}

// TestFaultRun pushes mail through while everything that can fail does.
// The seed fixes the mail and the order of the faults, but not where each lands.
func TestFaultRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, mailtest.Best(t))
	r.ctx = context.WithoutCancel(r.ctx) // each wait has its own limit
	r.edit(func(c *config.Config) { c.Limits.TurnsPerDay = 1e6 })
	imap, smtp := r.viaProxies()
	signal, _ := r.spawn()
	defer func() {
		if update, _ := r.Next(r.ctx, feed.Cursor{}); t.Failed() {
			for _, line := range update.Events {
				if line.Level == feed.Warning || line.Level == feed.Bad || line.Kind == feed.Drops {
					t.Log(line.At.Format(time.TimeOnly), line.Text, line.Count)
				}
			}
		}
	}()

	begins := func(prefix string) func(*mailtest.Line) bool {
		return func(l *mailtest.Line) bool { return strings.HasPrefix(l.Text, prefix) }
	}
	cut := func(l *mailtest.Line) { l.Cut = true }
	faults := []func(){
		func() { signal(syscall.SIGKILL); signal, _ = r.spawn() },
		func() { imap.SetDown(false); smtp.SetDown(false) },
		func() {
			imap.SetRule(onceAfter(func(l *mailtest.Line) bool { return strings.Contains(l.Text, "BODY[") }, cut))
		},
		imap.Stall,
		r.Restart,
		r.Renumber,
		func() { smtp.SetRule(onceAfter(begins("DATA"), refuse("DATA", "451 4.3.0 try later"))) },
		func() { smtp.SetRule(onceAfter(begins(".\r\n"), cut)) },
	}
	dropped := []letter{{From: "eve@example.org"}, {Forged: true}, {To: "agents+billing@plane.test"}, {Header: []string{"Precedence: bulk"}}}

	mails, bursts, percentAdmitted := 160, len(faults), 15
	switch {
	case *faultLong:
		mails, bursts, percentAdmitted = 1000, 5*len(faults), 90
	case suite.Whole():
		mails, percentAdmitted = 1000, 8
	}
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	var order []int
	var admitted []string
	for range bursts {
		first := len(admitted)
		for i := range mails / bursts {
			if i == 0 || random.IntN(100) < percentAdmitted {
				admitted = append(admitted, r.Send(letter{To: fmt.Sprintf("agents+%s@plane.test", []string{"scout", "clerk"}[random.IntN(2)])}))
			} else {
				r.Send(dropped[random.IntN(len(dropped))])
			}
			if i == mails/bursts/2 {
				if len(order) == 0 {
					order = random.Perm(len(faults))
				}
				faults[order[0]]()
				order = order[1:]
			}
		}
		r.ReplyTo(admitted[first]) // so that each fault meets an engine at work
	}
	for _, id := range admitted {
		holds(t, r.ReplyTo(id).Plain, " in ", "[Correo] Mail from")
	}
	signal(syscall.SIGTERM)
	r.start()
	r.quiet()

	answers, twice := map[string]string{}, 0
	for _, reply := range r.Server.Replies.All() {
		question, id := reply.Header.InReplyTo(), reply.Header.MessageID()
		if strings.Contains(reply.Plain, "no agent called `billing`") {
			continue
		}
		if earlier, again := answers[question]; again && earlier != id {
			t.Errorf("%s was answered under two ids", question)
		} else if again {
			twice++
		}
		answers[question] = id
	}
	if len(answers) != len(admitted) {
		t.Errorf("%d mails were answered, and %d admitted", len(answers), len(admitted))
	}
	t.Logf("%d of %d mails admitted and answered under %d faults; %d answers went out twice, under one id", len(admitted), mails, bursts, twice)
}
