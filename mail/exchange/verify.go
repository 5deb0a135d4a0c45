package exchange

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"correo/agents/base/remedy"
	"correo/agents/store"
	"correo/mail/config/settings"
	"correo/mail/gate"
	"correo/mail/message"
	"correo/mail/receipt"
	"correo/mail/watch"
)

// observe hands a run's mail to its run. It never reaches the gate's rows.
func (e *Exchange) observe(ctx context.Context, s *settings.Snapshot, m *watch.Message, tags []string) (watch.Outcome, error) {
	mail := receipt.Mail{Folder: m.Folder, Junk: m.Junk, ReceivedAt: m.Received, Header: m.Header}
	if slices.ContainsFunc(tags, func(tag string) bool { return e.receipts.Wants(ctx, tag) }) {
		if err := fetchForRun(s, m, &mail); err != nil {
			return watch.Outcome{}, err
		}
	}
	return watch.Outcome{Seen: watch.Seen, Urgent: mail.Raw != nil, Commit: func(tx *store.Tx) (err error) {
		for _, mail.Tag = range tags {
			err = errors.Join(err, e.receipts.Observe(tx, mail))
		}
		return err
	}}, nil
}

func fetchForRun(s *settings.Snapshot, m *watch.Message, mail *receipt.Mail) (err error) {
	judged := gate.Mail{Header: m.Header, Size: m.Size, Body: m.Body, LastTry: m.Attempts > 0} // a run cannot wait long for DNS
	if m.Size <= s.Gate.MaxBytes {
		if mail.Raw, err = m.Body(); err != nil {
			return err
		}
		judged.Body = func() ([]byte, error) { return mail.Raw, nil }
	}
	mail.From, mail.Proven, err = s.Gate.Proven(&judged)
	return err
}

// ExplainForRun runs extraction on a saved mail, as a run with this spec would.
func ExplainForRun(saved []byte, spec receipt.Spec) (receipt.Explanation, error) {
	raw, err := decodeSaved(saved)
	if err != nil {
		return receipt.Explanation{}, err
	}
	m, err := message.Read(raw)
	if err == nil && len(m.Header.Fields()) == 0 {
		err = errors.New("it has no header")
	}
	if err != nil {
		return receipt.Explanation{}, remedy.Wrap(fmt.Errorf("read the mail: %w", err), "save the whole message, as an .eml file")
	}
	return receipt.Explain(m, spec)
}
