package ui

import (
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/inbox"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/health"
)

const (
	toSenders = "shift+tab "
	toConfig  = "shift+tab shift+tab "
)

func TestKeysAskTheEngineForTheRightThing(t *testing.T) {
	const clerk = `name:clerk,command:[my-agent,it's quiet],`
	keysCall(t, busyHome, map[string]string{
		toSenders + "a bo@example.com enter":              "Allow bo@example.com",
		toSenders + "a example.org enter y":               "Allow example.org",
		toSenders + "a example.org enter enter":           "",
		toSenders + "j d k d z z z":                       "Deny *@squad.test; Deny ana@example.com; Allow ana@example.com; Allow *@squad.test",
		toConfig + "d y":                                  "Disconnect",
		toConfig + "d enter":                              "",
		toConfig + "j enter ctrl+u a@x.test,b.test enter": "AddAlias a@x.test; AddAlias b.test; RemoveAlias bot@squad.test",
		toConfig + "jj enter left tab tab k3y enter":      "SetCarrier {name:resend,domain:squad.test} k3y",
		toConfig + "jj enter left":                        "",
		toConfig + "jjj enter ctrl+u mail.test enter":     "SetCarrier {name:postmark,domain:mail.test,key:POSTMARK_TOKEN} ",
		toConfig + "jjjj enter s3cret enter":              "SetCarrier {name:postmark,domain:squad.test,key:POSTMARK_TOKEN} s3cret",
		toConfig + "jjjj enter s3cret up up left enter":   "SetCarrier {name:resend,domain:squad.test} ",
		toConfig + "enter enter enter":                    "Connect agents@example.com imaps://in.example.com:993 smtps://out.example.com:465 ",
		"d enter a y r j a y":                             "AllowDropped 212; Rejudge 212; AllowDropped 90",
		"d enter a enter":                                 "",
		"d enter / sale enter a y":                        "AllowDropped 211",
		"d enter jj r":                                    "",
		"d j enter a":                                     "",
		"f bo@elsewhere.test enter j a y":                 "AllowDropped 212",
		"n r x j u c y":                                   "RetryTurn 9; Dismiss 9; Release { 11}; CancelTurn 11",
		toSenders + "/ squad enter d":                     "Deny *@squad.test",
		toSenders + "ss d":                                "Deny *@squad.test",
		"2 s r p j p e d y": "RunSchedule standup; PauseSchedule standup; ResumeSchedule booking-k3x9qa; " +
			"RemoveSchedule booking-k3x9qa",
		"2 s e tab ctrl+u @daily enter":                             "EditSchedule {name:standup,agent:scout,cron:@daily,zone:Europe/Madrid,to:[ana@example.com],prompt:What changed?}",
		"2 s a x enter @daily enter a@b.test enter Hi tab ls enter": "AddSchedule {name:x,agent:scout,cron:@daily,to:[a@b.test],prompt:Hi,check:[ls]}",
		"2 a d tab left left left tab goose space acp enter":        "AddAgent {name:d,acp:[goose,acp],sandbox:private}",
		"2 c y":               "CancelTurn 3",
		"2 j u m M d y":       "Release {clerk 0}; SetDefault clerk; SetDefault none; RemoveAgent clerk",
		"2 a pat enter enter": "AddAgent {name:pat,preset:claude,access:read,sandbox:private,steer:true}",
		"2 a m tab left left tab tab llama tab k3y enter": "SetSecret {M_MODEL_KEY k3y}; " +
			"AddAgent {name:m,model:{url:http://localhost:11434/v1,name:llama,key:M_MODEL_KEY}}",
		"2 j e up 2.5 enter":                  "EditAgent {" + clerk + "limits:{cost_per_day:2.5,tokens_per_day:9}}",
		"2 j e up lots enter":                 "",
		"2 enter j r":                         "RetryTurn 9",
		"2 enter enter R c y":                 "RetrySend 70; CancelTurn 3",
		"2 o r":                               "RetrySend 70",
		"2 tab tab / billing enter d y":       "Revoke i-42",
		"2 tab tab e Finds tab a,b enter":     "EditAgent {name:scout,preset:claude,access:read,description:Finds,capabilities:[a,b]}",
		"2 j : hello enter":                   "Ask clerk hello",
		"/email space deny space a tab enter": "Deny ana@example.com",
	})
}

func TestRefusalsShowInPlaceAndKeepTheText(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.refuse("Allow", "that is the mailbox")
		c.keys(toSenders + "a agents@example.com enter")
		c.shows("+ agents@example.com", "✗ that is the mailbox")
		c.refuse("SetCarrier", "not a key")
		c.keys("esc shift+tab jjjj enter s3cret enter")
		c.shows("••••••", "✗ not a key")
		c.hides("s3cret")
	})
}

