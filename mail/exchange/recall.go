package exchange

import (
	"context"

	"correo/mail/gate"
	"correo/mail/watch"
)

// Recall works out what became of a message that is still in the mailbox, when no record of it is
// left. It changes nothing. With neither a reason nor admitted, the message would get in now.
func (e *Exchange) Recall(ctx context.Context, m *watch.Message, seen watch.SeenState) (v gate.Verdict, admitted bool, err error) {
	g := e.settings.Get().Gate
	v = g.Screen(m.Header)
	if seen == watch.Barred {
		v.Reason = gate.NotListed
	}
	if v.Reason != "" || seen == watch.Unseen {
		return v, false, nil
	}
	m.Forced = true // so that only an admitted copy makes it a duplicate
	v, err = g.Judge(&gate.Mail{Header: m.Header, Size: m.Size, Body: m.Body, Memory: memory{ctx, e.db, m, e.restore}, LastTry: true})
	if v.Reason == gate.Duplicate {
		return gate.Verdict{}, true, err
	}
	return v, false, err
}
