package ui

import (
	"slices"
	"testing"
	"time"

	"correo/agents/base/textutil"
	"correo/mail/health"
)

func TestWhatNeedsTheOperatorIsGroupedByCauseTheMostUrgentFirst(t *testing.T) {
	onConsole(t, fullHome(), func(c *console) {
		var headlines []string
		for _, n := range c.needs {
			headlines = append(headlines, textutil.Truncate(n.headline(), 23))
		}
		want := []string{
			"ops wants to run git pu…", "the limit turns_per_day…", "2 drafts by clerk", "3 failed: the agent is …", "1 failed: RuntimeError:…", "48 held: turns_per_day …",
		}
		if !slices.Equal(headlines, want) {
			t.Errorf("they are %q", headlines)
		}
	})
}

func TestKeysActOnAGroupOrOnWhatIsMarked(t *testing.T) {
	keysCall(t, fullHome, map[string]string{
		"n jjj r":                           "RetryTurn 800; RetryTurn 936; RetryTurn 940",
		"n jjj enter j space j space x":     "Dismiss 800; Dismiss 940",
		"n jjj space space space r":         "RetryTurn 800; RetryTurn 936; RetryTurn 940; RetryTurn 998",
		"n jjj space esc r":                 "RetryTurn 998",
		"n jj d y":                          "DiscardDraft 1859; DiscardDraft 1899",
		"n jjjj space c enter r":            "RetryTurn 998",
		"n G c enter":                       "",
		"n enter y":                         "AnswerQuestion {4 true false }",
		"n G e 300 enter":                   "Set limits.turns_per_day 300",
		"n j e 300 enter":                   "Set limits.turns_per_day 300",
		"P y":                               "Pause all",
		"2 j P":                             "Pause clerk",
		", / keep_d enter enter 30 enter y": "Set limits.keep_days 30",
		"2 , j enter right enter enter":     "",
		"2 , j enter right enter y":         "Set agents.scout.access ask",
		"enter t Use space staging enter":   "TellAgent {1 Use staging}",
		"enter a Done enter":                "AnswerSender {1 Done}",
	})
}

func TestAGroupGoesOnAfterARefusalAndSaysSo(t *testing.T) {
	onConsole(t, fullHome(), func(c *console) {
		c.keys("n j u")
		c.shows("Released all 48.")
		c.refuse("RetryTurn", "its agent has been removed")
		c.keys("jj r")
		c.shows("Retried 0 of 3", "its agent has been removed")
	})
}

func TestTheLimitBehindACauseIsFound(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("n j e 20 enter")
		c.called("Set agents.clerk.limits.tokens_per_day 920")
	})
}

func TestARefusedSettingKeepsItsFormOpen(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.refuse("Set", "it should be a whole number")
		c.keys(", enter lots enter")
		c.shows("Value lots", "it should be a whole number")
	})
}

func TestANewQuestionOrProblemRingsAtABoundedRate(t *testing.T) {
	problem := func(cause string) func(*world) {
		return func(w *world) {
			w.Status.Health = append(w.Status.Health, health.Problem{Kind: health.Unready, Subject: cause, Cause: cause})
		}
	}
	w := busyHome()
	problem("old")(&w)
	onConsole(t, w, func(c *console) {
		c.change(func(*world) {})
		c.copied("")
		c.change(func(w *world) { w.Requests = askingHome().Requests })
		c.change(problem("second"))
		c.change(problem("third"))
		c.copied("[scout asks for permission]")
		if c.attention.title != "(6) Correo" {
			t.Errorf("the title is %q", c.attention.title)
		}

		time.Sleep(ringPause)
		c.send(nil)
		c.copied("[scout asks for permission] [second, and 1 more]")

		c.keys("f3")
		c.change(problem("fourth"))
		time.Sleep(2 * ringPause)
		c.send(nil)
		c.copied("[scout asks for permission] [second, and 1 more]")
	})
}

func TestANotificationStaysText(t *testing.T) {
	for term, want := range map[string]string{"xterm": "\x1b]9;Correo: a,b c\a\a", "foot": "\x1b]777;notify;Correo;a,b c\a\a"} {
		getenv := func(name string) string { return map[string]string{"TERM": term}[name] }
		if got := notifySequence("a;b\x1b\a\u009c\nc", getenv); got != want {
			t.Errorf("for %s it is %q", term, got)
		}
	}
}

func TestTheFeedMarksWhereTheOperatorLeftOff(t *testing.T) {
	onConsole(t, fullHome(), func(c *console) {
		c.keys("k")
		c.change(func(*world) {})
		c.shows("since you left, Fri 18:00: 57 answered")

		c.now = func() time.Time { return noon.Add(time.Hour) }
		c.change(func(w *world) { w.Absence.Answered = 3 })
		c.keys("G")
		c.shows("since you left, 12:00: 3 answered")
	})
}

func TestMessagesNameKeysWhereThereAreAny(t *testing.T) {
	for said, want := range map[string]string{
		"sign its tool in, and run `correo agent try scout`": "sign its tool in, and use ctrl+t in the agent's form (2, e)",
		"`correo outbox retry --all` tries them again":       "R in the outbox (2, o) tries them again",
		"start one with `correo serve`":                      "start one with `correo serve`",
	} {
		if got := withKeys(said); got != want {
			t.Errorf("%q became %q", said, got)
		}
	}
}