func TestADisabledKeyExplainsItself(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys(toSenders)
		c.hides("z undo")
		c.keys("z")
		c.shows("Nothing has been removed.")
		c.keys("d")
		c.shows("Deny is done.", "z undo")
	})
}

func TestAPasteIsNeverKeys(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys(toSenders)
		c.paste("d")
		c.paste("q")
		c.keys("a")
		c.paste("bo@example.com\nCy <cy@example.com>\n")
		c.called("")
		c.keys("enter")
		c.called("Allow bo@example.com, Cy <cy@example.com>")
		if c.quitted {
			t.Error("a pasted q quit")
		}
	})
}

func TestADropsFixIsOfferedAndAskedAbout(t *testing.T) {
	w := busyHome()
	w.Dropped[0].Fix, w.Dropped[1].Fix = gate.Fix{Alias: "help@squad.test"}, gate.Fix{AcceptSPF: true}
	onConsole(t, w, func(c *console) {
		c.keys("d enter")
		c.shows("Press c to add the alias help@squad.test")
		c.keys("c y j c")
		c.called("Cure 212")
		c.shows("Really accept SPF as proof", "another customer")
		c.keys("y")
		c.called("Cure 212; Cure 90")
	})
}

func TestAFloodDoesNotChangeWhoIsAboutToBeAllowed(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("d enter")
		c.change(func(w *world) { w.Dropped[0].Dropped = feed.Dropped{ID: 9000, From: "spam@flood.test"} })
		c.shows("spam@flood.test")
		c.change(func(w *world) { w.Dropped[0].Dropped = feed.Dropped{ID: 9001, From: "more@flood.test"} })
		c.shows("more@flood.test")
		c.keys("a y")
		c.called("AllowDropped 212")
	})
}

func TestDraftsAndHeldRequests(t *testing.T) {
	w := busyHome()
	draft := answer(2, "Shall I?")
	draft.Draft, draft.Thread, w.Status.Agents[0].Drafts = true, "budget", 1
	draft.Files = []inbox.File{{Name: "plan.pdf", Size: 2000}}
	w.Threads[0].State = history.Draft
	w.Lines = []control.Line{
		asked(1, "one", history.Turn{State: history.TurnAnswered}), draft,
		asked(4, "two", history.Turn{State: history.TurnHeld, Cause: "20 turns an hour"}),
	}
	onConsole(t, w, func(c *console) {
		c.keys("2 enter")
		c.shows("Budget 予算 ! draft")
		c.keys("enter")
		c.shows("draft · s sends · e edits · b sends back · d discards", "held · u releases", "20 turns an hour")
		c.keys("s")
		c.shows("Send the draft to ana@example.com, bo@example.com?", "With the file plan.pdf", "Shall I?")
		c.keys("y d y u b shorter enter")
		c.called("SendDraft 2; DiscardDraft 2; Release { 4}; RedoDraft {2 shorter}")
	})
}

func TestAllowingOffersTheWaitingMail(t *testing.T) {
	w := busyHome()
	w.Waiting = []control.Mail{{From: "bo@elsewhere.test", Subject: "A question"}, {From: "bo@elsewhere.test", Subject: "Hello?"}}
	for keys, allow := range map[string]string{
		"d enter a y": "AllowDropped 212", toSenders + "a bo@elsewhere.test enter": "Allow bo@elsewhere.test",
		"/email space allow space bo@elsewhere.test enter": "Allow bo@elsewhere.test",
	} {
		onConsole(t, w, func(c *console) {
			c.keys(keys)
			c.shows("Answer 2 waiting mails?", "Hello?")
			c.keys("y")
			c.called(allow + "; AnswerWaiting bo@elsewhere.test")
		})
	}
}

func TestAClickInATooSmallWindowDoesNothing(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.resize(160, 40)
		c.shows("▸ Feed")
		c.resize(160, 8)
		c.shows("Correo needs")
		c.send(tea.MouseMsg{X: 150, Y: 4, Button: tea.MouseButtonLeft})
		c.resize(160, 40)
		c.shows("▸ Feed")
	})
}

func TestAPasswordTypedIntoADialogsFilterIsMasked(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("d enter / email space a@example.com space hunter2")
		c.hides("hunter2")
		c.hides("Dropped: not on the list")
		c.shows("/email")
	})
}

func TestSomeonesMailFollowsItsRequests(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("f a@example.com enter")
		c.change(func(w *world) { w.Requests[0].State, w.Requests[0].Cause = history.Failed, "it ran out of time" })
		c.shows("Mail from a@example.com", "it ran out of time")
	})
}

