package runner

import "fmt"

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
