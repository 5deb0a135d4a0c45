package post

import (
	"fmt"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/reply"
)

// filesListed keeps a report short enough for a phone.
const filesListed = 25

// describeReport is what stands under an answer. For an agent without a clone, that is only what it could not read, and what was refused.
func (m *Mailer) describeReport(agent string, report work.Report) string {
	refused := textutil.Paragraphs(describeUnread(report.Unread), describeRefused(report.Refused), m.describeRefusedHosts(agent, report.RefusedHosts))
	switch {
	case report.ByOperator:
		return "The operator wrote this answer, and " + agent + " did not."
	case report.Unsaved:
		return textutil.Paragraphs(refused, describeCommands(report),
			"Its work could not be saved, so no change is shown. It is still in its clone, and its operator can see why.")
	case report.Change == nil:
		return refused
	}
	change := *report.Change
	return textutil.Paragraphs(refused, describeMerge(report), describeAside(report.Aside), describeFiles(change), describeCommands(report),
		m.describeDiff(agent, change))
}

func describeRefused(calls int) string {
	switch calls {
	case 0:
		return ""
	case 1:
		return "1 call was refused, and did not run."
	}
	return fmt.Sprintf("%d calls were refused, and did not run.", calls)
}

func describeUnread(files []runner.Unread) string {
	if len(files) == 0 {
		return ""
	}
	var lines []string
	for _, file := range files {
		lines = append(lines, reply.Literal(file.Name)+" "+file.Why)
	}
	return "The agent may not have read all that you attached:\n\n" + textutil.Bullets(lines, filesListed)
}

// hostsListed keeps a turn that tried many from filling the mail.
const hostsListed = 10

// describeRefusedHosts sets each host as code, so that none becomes a link: a misled agent may have chosen it.
func (m *Mailer) describeRefusedHosts(agent string, refusals []proxy.Refusal) string {
	refusals = proxy.WorthTelling(refusals)
	if len(refusals) == 0 {
		return ""
	}
	var lines []string
	canOpen := false
	for _, refusal := range refusals {
		line := reply.Literal(refusal.Host)
		if refusal.Private {
			line += ", which only the operator can allow"
		}
		lines = append(lines, line)
		canOpen = canOpen || !refusal.Private
	}
	text := "Its network is limited, and these hosts were refused:\n\n" + textutil.Bullets(lines, hostsListed)
	if a := m.settings.Get().Agent(agent); a != nil && a.Network == config.NetworkAsk && canOpen {
		text += "\n\nIf you trust one, reply /open and its name. The agent can then send it anything from this conversation. " +
			"Only the operator can allow it for others."
	}
	return text
}

// describeFailed follows the notice of a turn that has ended without an answer. Where answers are reviewed, no host is named.
func (m *Mailer) describeFailed(r work.Request) string {
	if a := m.settings.Get().Agent(r.Agent); a == nil || a.Reviewed() {
		return m.describeLeft(r)
	}
	return textutil.Paragraphs(m.describeRefusedHosts(r.Agent, r.RefusedHosts), m.describeLeft(r))
}

func describeMerge(report work.Report) string {
	merged := report.Merged
	switch {
	case report.Unfetched:
		return "Commits that others may have pushed to the branch could not be brought in. Its operator can see why."
	case merged.Commits == 0 && !merged.Rewritten:
		return ""
	}
	text := "Merged before this turn: " + textutil.Count(merged.Commits, "commit") + " that others pushed to the branch."
	if merged.Rewritten {
		text = "Others had rewritten the branch. Before this turn, the work that was not yet pushed was put on top of theirs."
	}
	if len(merged.Conflicts) > 0 {
		text += " There was a conflict in " + fewLiterals(merged.Conflicts) + "."
	}
	return text
}

func describeAside(branch string) string {
	if branch == "" {
		return ""
	}
	return "It ended away from this thread's branch. " +
		"What it had there is kept as " + reply.Literal(textutil.Visible(branch)) + ", and is no part of this change."
}

func describeFiles(c workspace.Change) string {
	against := fmt.Sprintf("Branch %s, against %s: ", reply.Literal(c.Branch), reply.Literal(c.BaseName))
	if c.FileCount == 0 {
		return against + "no file is changed."
	}
	var lines []string
	for _, file := range c.Files[:min(len(c.Files), filesListed)] {
		lines = append(lines, describeFile(file))
	}
	if more := c.FileCount - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	text := fmt.Sprintf("%s%s, +%d -%d.\n\n%s", against, textutil.Count(c.FileCount, "file"), c.Added, c.Removed, textutil.Bullets(lines, len(lines)))
	if len(c.Conflicts) > 0 {
		text += "\n\nThe markers of a conflict are still in " + fewLiterals(c.Conflicts) + "."
	}
	return text
}

func describeFile(file workspace.File) string {
	text := reply.Literal(textutil.Visible(file.Name))
	switch {
	case file.Repository:
		return text + " is a repository of its own, so none of its files is in the change"
	case file.Binary:
		text += " binary"
	default:
		text += fmt.Sprintf(" +%d -%d", file.Added, file.Removed)
	}
	if file.ModeChanged {
		text += ", mode changed"
	}
	if file.New {
		text += ", new"
	}
	if file.Deleted {
		text += ", deleted"
	}
	return text
}

func describeCommands(report work.Report) string {
	var lines []string
	if report.Earlier > 0 {
		lines = append(lines, fmt.Sprintf("%d earlier, and then", report.Earlier))
	}
	for _, c := range report.Commands {
		ending := string(c.Ending)
		if c.Ending == tool.Failed && c.Status != 0 {
			ending = fmt.Sprintf("failed with status %d", c.Status)
		}
		lines = append(lines, reply.Literal(textutil.Visible(c.Line))+" "+ending)
	}
	if len(lines) == 0 {
		return "No command was seen to run."
	}
	return "Commands:\n\n" + textutil.Bullets(lines, len(lines))
}

func (m *Mailer) describeDiff(agent string, c workspace.Change) string {
	if c.FileCount == 0 {
		return ""
	}
	excerpt := reply.LiteralBlock(textutil.Visible(strings.ReplaceAll(c.Excerpt, "\r\n", "\n")))
	if c.ExcerptCut {
		excerpt = "The diff begins:\n\n" + excerpt
	}
	patch := "The whole change is attached as " + reply.Literal(c.PatchName) + ", for `git am --keep-cr`."
	if c.TooLarge {
		patch = fmt.Sprintf("%s is larger than %d MB, so it is not attached.", reply.Literal(c.PatchName), workspace.MaxPatch>>20)
	}
	if a := m.settings.Get().Agent(agent); a != nil && a.Push != "" {
		patch += " Reply /push to publish it."
	}
	return excerpt + "\n\n" + patch
}

// describeLeft says what a turn that ended without an answer has left in its clone. Work that a reviewer must see first is not named.
func (m *Mailer) describeLeft(r work.Request) string {
	left := r.Left
	if left == nil {
		return ""
	}
	if a := m.settings.Get().Agent(r.Agent); left.FileCount > 0 && (a == nil || a.Reviewed()) {
		return "What it has changed so far is kept on the branch " + reply.Literal(left.Branch) + "."
	}
	if left.FileCount == 0 {
		return "It has left no change."
	}
	return "What it has left is kept, and /diff sends it. " + describeFiles(*left)
}
