package receipt

import (
	"cmp"
	"slices"

	"correo/mail/message"
)

// maxCandidates bounds the list in a receipt.
const maxCandidates = 20

// Candidate is something in a mail that was considered as its link or code.
type Candidate struct {
	Kind   Kind   `json:"kind"`
	Value  string `json:"value"` // masked in a receipt
	Chosen bool   `json:"chosen,omitempty"`
	Reason string `json:"reason"` // why it was chosen, or why it lost

	evidence evidence
}

// Explanation is what extraction makes of one mail. Nothing in it is masked.
type Explanation struct {
	Link       string      `json:"link,omitempty"`
	Code       string      `json:"code,omitempty"`
	Cause      Cause       `json:"cause"`
	Reason     string      `json:"reason"`
	Candidates []Candidate `json:"candidates"`
}

// Explain runs extraction on a saved mail, as a run with this spec would.
func Explain(m *message.Message, spec Spec) (Explanation, error) {
	spec, err := spec.checked()
	if err != nil {
		return Explanation{}, err
	}
	found := extract(m.Subject, m, spec)
	e := Explanation{Link: found.link, Code: found.code, Cause: found.cause, Reason: found.reason, Candidates: found.candidates}
	if spec.Expect == Any && e.Cause == "" {
		e.Cause, e.Reason = Found, "any mail will do"
	} else if e.Cause == "" {
		e.Cause, e.Reason = Found, "it holds "+found.describe()
	}
	return e, nil
}

// listCandidates says of each link and code why it won or lost, the likeliest first.
// link and code are the results for each kind, and result is the mail's.
func listCandidates(all []Candidate, link, code, result extraction) []Candidate {
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(b.evidence, a.evidence) })
	listed := []Candidate{}
	for _, c := range all {
		if slices.ContainsFunc(listed, func(l Candidate) bool { return l.Kind == c.Kind && l.Value == c.Value }) {
			continue
		}
		ofKind, value := link, result.link
		if c.Kind == Code {
			ofKind, value = code, result.code
		}
		switch {
		case c.Value == value:
			c.Chosen, c.Reason = true, "it has the best evidence"
		case c.Reason != "":
		case slices.Contains(ofKind.tied, c.Value):
			c.Reason = "another is just as likely"
		case ofKind.cause == DeadLink || ofKind.cause == WrongHost:
			c.Reason = "the mail's button does not lead there"
		case c.Value != cmp.Or(ofKind.link, ofKind.code):
			c.Reason = "another has better evidence"
		case c.Kind == Link:
			c.Reason = "it is the best link, but the run needs a code"
		default:
			c.Reason = "it is the best code, but the run needs a link"
		}
		listed = append(listed, c)
		if len(listed) == maxCandidates {
			break
		}
	}
	return listed
}
