package runner

import (
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// prompt begins with Correo's own words, so that nothing else can be a tool's /command.
func (c *call) prompt() string {
	notes := []string{"Correo brings you this request, and sends your final message back as the answer. Write it in Markdown, after your last tool call."}
	if len(c.job.attached) > 0 {
		notes = append(notes, "Its attachments are in "+c.MailPath(tool.AttachmentsDir)+": "+strings.Join(c.job.attached, ", "))
	}
	if c.job.earlier {
		notes = append(notes, "The files of this conversation's earlier mail are in "+c.MailPath(tool.FilesDir))
	}
	if c.Access != tool.Read {
		notes = append(notes, "To send files with the answer, put them in "+c.MailPath(tool.OutboxDir))
	}
	if c.Access == tool.Ask {
		notes = append(notes, "A command or a change is put to a person before it runs. "+
			"Make such tool calls one at a time, and do not ask for permission in words.")
	}
	earlier := ""
	if !c.Resume && len(c.job.turn.History) > 0 {
		earlier = "The conversation so far:\n\n" + transcript(c.job.turn.History) + "## The new request"
	}
	repeat := ""
	if d := c.job.turn.Decision; d != nil && d.Allowed {
		when := "now"
		if d.Proviso != "" {
			when = "if it still fits what the person wrote"
		}
		repeat = "The call has not run yet. Make it again " + when + ", exactly as it was:\n\n" + textutil.Quote(d.Action)
	}
	if c.job.turn.Decision != nil && c.OverACP { // the question has cancelled them, and a tool reports that as a refusal
		repeat = textutil.Paragraphs(repeat, "If you made other calls together with that one, they have not run, and nobody has refused them, "+
			"whatever their results say. Make each again if it is still wanted, and it is put to the person.")
	}
	prompt := textutil.Paragraphs(strings.Join(notes, "\n"), standingInstructions(c.job.spec), earlier, c.job.turn.Prompt, repeat)
	if c.tool.Mentions == tool.NoMentions || c.OverACP && c.tool.Mentions == tool.AnyMention { // Gemini expands none over ACP
		return prompt
	}
	return escapeMentions(prompt, c.tool.Mentions == tool.AnyMention)
}

// escapeMentions escapes each @ that a tool would expand into a file's contents. One
// inside a word, as in an address, is left unless the tool expands any.
func escapeMentions(prompt string, anywhere bool) string {
	var b strings.Builder
	for i := range len(prompt) {
		if prompt[i] == '@' && (anywhere || i == 0 || !alphanumeric(prompt[i-1])) {
			// An even run of backslashes would escape itself instead.
			if run := i - len(strings.TrimRight(prompt[:i], `\`)); run%2 == 0 {
				b.WriteByte('\\')
			}
		}
		b.WriteByte(prompt[i])
	}
	return b.String()
}

func alphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// isID keeps what a tool printed from turning into a flag on its next command line.
func isID(id string) bool {
	return id != "" && len(id) <= 128 && alphanumeric(id[0]) &&
		!strings.ContainsFunc(id, func(r rune) bool { return r > 'z' || !alphanumeric(byte(r)) && !strings.ContainsRune("._-", r) })
}
