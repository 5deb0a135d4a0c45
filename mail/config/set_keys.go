package config

import (
	"strconv"

	"correo/agents/runner"
)

// noDefault is the default of a setting that does nothing when it is left out.
const noDefault = "none"

const (
	whoIsBelieved = "It decides what counts as proof of a sender, and so who can instruct every agent."
	whatItReaches = "It decides what the agent, and whoever misleads it, can reach."
)

func commonSettings(c *Config) []Setting {
	usual := Limits{}.InForce()
	defaults := []string{NoAgent}
	for _, a := range c.Agents {
		defaults = append(defaults, a.Name)
	}
	return []Setting{
		{Key: "limits.turns_per_day", Default: strconv.Itoa(usual.TurnsPerDay), About: "turns of all agents together, in a day"},
		{Key: "limits.thread_turns_per_hour", Default: strconv.Itoa(usual.ThreadTurnsPerHour), About: "turns in one conversation, in an hour"},
		{Key: "limits.turn_timeout", Default: usual.TurnTimeout.String(), About: "how long a turn may run"},
		{Key: "limits.message_mb", Default: strconv.Itoa(usual.MessageMB), About: "the largest mail that is read"},
		{Key: "limits.verify_timeout", Default: usual.VerifyTimeout.String(), About: "the longest wait for a verification mail"},
		{Key: "limits.note_after", Default: noDefault, About: "how long a sender waits before they get a note"},
		{
			Key: "limits.keep_days", Default: strconv.Itoa(usual.KeepDays), About: "how many days an idle conversation is kept",
			Risk: "A lower number deletes the older ones within the hour.",
		},
		{Key: "alerts", Default: noDefault, About: "the listed address that is mailed when something breaks"},
		{Key: "default_agent", Default: "the first", About: "who gets untagged mail", Choices: defaults},
		{Key: "listen", Default: DefaultListen, About: "where agents find HTTP and MCP"},
		{Key: "listen_tls", Default: noDefault, About: "the certificate's file and the key's, for that address"},
		{Key: "listen_insecure", About: "allow plain HTTP beyond this machine, as behind a proxy", Risk: "Tokens can then cross the network in the clear."},
		{Key: "metrics", Default: noDefault, About: "where Prometheus finds the metrics"},
		{Key: "mailbox.authserv", About: "the provider whose checks of a sender are believed", Risk: whoIsBelieved},
		{Key: "mailbox.accept_spf", About: "take SPF alone as proof of a sender", Risk: whoIsBelieved},
		{Key: "mailbox.accept_unsigned_to", About: "accept signatures that leave out To", Risk: whoIsBelieved},
		{Key: "mailbox.accept_internal", About: "believe Microsoft 365 that a mail is from your own organisation", Risk: whoIsBelieved},
		{Key: "mailbox.internal_domains", About: "that organisation's other domains", Risk: whoIsBelieved},
	}
}

// agentSettings are the keys that apply to the way in which an agent runs.
func agentSettings(a Agent) []Setting {
	const common = "the common one"
	all := runnerSettings(a)
	if !a.Pull && a.Model == (Model{}) {
		all = append(all, programSettings()...)
	}
	if !a.Pull {
		all = append(all,
			Setting{
				Key: "network", Default: NetworkOpen, About: "whether it reaches only its hosts",
				Choices: []string{NetworkOpen, NetworkListed, NetworkAsk}, Risk: whatItReaches,
			},
			Setting{Key: "hosts", About: "the hosts that it may reach, beside its tool's own", Risk: whatItReaches},
			Setting{Key: "instructions", About: "standing instructions for every conversation"},
			Setting{Key: "parallel", Default: "1", About: "how many conversations it works on at once"},
			Setting{Key: "steer", About: "let a reply interrupt the running turn"},
			Setting{Key: "limits.turn_timeout", Default: common, About: "how long its turn may run"})
	}
	return append(all,
		Setting{Key: "review", About: "keep its answers as drafts, as a reviewer also does", Risk: "Without review, its answers leave unread."},
		Setting{Key: "reviewer", Default: noDefault, About: "the listed address that decides its drafts by mail"},
		Setting{Key: "verify", About: "let it start verification runs"},
		Setting{Key: "description", About: "what its card says in the directory"},
		Setting{Key: "capabilities", About: "the tags on its card"},
		Setting{Key: "limits.turns_per_day", Default: noDefault, About: "its own turns in a day"},
		Setting{Key: "limits.thread_turns_per_hour", Default: common, About: "its turns in one conversation, in an hour"},
		Setting{Key: "limits.cost_per_day", Default: noDefault, About: "what it may spend in a day, in US dollars"},
		Setting{Key: "limits.tokens_per_day", Default: noDefault, About: "the tokens that it may use in a day"})
}

func runnerSettings(a Agent) []Setting {
	switch {
	case a.Pull:
		return nil
	case a.Preset != "":
		return []Setting{
			{Key: "preset", About: "its coding tool", Choices: runner.PresetNames()},
			{Key: "access", Default: "read", About: "what its tool may do", Choices: runner.AccessNames(), Risk: whatItReaches},
			{Key: "tool_model", Default: "the tool's choice", About: "the model that its tool uses"},
		}
	case len(a.ACP) > 0:
		return []Setting{{Key: "acp", About: "its command, which speaks the Agent Client Protocol"}}
	case len(a.Command) > 0:
		return []Setting{{Key: "command", About: "the command that takes its turns"}}
	}
	return []Setting{
		{Key: "model.url", About: "its model's OpenAI-compatible base URL"},
		{Key: "model.name", About: "its model"},
		{Key: "model.key", Default: noDefault, About: "the name of the secret that holds its model's key"},
	}
}

// programSettings are those of an agent for which Correo starts a program.
func programSettings() []Setting {
	return []Setting{
		{Key: "dir", Default: "one of its own", About: "its working folder"},
		{Key: "workspace", Default: WorkspaceDir, About: "whether each conversation has a clone of that", Choices: []string{WorkspaceDir, WorkspaceClone}},
		{Key: "base", Default: "what is checked out", About: "where a clone starts"},
		{Key: "setup", Default: noDefault, About: "a command that runs once in each new clone"},
		{Key: "push", Default: noDefault, About: "the remote that /push writes to"},
		{
			Key: "sandbox", Default: SandboxShared, About: "whether it sees your home folder", Choices: []string{SandboxShared, SandboxPrivate},
			Risk: whatItReaches,
		},
		{Key: "sandbox_read", About: "more paths that a private sandbox may read", Risk: whatItReaches},
		{Key: "sandbox_write", About: "more paths that a private sandbox may change", Risk: whatItReaches},
		{Key: "env", About: "the names of the variables or secrets that it gets", Risk: whatItReaches},
	}
}
