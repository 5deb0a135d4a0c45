package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/base/textutil"
	"correo/mail/control"
)

const allowingRisk = "They will be able to instruct every agent, and to spend turns."

// allowDropped names the drop by its id, so that nothing a stranger wrote is read as an entry.
func (m *model) allowDropped(id int64, from string) tea.Cmd {
	return m.confirm("Allow "+from+"?", allowingRisk, func() tea.Cmd {
		return wait(m, with(m.Operator.AllowDropped, id), func(allowed control.Allowed, err error) tea.Cmd {
			return m.allowed(allowed.Entry, allowed.Text, err)
		})
	})
}

// allowed reports an addition to the list, and goes on to its waiting mail.
func (m *model) allowed(entries, outcome string, err error) tea.Cmd {
	if m.report(outcome, err); err != nil {
		return nil
	}
	return m.offerWaiting(entries)
}

// offerWaiting asks whether to answer what the entries sent before they were allowed, if they sent anything.
func (m *model) offerWaiting(entries string) tea.Cmd {
	return wait(m, with(m.Operator.Waiting, entries), func(found control.Mails, err error) tea.Cmd {
		if err != nil || found.Incomplete != "" {
			m.warn("They are on the list, but the mailbox could not be searched for their waiting mail. Allow the same entry again later.")
			return nil
		} else if len(found.Mails) == 0 {
			return nil
		}
		const listed = 5
		detail := "Each goes through the whole gate, and none is answered twice.\n"
		for _, mail := range found.Mails[:min(len(found.Mails), listed)] {
			detail += "\n" + m.stamp(mail.At) + "  " + mail.From + "  " + textutil.Truncate(textutil.OneLine(mail.Subject), 40)
		}
		if more := len(found.Mails) - listed; more > 0 {
			detail += "\nand " + number(more) + " more"
		}
		if field := m.typing(); field != nil && field.Value() != "" { // a y that is being typed must not answer it
			m.hint("To answer " + count(len(found.Mails), "waiting mail") + " from there, allow the same entry again.")
			return nil
		}
		return m.open(&confirmDialog{m: m, ask: "Answer " + count(len(found.Mails), "waiting mail") + "?", detail: detail, no: "That mail stays unread.",
			yes: func() tea.Cmd { return m.act(with(m.Operator.AnswerWaiting, entries)) }})
	})
}
