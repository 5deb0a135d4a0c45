package carrier

import (
	"context"
	"slices"
	"sync"
	"time"

	"correo/mail/account/signin"
	"correo/mail/address"
)

// retryFromAfter is when a refused From is tried again, since an alias may have been added.
const retryFromAfter = 24 * time.Hour

// SMTPPool is what outlasts one mail through the mailbox's own server: an open
// connection, and which From the server takes in place of one that it refuses.
// The zero value is ready to use.
type SMTPPool struct {
	kept keptSession

	mu       sync.Mutex
	accepted map[senderKey]acceptedSender
}

// senderKey has no tag, since a server that refuses one refuses them all.
type senderKey struct {
	server signin.Server
	login  string
	from   address.Address
}

type acceptedSender struct {
	from string
	at   time.Time
}

func keyOf(account signin.Account, from string) senderKey {
	tagged, _ := address.FromSpec(from) // one that is no address is refused before it is sent
	plain, _ := tagged.Untag()
	return senderKey{account.Server, account.Login, plain}
}

// Warm signs in ahead of a mail that is being written. A failure is left for that mail to find.
func (p *SMTPPool) Warm(ctx context.Context, account signin.Account) { p.kept.warm(ctx, account) }

// Close drops the kept connection.
func (p *SMTPPool) Close() { p.kept.drop() }

// Carrier sends through the account's server.
func (p *SMTPPool) Carrier(account signin.Account) Carrier {
	return &submitter{account: account, pool: p}
}

// candidates lists the addresses to try in From: the wanted one, the same without
// its tag, and the account's own. Those known to be refused are left out.
func (p *SMTPPool) candidates(account signin.Account, from string) []string {
	all := []string{from}
	tagged, err := address.FromSpec(from)
	if err != nil {
		return all
	}
	plain, tag := tagged.Untag()
	if tag != "" {
		all = append(all, plain.String())
	}
	if own, err := address.FromSpec(account.Login); err == nil && own != plain && own != tagged {
		all = append(all, own.String())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.accepted[keyOf(account, from)]; time.Since(known.at) < retryFromAfter {
		return all[max(slices.Index(all, known.from), 0):]
	}
	return all
}

func (p *SMTPPool) remember(account signin.Account, wanted, accepted string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accepted == nil {
		p.accepted = map[senderKey]acceptedSender{}
	}
	p.accepted[keyOf(account, wanted)] = acceptedSender{accepted, time.Now()}
}
