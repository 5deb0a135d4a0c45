//go:build unix

package mail

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
	"correo/mail/thread"
)

// cpuTime is that of this process, and so not of the agents.
func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	mailtest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

func benchRig(b *testing.B) *rig {
	r := newRig(b, mailtest.Loopback(b), func(o *Options) { o.Intervals.Sweep = 0 })
	r.ctx = b.Context()
	must(r.Allow(r.ctx, "example.com"))(b)
	r.edit(func(c *config.Config) { c.Limits.TurnsPerDay = 1e6 })
	return r
}

// queue gives scout requests from 20 senders, each in a thread of its own.
func (r *rig) queue(requests int) {
	mailtest.Must(r.t, r.engine.db.Write(r.ctx, func(tx *store.Tx) error {
		for i := range requests {
			sender := inbox.Party{Kind: inbox.Email, ID: fmt.Sprintf("sender%d@example.com", i%20)}
			m := must(r.engine.work.Admit(tx, work.Incoming{From: sender, Agent: "scout", Text: "Hello."}))(r.t)
			original := thread.Original{Agent: "scout", Mailbox: mailtest.Scout, Sender: mailtest.Ana, Entry: sender.ID}
			mailtest.Must(r.t, original.Save(tx, m.ID))
		}
		return nil
	}))
}

// BenchmarkQueue gives the CPU time of a turn and its answer, with so many more behind it. Run it with -benchtime 100x.
func BenchmarkQueue(b *testing.B) {
	for _, queued := range []int{200, 20_000} {
		b.Run(fmt.Sprint(queued), func(b *testing.B) {
			r := benchRig(b)
			r.queue(queued)
			answers, before := 0, cpuTime(b)
			for b.Loop() {
				answers++
				r.Server.Replies.Await(b, "the next answer", countsTo(answers))
			}
			b.ReportMetric(float64(cpuTime(b)-before)/1e6/float64(answers), "cpu-ms/turn")
		})
	}
}

func countsTo(n int) func(mailtest.Reply) bool {
	seen := map[string]bool{}
	return func(r mailtest.Reply) bool {
		seen[r.Header.MessageID()] = true
		return len(seen) >= n
	}
}

// BenchmarkBesideHeld times a mail to clerk and its answer, while a limit holds so many requests to scout.
func BenchmarkBesideHeld(b *testing.B) {
	for _, held := range []int{0, 1000} {
		b.Run(fmt.Sprint(held), func(b *testing.B) {
			r := benchRig(b)
			r.edit(func(c *config.Config) { c.Agents[0].Limits.TurnsPerDay = 1 })
			r.ask(letter{Body: "The one turn."})
			r.queue(held)
			r.until("all to be held", func(u control.Update) bool { return u.Status.Agents[0].Held == held })
			for b.Loop() {
				r.ask(letter{To: "agents+clerk@plane.test", Body: "Hello."})
			}
		})
	}
}

// BenchmarkEdit times two edits of config.yaml, which has 500 entries, 20 agents and 100 schedules so many times over.
func BenchmarkEdit(b *testing.B) {
	for _, times := range []int{1, 10} {
		r := benchRig(b)
		r.edit(func(c *config.Config) {
			for i := range 500 * times {
				c.Allow = append(c.Allow, fmt.Sprintf("person%d@example.org", i))
			}
			for i := range 20 * times {
				c.Agents = append(c.Agents, config.Agent{Name: fmt.Sprint("agent", i), Command: echo})
			}
			for i := range 100 * times {
				s := standup(fmt.Sprintf("person%d@example.org", 5*i))
				s.Name, s.Agent = fmt.Sprint("schedule", i), fmt.Sprint("agent", i/5)
				c.Schedules = append(c.Schedules, s)
			}
		})
		b.Run(fmt.Sprint("allow/", times), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				must(r.Allow(r.ctx, fmt.Sprintf("new%d@example.org", i)))(b)
			}
		})
		b.Run(fmt.Sprint("agent/", times), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				must(r.EditAgent(r.ctx, config.Agent{Name: "agent1", Command: echo, Description: fmt.Sprint("Edit ", i)}))(b)
			}
		})
		r.stop()
	}
}
