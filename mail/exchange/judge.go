package exchange

import (
	"context"

	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/gate"
	"correo/mail/message"
	"correo/mail/restore"
	"correo/mail/thread"
	"correo/mail/watch"
)

// NewJudge returns the judge of one batch of new mail.
func (e *Exchange) NewJudge(ctx context.Context) watch.Judge {
	e.settings.Fresh(ctx)
	bounces := e.outbox.AwaitsBounce(ctx)
	return func(m *watch.Message) (watch.Outcome, error) { return e.judge(ctx, m, bounces) }
}

// judge decides what becomes of one message. bounces says whether it could be
// the bounce of a reply.
func (e *Exchange) judge(ctx context.Context, m *watch.Message, bounces bool) (_ watch.Outcome, err error) {
	s := e.settings.Get()
	v, runs := s.Gate.Screen(m.Header), s.Gate.RunTags(m.Header)
	// For a stranger's mail, the few fields that came with the batch are all that is ever fetched.
	wanted := v.Reason == "" && !m.Junk
	if wanted || len(runs) > 0 {
		if err := m.Complete(); err != nil {
			return watch.Outcome{}, err
		}
		runs = s.Gate.RunTags(m.Header)
	}
	switch {
	case m.Unreadable != nil:
		v = gate.Verdict{Reason: gate.Malformed, Why: m.Unreadable.Error()}
	case len(runs) > 0:
		return e.observe(ctx, s, m, runs)
	case wanted:
		v, err = s.Gate.Judge(&gate.Mail{
			Header: m.Header, Size: m.Size, Body: m.Body, Memory: memory{ctx, e.db, m, e.restore}, LastTry: m.Attempts >= watch.MaxAttempts,
		})
	}
	// Pairing stays open for a mail that a setting would let in, since every later one would be dropped too.
	fixable := v.Reason != "" && v.Fix != (gate.Fix{})
	if err == nil && v.Pairing == gate.Paired && !fixable {
		s, err = e.pair(ctx, v)
	}
	switch {
	case err != nil:
		return watch.Outcome{}, err
	case v.Signer != "" && v.Pairing == 0:
		return e.learnSigner(ctx, v)
	case wanted && v.Reason == "":
		return e.admit(ctx, s, m, v), nil
	case v.Reason == gate.Duplicate && m.Tag != "" && len(v.Agents) > 1 && !m.Forced: // the provider has filed one mail for each agent
		return watch.Outcome{Seen: watch.Seen}, nil
	case bounces && !m.Barred && m.Header.MaybeBounce():
		return e.withBounce(m, e.drop(s, m, v))
	}
	return e.drop(s, m, v), nil
}

// memory is the gate's view of earlier mail, while one message is judged.
type memory struct {
	ctx     context.Context
	db      *store.DB
	message *watch.Message
	restore *restore.Guard
}

func (m memory) Judged(keys []gate.Key) (bool, error) {
	judged, admitted, err := thread.Judged(m.ctx, m.db, keys)
	if m.message.Forced { // the operator may overrule a drop, but nothing is answered twice
		return admitted, err
	}
	return judged || m.message.Barred, err
}

func (m memory) Continues(h message.Header) ([]string, error) { return thread.Agents(m.ctx, m.db, h) }

func (m memory) Codes(from address.Address) (codes []string, err error) {
	if m.restore.Precedes(m.message.Received) {
		return nil, nil
	}
	open, err := openConfirmations(m.ctx, m.db, from.String())
	for _, q := range open {
		codes = append(codes, q.Code)
	}
	return codes, err
}
