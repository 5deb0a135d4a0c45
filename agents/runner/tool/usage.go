package tool

import "fmt"

// Usage is what one turn spent, as far as the tool reports it.
type Usage struct {
	Cost         float64 `json:"cost,omitempty"` // US dollars
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
}

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Cost += more.Cost
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
}

// UsageSince is the growth of a session's totals. Totals that shrank have started again.
func UsageSince(before, now Usage) Usage {
	if now.Cost < before.Cost || now.InputTokens < before.InputTokens || now.OutputTokens < before.OutputTokens {
		return now
	}
	return Usage{now.Cost - before.Cost, now.InputTokens - before.InputTokens, now.OutputTokens - before.OutputTokens}
}

// String is the cost if the tool reports one, else the tokens, else "".
func (u Usage) String() string {
	switch tokens := u.InputTokens + u.OutputTokens; {
	case u.Cost >= 0.01:
		return fmt.Sprintf("$%.2f", u.Cost)
	case u.Cost > 0:
		return fmt.Sprintf("$%.4f", u.Cost)
	case tokens > 0:
		return fmt.Sprintf("%d tokens", tokens)
	}
	return ""
}
