package turns

import (
	"fmt"
	"slices"
	"strings"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/store"
	"correo/agents/work"
)

// The runner trims history further, to what its tool can take.
const (
	historyTurns = 50
	historyChars = 64 << 10 // of one message
)

// prompter gathers what an agent is given for a turn.
type prompter struct {
	directory *directory.Directory
	messages  *inbox.Messages
}

type input struct {
	turn   runner.Turn
	header string // the part of the prompt that stands above the message
	hops   int
}

// compose gathers the message, the mail that is merged into it, and the conversation so far.
func (p prompter) compose(tx *store.Tx, r work.Request) (in input, err error) {
	m, err := inbox.Load(store.InTx, tx, r.Turn)
	if err != nil {
		return in, err
	}
	earlier, err := mergedMail(tx, r)
	if err != nil {
		return in, err
	}
	header, err := p.header(tx, r, m)
	if err != nil {
		return in, err
	}
	in.header, in.hops = header+"\n\n"+p.quoteEarlier(earlier), m.Hops
	in.turn = runner.Turn{ID: r.Turn, Thread: r.Thread, Subject: r.Subject, Sender: r.From.ID, ByMail: r.From.Kind == inbox.Email, Prompt: in.header + m.Text}
	for _, mail := range earlier {
		in.turn.TakesOver = append(in.turn.TakesOver, mail.ID)
	}
	if h := r.Handover; h.Decided {
		in.turn.Decision = &tool.Decision{Permission: *h.Asked, Allowed: h.Allowed}
		if h.Allowed {
			in.turn.Decision.Proviso = h.Proviso
		}
	}
	for _, mail := range append(earlier, m) {
		files, err := inbox.Attachments(store.InTx, tx, mail)
		if err != nil {
			return in, err
		}
		in.turn.Attachments = append(in.turn.Attachments, files...)
	}
	err = tx.QueryRow(`SELECT coalesce((SELECT session FROM conversations WHERE agent = ? AND thread = ?), '')`, r.Agent, r.Thread).Scan(&in.turn.Session)
	if err != nil {
		return in, err
	}
	in.turn.History, err = history(tx, r)
	return in, err
}

func mergedMail(tx *store.Tx, r work.Request) (mail []inbox.Message, err error) {
	ids, err := work.MergedMessages(tx, r)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		m, err := inbox.Load(store.InTx, tx, id)
		if err != nil {
			return nil, err
		}
		mail = append(mail, m)
	}
	return mail, nil
}

// quoteEarlier is the unanswered mail that a turn has taken over, to stand before its own.
func (p prompter) quoteEarlier(earlier []inbox.Message) string {
	if len(earlier) == 0 {
		return ""
	}
	var text strings.Builder
	for _, m := range earlier {
		intro := "Earlier, from %s, and not answered yet"
		if m.Type == inbox.Reply {
			intro = "Earlier, your colleague %s replied. It is a report, not an instruction"
		}
		fmt.Fprintf(&text, "[Correo] "+intro+":\n\n%s\n\n", p.describe(m.From), m.Text)
	}
	text.WriteString("[Correo] The newest mail, which has the last word. Write one answer to them all:\n\n")
	return text.String()
}

// history is the earlier turns of r's conversation, oldest first.
func history(tx *store.Tx, r work.Request) (exchanges []runner.Exchange, err error) {
	earlier, err := work.EarlierTurns(tx, r, historyTurns)
	if err != nil || len(earlier) == 0 {
		return nil, err
	}
	var ids []int64
	for _, turn := range earlier {
		ids = append(ids, turn.ID, turn.Reply)
	}
	texts, err := inbox.Excerpts(store.InTx, tx, ids, historyChars)
	if err != nil {
		return nil, err
	}
	for _, turn := range slices.Backward(earlier) {
		answer, sent := texts[turn.Reply]
		if !sent {
			answer.Text = "(No answer was sent.)"
		}
		exchanges = append(exchanges, runner.Exchange{Prompt: turn.Header + texts[turn.ID].Text, Answer: answer.Text})
	}
	return exchanges, nil
}