func TestTheMouseScrollsAndSelects(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		at := func(text string, button tea.MouseButton) {
			y := slices.IndexFunc(strings.Split(c.text(), "\n"), func(line string) bool { return strings.Contains(line, text) })
			c.send(tea.MouseMsg{X: 60, Y: y, Button: button})
		}
		at("not signed in", tea.MouseButtonLeft)
		c.shows("▸ 10:53 ana → scout Holiday")
		at("Holiday", tea.MouseButtonWheelUp)
		c.shows("▸ 09:30 eli → scout")
		at("billing", tea.MouseButtonLeft)
		c.keys("enter")
		c.shows("Dropped: no agent")
		c.called("")
	})
}

func TestAQuestionIsAnsweredInTheConsole(t *testing.T) {
	for keys, want := range map[string]string{"y": "AnswerQuestion {4 true false }", "n staging enter": "AnswerQuestion {4 false false staging}", "enter esc": ""} {
		onConsole(t, askingHome(), func(c *console) {
			c.shows("3 need you", "! asks")
			c.keys("a")
			c.shows("old-login<U+202E>")
			c.keys(keys)
			c.called(want)
		})
	}
}

func TestHealthIsShownApart(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.change(func(w *world) {
			w.Status.Sending.State, w.Status.Sending.Error = control.SendingFailing, "401 bad token"
			w.Status.Health = []health.Problem{{Kind: health.Config, Cause: "config.yaml line 3 is broken"}}
		})
		c.shows("● reading ✗ sending", "401 bad token", "line 3 is broken")
		c.keys("!")
		c.shows("sending: the key is refused", "Paste a new one.")
	})
}

func TestTheConsoleOutlivesItsEngine(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys(toSenders + "a half@typ")
		c.change(func(*world) { c.engine.down = true })
		c.shows("The engine is not running", "○ reading")
		c.change(func(w *world) { c.engine.down, w.Events = false, w.Events[:1] })
		c.shows("● reading", "half@typ", "×212")
	})
}

func TestQuittingAsksOnlyIfItWouldCutATurnShort(t *testing.T) {
	for _, owned := range []bool{false, true} {
		onConsole(t, busyHome(), func(c *console) {
			if c.keys("q"); c.quitted == owned {
				t.Errorf("owned %v: quitted %v", owned, c.quitted)
			}
			if c.keys("y"); !c.quitted {
				t.Error("it did not quit")
			}
		}, func(o *Options) { o.Owned = owned })
	}
}

func TestTheCommandLineMasksAndForgetsAPassword(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("2 j /email space new@example.com enter /email space p@ss.example")
		c.shows("the password of new@example.com", "/email ••••••••••••")
		c.keys("enter up")
		c.called("Connect new@example.com imaps://imap.example.com:993 smtps://smtp.example.com:465 p@ss.example")
		c.hides("p@ss")
		if history := strings.Join(c.line.history, "|"); history != "/email new@example.com|/email " {
			t.Errorf("the history is %q", history)
		}
	})
}

func TestTheCommandLineShowsTheAnswer(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.change(func(w *world) { w.Lines = []control.Line{asked(1, "hi", history.Turn{State: history.TurnRunning})} })
		c.keys(": hi enter")
		c.shows("Read calendar.ics")
		c.change(func(w *world) {
			w.Lines = []control.Line{asked(1, "hi", history.Turn{State: history.TurnAnswered}), answer(2, "- **Hello** there")}
			w.Lines[1].To.Kind = inbox.Operator
		})
		c.shows("• Hello there")
	})
}

func TestAPullAgentsTokenIsShownAndCopied(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("2 a pat tab left enter y")
		c.shows("token-of-pat", "Copied the token.")
		c.copied("token-of-pat")
		c.change(func(*world) {})
		c.keys("esc t y")
		c.shows("next-token")
	})
}

func (c *console) copied(want string) {
	c.t.Helper()
	c.desk.Lock()
	defer c.desk.Unlock()
	if got := strings.Join(c.desk.got, " "); got != want {
		c.t.Fatalf("the desktop got %q, want %q", got, want)
	}
}

func TestARepositoryIsOfferedAsOneChoice(t *testing.T) {
	const coding = "AddAgent {name:pat,preset:claude,access:full,dir:~/shop,workspace:clone,push:origin,sandbox:private,network:ask,steer:true}"
	for keys, want := range map[string]string{
		"enter":           coding,
		"tab right enter": "AddAgent {name:pat,preset:claude,access:read,dir:~/shop,sandbox:private,steer:true}",
	} {
		onConsole(t, busyHome(), func(c *console) {
			c.keys("2 a pat tab tab tab ~/shop")
			c.shows("in a clone per conversation")
			c.hides("Sandbox")
			c.keys(keys)
			c.called(want)
		})
	}
}
