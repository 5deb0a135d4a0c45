package turns

import (
	"context"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
)

// Found is a conversation in which a request or an answer holds the words of a search.
type Found struct {
	Agent   string    `json:"agent"`
	Thread  string    `json:"thread"`
	Sender  string    `json:"sender"` // whom the agent was talking to
	Subject string    `json:"subject"`
	Snippet string    `json:"snippet"`
	Message int64     `json:"message"` // the latest that matches
	At      time.Time `json:"at"`
}

// Search finds the agents' conversations that hold all the words, the latest first.
// Case and accents do not count, and any text is a valid query.
func (s *Scheduler) Search(ctx context.Context, words string, limit int) ([]Found, error) {
	terms, roster := inbox.ParseTerms(words), s.current()
	all, seen := []Found{}, map[[2]string]bool{}
	var ids []int64
	err := inbox.Search(ctx, s.db, terms, func(h inbox.Hit) bool {
		for _, ends := range [][2]inbox.Party{{h.To, h.From}, {h.From, h.To}} {
			if a, ours := roster.withID(ends[0].ID); ours && !seen[[2]string{a.Name, h.Thread}] {
				seen[[2]string{a.Name, h.Thread}], ids = true, append(ids, h.ID)
				all = append(all, Found{Agent: a.Name, Thread: h.Thread, Sender: s.sender(ends[1]).Name, Subject: label(h.Subject), Message: h.ID, At: h.At})
			}
		}
		return len(all) < limit
	})
	if err != nil {
		return nil, err
	}
	snippets, err := inbox.Snippets(ctx, s.db, terms, ids)
	for i := range all {
		all[i].Snippet = textutil.Truncate(textutil.OneLine(snippets[all[i].Message]), maxLabel)
	}
	return all, err
}
