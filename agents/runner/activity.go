package runner

import (
	"cmp"
	"slices"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/agents/workspace"
)

// Activity is what Correo has seen a turn do. None of it rests on the agent's words.
type Activity struct {
	Commands     []tool.Command  `json:"commands,omitempty"` // the latest
	Earlier      int             `json:"earlier,omitempty"`  // how many came before those
	Refused      int             `json:"refused,omitempty"`  // calls of any kind
	RefusedHosts []proxy.Refusal `json:"blocked,omitempty"`
	Unread       []Unread        `json:"unread,omitempty"`

	Merged    workspace.Merge `json:"merged,omitzero"`     // into its clone, before it began
	Unfetched bool            `json:"unfetched,omitempty"` // what others have pushed could not be brought in
	Aside     string          `json:"aside,omitempty"`     // the branch that keeps what it had checked out, if it ended away from its own
}

const (
	maxCommands     = 20
	maxRefusedHosts = 50
	maxCommandLine  = 200
	maxReason       = 500
)

// Add adds what a later try at the same turn has done.
func (a *Activity) Add(later Activity) {
	all := slices.Concat(a.Commands, later.Commands)
	cut := max(0, len(all)-maxCommands)
	a.Commands = all[cut:]
	a.Earlier += later.Earlier + cut
	a.Refused += later.Refused
	for _, refusal := range later.RefusedHosts {
		if len(a.RefusedHosts) < maxRefusedHosts && !slices.Contains(a.RefusedHosts, refusal) {
			a.RefusedHosts = append(a.RefusedHosts, refusal)
		}
	}
	for _, file := range later.Unread {
		if !slices.Contains(a.Unread, file) {
			a.Unread = append(a.Unread, file)
		}
	}
	a.Merged.Commits += later.Merged.Commits
	a.Merged.Conflicts = append(a.Merged.Conflicts, later.Merged.Conflicts...)
	a.Merged.Rewritten = a.Merged.Rewritten || later.Merged.Rewritten
	a.Aside = cmp.Or(later.Aside, a.Aside)
	a.Unfetched = a.Unfetched || later.Unfetched
}

func (j *job) activityIn(out *tool.Outcome) (activity Activity) {
	var commands []tool.Command
	for _, c := range out.Commands {
		if c.Ending == tool.Unfinished && out.Permission != nil {
			continue // it is the one that is asked about
		}
		c.Line = textutil.Truncate(textutil.OneLine(j.shortenPaths(maskCredentials(j.log.redact(c.Line)))), maxCommandLine)
		commands = append(commands, c)
	}
	activity.Add(Activity{Commands: commands, Refused: out.Refused})
	return activity
}

// explain completes what a person is told of a call that they are asked about.
func (j *job) explain(p *tool.Permission) {
	p.Reason = textutil.Truncate(textutil.OneLine(j.log.redact(p.Reason)), maxReason)
	p.InFolder = j.InFolder(p.Paths)
	for _, path := range p.Paths { // only where one heads its diff: the change itself stays exact
		p.Diff = strings.TrimPrefix(strings.ReplaceAll("\n"+p.Diff, "\n"+path, "\n"+j.shortenPaths(path)), "\n")
	}
}

// shortenPaths keeps the conversation's long paths from filling a phone's screen.
func (j *job) shortenPaths(text string) string {
	return strings.NewReplacer(
		j.Sandbox.Dir+"/", "./",
		j.MailPath(tool.AttachmentsDir), "$CORREO_ATTACHMENTS",
		j.MailPath(tool.FilesDir), "$CORREO_FILES",
		j.MailPath(tool.OutboxDir), "$CORREO_OUTBOX",
	).Replace(text)
}
