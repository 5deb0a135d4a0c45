package ui

import (
	"fmt"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/runner/tool"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/health"
	"correo/mail/outbox"
)

const (
	hour = 3600
	day  = 24 * hour

	totalPatch = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -4,2 +4,2 @@\n def total(items):\n" +
		"-    return sum(i.price for i in items)\n+    return sum(i.price * i.quantity for i in items)\n"
	traceback = "stopped with an error: exit status 1\nTraceback (most recent call last):\nFile \"backup.py\", line 88, in <module>\nmain()\n" +
		"File \"backup.py\", line 61, in main\ndump(connect(name))\nRuntimeError: database staging-3 refused the connection"
)

// fullHome is a week of 25 people and four agents, on a Saturday at noon with the daily limit reached.
func fullHome() world {
	w := busyHome()
	w.Events = nil
	w.Status.Mailbox.Address, w.Status.Mailbox.Aliases = "agents@company.example", nil
	w.Status.Sending = control.SendingStatus{State: control.SendingReady, Carrier: config.Carrier{Name: ownSMTP}}
	w.Status.Allow = fullList()
	w.Status.Agents = fullAgents()
	w.Status.Health = []health.Problem{{
		Kind: health.Limit, Since: ago(2 * hour), Remedy: "raise it with `correo set`, or run what is held with `correo release`",
		Cause: "the limit turns_per_day (200) is holding every new request, and lifts at midnight",
	}}
	w.Status.Today = feed.Today{Admitted: 248, Answered: 196, Dropped: 1310}
	w.Status.DropTotals = []feed.Total{
		{Reason: gate.NotListed, Today: 1204, Week: 7931, Last: ago(40)},
		{Reason: gate.Unsigned, Week: 14, ListedWeek: 2, Last: ago(day)},
		{Reason: gate.Automatic, Today: 103, Week: 655, Last: ago(600)},
		{Reason: gate.NoAgent, Tag: "billing", Today: 3, Week: 9, Last: ago(hour)},
	}
	w.Absence = control.Absence{Since: ago(18 * hour), Outcomes: work.Outcomes{Answered: 57, Failed: 4}, Dropped: 2504}
	w.Requests = fullRequests(w.Status.Allow, w.Status.Agents)
	w.Threads = nil
	for _, r := range w.Requests {
		w.Threads = append(w.Threads, history.Summary{
			Agent: r.Agent, Thread: r.Thread, Subject: r.Subject, From: r.From, State: r.State,
			Last: history.Turn{ID: r.Turn, Since: r.Since, Question: r.Question},
		})
	}
	w.Dropped[1].Coworker, w.Dropped[1].From = true, "dana@company.example"
	w.Dropped[0], w.Dropped[1] = w.Dropped[1], w.Dropped[0]
	addCodingThread(&w)
	return w
}

func fullList() (people []string) {
	for name := range strings.FieldsSeq("ana bo cy eli flo gus hal ida jo kit lev mo ned oz pia quin ray sol tam uma vic wes yan") {
		people = append(people, name+"@company.example")
	}
	return append(people, "ana@partner.example", "maximiliana.vandenberghe@partner.example")
}

func fullAgents() (agents []control.AgentStatus) {
	for _, name := range []string{"scout", "clerk", "ops", "docs"} {
		agents = append(agents, control.AgentStatus{
			Agent: config.Agent{Name: name, Preset: "claude"}, Address: "agents+" + name + "@company.example", Default: name == "scout",
			Status: turns.Status{State: turns.Idle, Held: 12, Today: turns.Spending{Turns: 50, Usage: tool.Usage{Cost: 6.2}}},
		})
	}
	agents[0].Workspace, agents[0].Push = config.WorkspaceClone, "origin"
	agents[1].Drafts = 2
	agents[2].Asking = 1
	return agents
}

// fullRequests are the newest first. The latest 48 are held, and a few before those need the operator.
func fullRequests(people []string, agents []control.AgentStatus) (all []history.Request) {
	subjects := []string{
		"Why is checkout slow on Mondays?", "Q4 invoices", "Fix the total", "Refund for Acme", "Summarise last week's incidents",
		"Old branches", "Translate the release notes into Spanish and German",
	}
	const total = 320
	for i := range total {
		id := int64(1000 - i)
		at := ago(60 + i*i*5)
		r := history.Request{
			ID: id, Turn: id, At: at, Since: at, From: work.Sender{Name: people[i*7%len(people)]}, Agent: agents[i%len(agents)].Name,
			Thread: fmt.Sprint("thread-", id), Subject: subjects[i%len(subjects)], State: history.Sent, NeedsOperator: true,
		}
		switch {
		case i == 2:
			r.State, r.Cause, r.Subject = history.Failed, traceback, "Backups"
		case i < 49:
			r.State, r.Hold, r.Cause = history.Held, work.ByLimit, "turns_per_day (200)"
		case i == 60, i == 64, i == 200:
			r.State, r.Cause = history.Failed, "is not signed in: run `claude` as the engine's user"
		case i == 101, i == 141:
			r.State, r.Draft = history.Draft, id+1000
		case i == 126:
			r.State, r.Question, r.Cause, r.Expires = history.Waiting, 4, "wants to run git push --force origin main", at.Add(24*time.Hour)
		default:
			r.NeedsOperator = false
		}
		r.Gist = history.Gist(r.Cause)
		all = append(all, r)
	}
	return all
}

// addCodingThread gives every conversation the same task, with a file each way.
func addCodingThread(w *world) {
	did := history.Work{Steps: 14, Commands: 2, Failed: 1, Seconds: 72}
	request := asked(1, "total() ignores the quantity.", history.Turn{State: history.TurnAnswered, Usage: tool.Usage{Cost: 0.31}, Work: did})
	request.Subject, request.FromName, request.From.Kind = "Fix the total", "ana@company.example", inbox.Email
	request.Cc = []string{"bo@company.example"}
	request.Files = []inbox.File{{Name: "orders.pdf", Size: 48000}}
	reply := answer(2, "Fixed, and the tests pass.")
	reply.InReplyTo, reply.ToName, reply.Change = 1, request.FromName, history.Change{Files: 2, Added: 9, Removed: 3}
	reply.Files = []inbox.File{{Name: "fix-the-total-v1.patch", Size: len(totalPatch)}}
	reply.Delivery = &outbox.Entry{State: outbox.Accepted}
	w.Lines = []control.Line{request, reply}
	w.Files = []attachment.File{{Name: "orders.pdf", Data: []byte("%PDF-1.7")}, {Name: "fix-the-total-v1.patch", Data: []byte(totalPatch)}}
	w.Workspace = workspace.Workspace{Branch: "correo/fix-the-total-3fa9c1", Files: 2}
	w.Turn = history.Details{
		Turn:  history.Turn{Work: did},
		Steps: []work.Step{{At: ago(298), Text: "Read cart.py"}, {At: ago(290), Text: "Edit cart.py"}, {At: ago(284), Text: "Bash pytest -q"}},
		Ran:   []tool.Command{{Line: "pytest -q", Ending: tool.Failed}, {Line: "pytest -q", Ending: tool.Succeeded}},
	}
}
