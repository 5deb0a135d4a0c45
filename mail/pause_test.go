package mail

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// gated waits until a file exists, and then repeats its prompt.
func gated(t *testing.T) (command config.Words, open func()) {
	gate := filepath.Join(t.TempDir(), "open")
	command = sh(`echo waiting >&2; until [ -e ` + gate + ` ]; do sleep 0.02; done; cat`)
	return command, func() { mailtest.Must(t, os.WriteFile(gate, nil, 0o600)) }
}

func (r *rig) mailsWith(text string) (n int) {
	for _, mail := range r.Server.Replies.All() {
		if strings.Contains(mail.Plain, text) {
			n++
		}
	}
	return n
}

func TestAPauseHoldsMailThroughARestartAndLetsARunningTurnFinish(t *testing.T) {
	r := quick(t)
	command, open := gated(t)
	r.edit(func(c *config.Config) {
		c.Agents[0].Command = command
		c.Agents[0].Steer = true
	})
	running := r.Send(letter{Subject: "Running", Body: "first words"})
	r.working(1)
	must(r.Pause(r.ctx, "scout"))(t)
	holds(t, r.ask(followUp(running, "second words")).Plain, "The operator has paused scout")
	open()
	r.mailWith(mailtest.Ana, "first words")
	holds(t, r.ask(letter{To: "agents+clerk@plane.test", Body: "for clerk"}).Plain, "for clerk")

	r.restart()
	r.Send(letter{Subject: "Later", Body: "third words"})
	later := r.reaches("Later", history.Held)
	holds(t, r.ask(letter{Body: "/status"}).Plain, "held while its agent is paused")
	holds(t, must(r.Release(r.ctx, work.Selection{}))(t).Text, "Nothing is held by a limit")
	if status := must(r.Status(r.ctx))(t); !slices.Equal(status.Paused, []string{"scout"}) || later.Hold != work.ByPause {
		t.Errorf("paused are %v, and the request is %+v", status.Paused, later)
	}

	holds(t, must(r.Resume(r.ctx, "scout"))(t).Text, "2 requests")
	r.mailWith(mailtest.Ana, "second words")
	r.mailWith(mailtest.Ana, "third words")
	if told := r.mailsWith("has paused"); told != 1 {
		t.Errorf("she was told %d times", told)
	}
}

func TestAPauseOfAllIsAProblemAndOneAgentCanGoOn(t *testing.T) {
	r := quick(t)
	must(r.AddAgent(r.ctx, config.Agent{Name: "chat", Pull: true}))(t)
	must(r.Pause(r.ctx, work.AllAgents))(t)
	holds(t, fmt.Sprint(must(r.Status(r.ctx))(t).Health), "every agent is paused")
	holds(t, r.ask(letter{Body: "for scout"}).Plain, "paused all agents")
	r.Send(letter{To: "agents+chat@plane.test", Subject: "Pulled"})
	r.reaches("Pulled", history.Held)

	must(r.Resume(r.ctx, "scout"))(t)
	r.mailWith(mailtest.Ana, "for scout")
	r.Send(letter{To: "agents+clerk@plane.test", Subject: "Still"})
	r.reaches("Still", history.Held)
	status := must(r.Status(r.ctx))(t)
	holds(t, fmt.Sprint(status.Paused, status.Health), "[clerk chat]", "!paused")

	must(r.Resume(r.ctx, work.AllAgents))(t)
	r.reaches("Pulled", history.Queued)
	r.reaches("Still", history.Sent)
	if told := r.mailsWith("has paused"); told != 1 {
		t.Errorf("she was told %d times", told)
	}
	if _, err := r.Pause(r.ctx, "scoot"); err == nil {
		t.Error("an agent that does not exist was paused")
	}
}

func TestRaisingALimitQueuesWhatItHeldAndTellsNobodyTwice(t *testing.T) {
	r := quick(t)
	limit := func(turns string) {
		must(r.Set(r.ctx, control.Assignment{Key: "limits.turns_per_day", Value: turns}))(t)
	}
	limit("1")
	r.ask(letter{})
	command, open := gated(t)
	r.scoutRuns(command)
	r.ask(letter{Subject: "Second"})
	r.Send(letter{Subject: "Third"})
	r.reaches("Third", history.Held)

	limit("2")
	r.reaches("Third", history.Queued)
	open()
	holds(t, r.reaches("Third", history.Held).Cause, "turns_per_day (2)")
	r.ask(letter{Body: "/status"})
	if told := r.mailsWith("has reached a limit"); told != 1 {
		t.Errorf("she was told %d times", told)
	}
}

func TestAMistypedAgentStaysPaused(t *testing.T) {
	r := quick(t)
	must(r.Pause(r.ctx, work.AllAgents))(t)
	r.edit(func(c *config.Config) { c.Agents[1].Name = "clrek" })
	must(r.Resume(r.ctx, "scout"))(t)
	r.edit(func(c *config.Config) { c.Agents[1].Name = "clerk" })
	holds(t, fmt.Sprint(must(r.Status(r.ctx))(t).Paused), "[clerk]")
	holds(t, must(r.Ask(r.ctx, control.Prompt{Agent: "clerk", Text: "Hi"}))(t).Text, "once clerk is resumed")
}
