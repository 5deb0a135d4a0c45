package ui

import (
	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/runner/tool"
	"correo/agents/schedule"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

func emptyHome() world { return world{Status: control.Status{Running: true, Phrase: "k7mq2xw9fd"}} }

const budgetAnswer = "## Budget\n\nWe are **under** by 4%.\n\n| Item | Cost |\n|---|--:|\n| Tea 茶 | 12 |\n| Servers | 340 |\n\n- see `q1.csv`"

// busyHome has some of everything.
func busyHome() world {
	unlisted, billing := feed.DropKey{Reason: gate.NotListed}, feed.DropKey{Reason: gate.NoAgent, Detail: "billing"}
	eli := work.Sender{Name: "eli@squad.test"}
	ana := work.Sender{Name: "ana@example.com"}
	bounced := outbox.Entry{
		ID: 70, Agent: "scout", Thread: "budget", To: []string{"ana@example.com"}, Subject: "Re: Budget", State: outbox.Bounced,
		Detail: "552 mailbox full", QueuedAt: ago(280),
	}
	traffic := make([]feed.Minute, 60)
	traffic[48], traffic[55], traffic[56], traffic[59] = feed.Minute{Dropped: 3}, feed.Minute{Admitted: 1}, feed.Minute{Dropped: 212}, feed.Minute{Admitted: 2}
	return world{
		Status: control.Status{
			Running: true,
			Mailbox: control.MailboxStatus{State: control.Watching, Mailbox: config.Mailbox{
				Address: "agents@example.com", IMAP: "imaps://in.example.com:993", SMTP: "smtps://out.example.com:465", Aliases: config.Entries{"bot@squad.test"},
			}},
			Sending: control.SendingStatus{
				State: control.SendingReady, HasKey: true, Carrier: config.Carrier{Name: "postmark", Domain: "squad.test", Key: "POSTMARK_TOKEN"},
				Counts: map[outbox.State]int{outbox.Bounced: 1}, Replies: []outbox.Entry{bounced},
			},
			Allow: []string{"ana@example.com", "*@squad.test"}, DefaultAgent: "scout",
			Confinement: control.Confinement{Sandboxed: true, LimitsNetwork: true, Detail: "Turns cannot read Correo's files."},
			Agents: []control.AgentStatus{
				{Agent: config.Agent{Name: "scout", Preset: "claude", Access: "read"}, Address: "agents+scout@example.com", Default: true, Status: turns.Status{
					State: turns.Working, Queue: 1, Turn: 3, Since: ago(12), Progress: []string{"Read calendar.ics"},
					Today: turns.Spending{Turns: 4, Usage: tool.Usage{Cost: 0.31}},
				}},
				{
					Agent:   config.Agent{Name: "clerk", Command: config.Words{"my-agent", "it's quiet"}, Limits: config.AgentLimits{TokensPerDay: 9}},
					Address: "agents+clerk@example.com", Status: turns.Status{State: turns.Idle, Held: 2},
				},
			},
			Today: feed.Today{Admitted: 5, Answered: 2, Dropped: 216}, Traffic: traffic,
			DropTotals: []feed.Total{
				{Reason: gate.NotListed, Today: 212, Week: 1024, Last: ago(200)}, {Reason: gate.Unsigned, Today: 1, Week: 1, Listed: 1, Last: ago(2000)},
				{Reason: gate.NoAgent, Tag: "billing", Today: 3, Week: 3, Last: ago(1)},
			},
		},
		Events: []feed.Event{
			{ID: 1, At: ago(90000), Source: "correo", Kind: feed.Note, Text: "watching agents@example.com"},
			{ID: 2, At: ago(300), Source: "email", Kind: feed.MailIn, Text: "ana@example.com → scout: Budget 予算", Agent: "scout", Thread: "budget"},
			{
				ID: 3, At: ago(281), Source: "scout", Kind: feed.Answered, Level: feed.Good, Text: "answered ana@example.com: Budget",
				Agent: "scout", Thread: "budget",
			},
			{
				ID: 4, At: ago(250), Source: "email", Kind: feed.Delivery, Level: feed.Bad,
				Text: "reply to ana@example.com bounced: 552 mailbox full", Agent: "scout", Thread: "budget",
			},
			{ID: 5, At: ago(200), Source: "email", Kind: feed.Drops, Text: "dropped not on the list", Drop: unlisted, Count: 212},
			{ID: 6, At: ago(90), Source: "email", Kind: feed.Drops, Text: `dropped no agent "billing"`, Drop: billing, Count: 3},
			{ID: 7, At: ago(12), Source: "scout", Kind: feed.Turn, Text: "working for ana@example.com", Agent: "scout", Thread: "budget"},
		},
		Requests: []history.Request{
			{
				ID: 3, Turn: 3, At: ago(12), Since: ago(12), From: ana, Agent: "scout", Thread: "budget", Subject: "Budget 予算",
				State: history.Working, Progress: "Read calendar.ics",
			},
			{
				ID: 11, Turn: 11, At: ago(100), From: eli, Agent: "clerk", Thread: "refund", Subject: "Refund for Acme", State: history.Held,
				Cause: "clerk's tokens_per_day (9)", NeedsOperator: true,
			},
			{
				ID: 9, Turn: 9, At: ago(4000), From: ana, Agent: "scout", Thread: "holiday", Subject: "Holiday", State: history.Failed,
				Cause: "Claude Code is not signed in", NeedsOperator: true,
			},
			{ID: 8, Turn: 8, At: ago(9000), From: eli, Agent: "scout", Thread: "invoices", Subject: "Q4 invoices", State: history.Delivered},
		},
		Dropped: []control.DropSender{
			{Sender: feed.Sender{Count: 2, Dropped: feed.Dropped{ID: 212, At: ago(200), From: "bo@elsewhere.test", Subject: "A question"}}},
			{Sender: feed.Sender{Count: 1, Dropped: feed.Dropped{ID: 90, At: ago(900), From: "dana@example.com", Subject: "Contract for Acme"}}},
			{
				Sender: feed.Sender{Count: 1, Dropped: feed.Dropped{ID: 80, At: ago(990), From: "eli@squad.test", Subject: "Q4 invoices", Request: 8}},
				State:  history.Delivered,
			},
			{Sender: feed.Sender{Count: 148, Dropped: feed.Dropped{ID: 211, At: ago(201), From: "news@shop.test", Subject: "Spring sale", Bulk: true}}},
		},
		Schedules: []schedule.Schedule{
			{
				Spec: schedule.Spec{
					Name: "standup", Agent: "scout", Cron: "0 8 * * 1-5", Zone: "Europe/Madrid", To: []string{"ana@example.com"},
					Prompt: "What changed?",
				},
				When: "at 08:00 on weekdays (Europe/Madrid)", Next: ago(-154800), Last: schedule.Reported,
			},
			{
				Spec: schedule.Spec{Name: "booking-k3x9qa", Agent: "scout", To: []string{"eli@squad.test"}, Prompt: "Check the invoice"}, Booked: true,
				When: "at 09:00 on Friday (UTC)", Paused: "after three failures in a row", Last: schedule.Failed, Cause: "gave no answer",
			},
		},
		Threads: []history.Summary{
			{Agent: "scout", Thread: "budget", Subject: "Budget 予算", From: ana, Last: history.Turn{ID: 3, State: history.TurnRunning, Since: ago(12)}},
			{Agent: "scout", Thread: "holiday", Subject: "Holiday", From: ana, Last: history.Turn{ID: 9, State: history.TurnFailed, Since: ago(4000)}},
		},
		Lines: []control.Line{
			asked(1, "How are we doing?", history.Turn{State: history.TurnAnswered, Usage: tool.Usage{Cost: 0.04}, Denied: []string{"Bash"}}),
			{Line: answer(2, budgetAnswer).Line, Delivery: &bounced},
			asked(3, "And in April?", history.Turn{State: history.TurnRunning}),
		},
		Directory: []directory.Match{
			{Instance: directory.Instance{ID: "agent-scout", Name: "scout", Agent: "scout", Wakeable: true}},
			{Instance: directory.Instance{
				ID: "i-42", Name: "atlas", InstanceName: "laptop", Online: true,
				Card: directory.Card{Description: "Knows the billing code", Capabilities: []string{"sql", "go"}},
			}},
		},
		Receipts: []receipt.Receipt{
			{RunID: "signup-3", TriggeredAt: ago(18), DeadlineAt: ago(-42), Decision: receipt.Pending},
			{
				RunID: "signup-2", Owner: "operator", TriggeredAt: ago(200), SentAt: ago(199), DeadlineAt: ago(140), DecidedAt: ago(139),
				Decision: receipt.WrongMessage, Cause: receipt.WrongSender, Reason: "Only mail from another sender came.",
				Observations: []receipt.Observation{{
					Subject: "Welcome", FromDomain: "shop.test", Folder: "INBOX", ObservedAt: ago(196), Rejected: receipt.WrongSender,
					Reason: "it is not from app.test",
				}},
			},
			{RunID: "signup-1", TriggeredAt: ago(400), Decision: receipt.Accepted, Reason: "One link came."},
		},
		Stats: receipt.Stats{
			Open: 1, Decided: 2, Accepted: 1, AcceptedShare: 0.5, FirstMessage: receipt.Latency{Runs: 2, MedianSeconds: 2.6, P95Seconds: 4},
			Failures: []receipt.Failure{{Cause: receipt.WrongSender, Count: 1}},
		},
	}
}

func asked(id int64, text string, turn history.Turn) control.Line {
	turn.ID = id
	return control.Line{Line: history.Line{
		Message: inbox.Message{ID: id, Subject: "Budget 予算", Text: text, CreatedAt: ago(300)}, FromName: "ana@example.com", ToName: "scout", Turn: &turn,
	}}
}

func answer(id int64, text string) control.Line {
	return control.Line{Line: history.Line{
		Message: inbox.Message{ID: id, Text: text, CreatedAt: ago(281)}, FromName: "scout", ToName: "ana@example.com", Own: true,
	}}
}

// askingHome has a request that waits for permission.
func askingHome() world {
	w := busyHome()
	r := &w.Requests[0]
	r.State, r.Question, r.NeedsOperator, r.Progress, r.Cause = history.Waiting, 4, true, "", "wants to run git push --delete origin old-login"
	return w
}
