package reply

import (
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// reportHeading opens the report. An answer is never sent with these words as they stand.
const reportHeading = "Seen by Correo"

const reportStyle = "margin-top:16px;padding:4px 12px;border:1px solid #8888;border-radius:6px;font-size:90%"

var likeHeading = lazyregexp.New(`(?im)^[^\pL\pN\n]*seen\W+by\W+correo[^\pL\pN\n]*$`)

// answer is the Markdown above the report, with any imitation of that marked as such.
func (m Mail) answer() string {
	return likeHeading().ReplaceAllString(m.Markdown, "(The agent wrote what follows, and Correo did not.)")
}

// Text is the mail as plain text.
func (m Mail) Text() string {
	if m.Report == "" {
		return m.answer()
	}
	return textutil.Paragraphs(strings.TrimRight(m.answer(), "\n"), "==== "+reportHeading+" ====", m.Report) + "\n"
}

// reportHTML is rendered by itself, so that nothing that the answer leaves open can swallow it. No Markdown makes such a box.
func (m Mail) reportHTML() string {
	if m.Report == "" {
		return ""
	}
	return `<div style="` + reportStyle + `">` + "\n" + render("**"+reportHeading+"**\n\n"+m.Report, nil) + "</div>\n"
}
