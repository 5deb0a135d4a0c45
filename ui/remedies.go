package ui

import (
	"strings"

	"correo/agents/base/lazyregexp"
)

// places say where in the console the subcommands are. The first that matches counts.
var places = []struct{ command, place string }{
	{"agent try", "ctrl+t in the agent's form (2, e)"},
	{"agent add", "a in Agents (2)"},
	{"agent rm", "d in Agents (2)"},
	{"agent default", "m in Agents (2)"},
	{"agent edit", "e in Agents (2)"},
	{"agent ls", "Agents (2)"},
	{"alias", "the aliases row in Config"},
	{"allow", "a in Who may write"},
	{"carrier set", "the carrier row in Config"},
	{"connect", "the mailbox row in Config"},
	{"deny", "d in Who may write"},
	{"doctor", "the ! key"},
	{"draft", "Needs you (n)"},
	{"drops allow", "a among the dropped mail (d)"},
	{"drops", "Dropped (d)"},
	{"outbox retry --all", "R in the outbox (2, o)"},
	{"outbox retry", "r in the outbox (2, o)"},
	{"outbox", "the outbox (2, o)"},
	{"question", "Needs you (n)"},
	{"release", "u in Needs you (n)"},
	{"requests", "the feed"},
	{"resume", "the P key"},
	{"schedule ls", "Schedules (2, s)"},
	{"schedule resume", "p in Schedules (2, s)"},
	{"schedule run", "r in Schedules (2, s)"},
	{"set", "Settings (,)"},
	{"why", "Find (f)"},
}

var namedCommand = lazyregexp.New("(\\b[Rr]un )?`correo ([^`]+)`")

// A command is run, and a key is used.
var useForRun = strings.NewReplacer("run", "use", "Run", "Use")

// withKeys rewords the engine's messages, which name subcommands, wherever the console has a key for one.
func withKeys(text string) string {
	if !strings.Contains(text, "`correo ") {
		return text
	}
	return namedCommand().ReplaceAllStringFunc(text, func(named string) string {
		match := namedCommand().FindStringSubmatch(named)
		verb := useForRun.Replace(match[1])
		for _, p := range places {
			if strings.HasPrefix(match[2]+" ", p.command+" ") {
				return verb + p.place
			}
		}
		return named
	})
}
