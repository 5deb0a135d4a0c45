package carrier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"

	"correo/agents/base/remedy"
	"correo/mail/account/signin"
	"correo/mail/address"
	"correo/mail/reply"
)

// NameSMTP is the name of the mailbox's own server as a carrier.
const NameSMTP = "smtp"

// submitter sends through the mailbox's own server.
type submitter struct {
	account signin.Account
	pool    *SMTPPool
}

func (*submitter) Name() string { return NameSMTP }

// Check fails with a [*signin.AuthError] inside if the credential is refused.
func (s *submitter) Check(ctx context.Context) (Report, error) {
	conn, err := signIn(ctx, s.account)
	if err == nil {
		conn.quit()
	}
	return Report{}, err
}

// Send falls back on plainer senders, since many providers refuse a From that
// is not exactly the account's. Reply-To still leads to the agent.
func (s *submitter) Send(ctx context.Context, m reply.Mail) (sent Sent, err error) {
	m.ReplyTo = cmp.Or(m.ReplyTo, m.From)
	wanted := m.From
	for i, from := range s.pool.candidates(s.account, wanted) {
		m.From = from
		if sent, err = s.submit(ctx, m); err == nil && i > 0 {
			s.pool.remember(s.account, wanted, from)
		}
		if failure, ok := errors.AsType[*stepError](err); !ok || !failure.mayConcernSender() {
			break
		}
	}
	if failure, ok := errors.AsType[*stepError](err); ok {
		err = fmt.Errorf("send through %s: %w", s.account.Server.Host, failure)
		if step, blocked := failure.blocksAll(); blocked {
			err = remedy.Wrap(err, "%s", step)
		}
		err = &Error{Kind: failure.kind(), Err: err, Recipient: failure.step == atRecipient && !failure.tooLarge()}
	}
	return sent, err
}

func (s *submitter) submit(ctx context.Context, m reply.Mail) (Sent, error) {
	conn, done := s.pool.kept.take(s.account)
	defer done()
	if conn == nil {
		var err error
		if conn, err = signIn(ctx, s.account); err != nil {
			return Sent{}, err
		}
	}
	sent, err := conn.submit(ctx, m)
	failure, ok := errors.AsType[*stepError](err)
	switch unstarted := ok && failure.step == atSender; {
	case err == nil, unstarted && !conn.kept && failure.mayConcernSender(): // spares the next sender a sign-in
		s.pool.kept.put(s.account, conn, keptAfterSend)
	case unstarted && conn.kept: // it may have timed out, or reached its quota of messages
		conn.quit()
		return s.submit(ctx, m)
	default:
		conn.quit()
	}
	return sent, err
}

// submit runs one mail transaction.
func (c *session) submit(ctx context.Context, m reply.Mail) (Sent, error) {
	var skipped []string
	international := c.offers("SMTPUTF8")
	if !international {
		for _, cc := range m.Recipients()[1:] {
			if needsUTF8(cc) {
				skipped = append(skipped, cc+" (the server lacks SMTPUTF8)")
			}
		}
		m = m.Without(needsUTF8)
	}
	raw, err := m.MIME()
	if err != nil {
		return Sent{}, &Error{Kind: Rejected, Err: err}
	}
	recipients := m.Recipients()
	t := transaction{from: m.From, recipients: recipients, data: raw, pipelined: c.offers("PIPELINING"), firstTimeout: commandTimeout}
	if c.kept { // it may be dead; no mail has been sent before the first answer, so a new one can still try
		t.firstTimeout = staleTimeout
	}
	if c.offers("8BITMIME") {
		t.parameters += " BODY=8BITMIME"
	}
	if c.offers("SIZE") {
		t.parameters += fmt.Sprint(" SIZE=", len(raw))
	}
	if needsUTF8(m.From) || needsUTF8(m.ReplyTo) || slices.ContainsFunc(recipients, needsUTF8) {
		if !international {
			return Sent{}, &Error{Kind: Rejected, Err: remedy.New("an address is not in ASCII, and the server lacks SMTPUTF8", "use another carrier")}
		}
		t.parameters += " SMTPUTF8"
	}

	defer c.bound(ctx, commandTimeout+submissionTimeout+time.Duration(len(raw)/slowestUpload)*time.Second)()
	refusals, failed, err := t.run(c.secure)
	if err != nil {
		return Sent{}, c.failedAt(failed, err)
	}
	sent := Sent{From: m.From, To: recipients[0]}
	for i, refusal := range refusals {
		if refusal == nil {
			continue
		}
		if failure := c.failedAt(atRecipient, refusal); failure.kind() == Later {
			sent.Deferred = append(sent.Deferred, recipients[i])
		} else {
			skipped = append(skipped, fmt.Sprintf("%s (%v)", recipients[i], failure))
		}
	}
	if len(skipped) > 0 {
		sent.Note = tidy("not sent to " + strings.Join(skipped, ", "))
	}
	return sent, nil
}

// envelope writes an address for a server: its domain in ASCII, and its local
// part quoted if need be.
func envelope(spec string) string {
	if parsed, err := mail.ParseAddress("<" + spec + ">"); err == nil {
		spec = strings.Trim(parsed.String(), "<>")
	}
	at := strings.LastIndexByte(spec, '@') + 1
	if ascii, err := address.Domain(spec[at:]); err == nil {
		return spec[:at] + ascii
	}
	return spec
}

func needsUTF8(spec string) bool {
	return strings.ContainsFunc(envelope(spec), func(r rune) bool { return r > unicode.MaxASCII })
}
