package exchange

import (
	"fmt"

	"correo/agents/base/textutil"
	"correo/mail/feed"
	"correo/mail/thread"
)

const help = `Write one of these as the first line of a mail, and Correo itself answers at once:

- /stop ends what is running, queued or booked in this thread. More words in the same paragraph become the next request.
- /stop all does so in each thread where you have something open.
- /status lists your requests and bookings.
- /new begins a fresh conversation in this thread.
- /retry runs your failed request again.
- /help sends this.
`

// obey carries out a sender's words to Correo. Unless done, what is left of the mail is a request.
func (e *Exchange) obey(a *arrival) (done bool, err error) {
	var text string
	switch a.words.word {
	case "":
		return false, nil
	case stopWord:
		text, err = e.stop(a)
		if text == "" && a.words.bare {
			a.words.word = ""
			return false, err
		}
		if text == "" && err == nil {
			text, err = e.nothingStopped(a)
		}
	case statusWord:
		text, err = e.status(a)
	case newWord:
		a.fresh, text = true, "Your next reply begins a fresh conversation, in which "+a.Agents[0]+" has none of the earlier mail."
		if len(a.agentsWith(diffWord)) > 0 {
			text += " It starts a new branch too. The earlier branch is kept, and its operator can push it."
		}
	case retryWord:
		text, err = e.retry(a)
	case helpWord:
		text = help + a.branchHelp() + a.openHelp() + "\n" + agentList(a.settings)
	case openWord:
		return e.open(a)
	case diffWord, pushWord:
		if len(a.agentsWith(a.words.word)) == 0 { // to any other agent it is a word like the rest
			a.words.word = ""
			return false, nil
		}
		text, err = e.sendErrands(a)
	}
	if err != nil {
		return false, err
	}
	a.tx.AfterCommit(func() {
		e.feed.Add(feed.Event{Source: "email", Kind: feed.Note, Level: feed.Info, Text: fmt.Sprintf("%s said %s to %s", a.From, a.words.word, a.Agents[0])})
	})
	encloses := a.Message.Forwarded != "" || len(a.Message.Attachments) > 0
	asksMore := a.words.word == stopWord && a.words.rest != "" || a.fresh && (a.words.rest != "" || encloses)
	if !asksMore && a.words.word != diffWord && a.words.word != pushWord { // which do nothing if more follows
		text = textutil.Paragraphs(text, unused(a.words.rest))
	}
	text = textutil.Paragraphs(text, unused(a.words.further))
	switch {
	case asksMore && a.fresh:
		text = "" // the answer says it
	case asksMore:
		text += "\n\nThe rest of your mail is the next request."
	case a.fresh:
		for _, agent := range a.Agents[1:] {
			if _, _, err := a.join(agent); err != nil {
				return false, err
			}
		}
	}
	a.Message.Text = a.words.rest
	if text == "" {
		return !asksMore, nil
	}
	return !asksMore, e.tell(a, text)
}

// retry says nothing if it works, since the answer will.
func (e *Exchange) retry(a *arrival) (string, error) {
	text := "No request of yours has failed in this thread. /status lists them all."
	for _, agent := range a.Agents {
		threads, err := thread.Ancestors(a.ctx, a.tx, agent, a.Header)
		if err != nil {
			return "", err
		}
		if found, err := e.work.RetryLatest(a.tx, agent, threads, a.From.String()); err != nil {
			return "", err
		} else if found {
			text = ""
		}
	}
	return text, nil
}
