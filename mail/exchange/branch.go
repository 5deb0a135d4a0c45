package exchange

import (
	"fmt"
	"slices"
)

// agentsWith lists those of the mail's agents that have /diff, or /push.
func (a *arrival) agentsWith(w word) []string {
	return slices.DeleteFunc(slices.Clone(a.Agents), func(name string) bool {
		agent := a.settings.Agent(name)
		return agent == nil || !agent.Clones() || w == pushWord && agent.Push == ""
	})
}

func (a *arrival) branchHelp() (lines string) {
	if len(a.agentsWith(diffWord)) > 0 {
		lines += "- /diff sends this thread's change again, with its patch.\n"
	}
	if len(a.agentsWith(pushWord)) > 0 {
		lines += "- /push publishes the change that you were last shown, as this thread's branch.\n"
	}
	return lines
}

// sendErrands hands a /diff or a /push on. It says nothing if that works, since the errand's own reply will.
func (e *Exchange) sendErrands(a *arrival) (string, error) {
	ask := e.patches.AskDiff
	if a.words.word == pushWord {
		ask = e.patches.AskPush
	}
	switch {
	case a.words.word == pushWord && a.beforeRestore:
		return staleConsent, nil
	case a.words.rest != "": // as in "/push once the tests pass"
		return fmt.Sprintf("Nothing was done, since more words follow %s. Send it alone, and anything for the agent in a mail of its own.", a.words.word), nil
	}
	for _, agent := range a.agentsWith(a.words.word) {
		conversation, _, err := a.join(agent)
		if err != nil {
			return "", err
		}
		if err := ask(a.tx, originalOf(a.settings, a.Verdict, agent), conversation); err != nil {
			return "", err
		}
	}
	return "", nil
}
