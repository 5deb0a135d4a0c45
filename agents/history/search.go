package history

import (
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/work"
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
func (h *Reader) Search(ctx context.Context, words string, limit int) ([]Found, error) {
	type conversation struct{ agent, thread string }
	seen := map[conversation]bool{}
	all := []Found{}
	var ids []int64
	add := func(hit inbox.Message, ours, other inbox.Party) {
		member, _ := h.directory.Instance(ours.ID) // it may be a person
		key := conversation{member.Agent, hit.Thread}
		if member.Agent == "" || seen[key] {
			return
		}
		seen[key] = true
		ids = append(ids, hit.ID)
		all = append(all, Found{
			Agent: member.Agent, Thread: hit.Thread, Sender: h.sender(other).Name, Subject: work.Label(hit.Subject), Message: hit.ID, At: hit.CreatedAt,
		})
	}
	terms := inbox.ParseTerms(words)
	err := inbox.Search(ctx, h.db, terms, func(hit inbox.Message) bool {
		add(hit, hit.To, hit.From)
		add(hit, hit.From, hit.To)
		return len(all) < limit
	})
	if err != nil {
		return nil, err
	}
	snippets, err := inbox.Snippets(ctx, h.db, terms, ids)
	for i := range all {
		all[i].Snippet = work.Label(snippets[all[i].Message])
	}
	return all, err
}

// Senders lists the addresses of which a request is kept.
func (h *Reader) Senders(ctx context.Context) ([]string, error) { return work.Senders(ctx, h.db) }
