package carrier

import (
	"context"
	"sync"
	"time"

	"correo/mail/account/signin"
)

const (
	keptAfterSend = 30 * time.Second
	keptForTurn   = 4 * time.Minute // a server should wait five for a command (RFC 5321 §4.5.3.2.7)
)

// keptSession is the one connection that waits for the next mail, since providers
// throttle sign-ins, and each costs five round trips or more.
type keptSession struct {
	// opening is held while a connection is opened ahead, so that a mail waits for it and opens no second.
	opening sync.Mutex

	mu     sync.Mutex
	idle   *session
	server signin.Server
	login  string
	expiry *time.Timer
	inUse  int
}

// take returns the kept connection, or nil if there is none to this account. Call done after the mail.
func (k *keptSession) take(account signin.Account) (conn *session, done func()) {
	k.opening.Lock()
	defer k.opening.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holds(account) {
		conn = k.swap(nil)
	}
	k.inUse++
	return conn, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.inUse--
	}
}

func (k *keptSession) holds(account signin.Account) bool {
	return k.idle != nil && k.server == account.Server && k.login == account.Login
}

// swap returns the connection that conn replaces. The caller holds mu.
func (k *keptSession) swap(conn *session) (old *session) {
	old, k.idle = k.idle, conn
	if old != nil {
		k.expiry.Stop()
	}
	return old
}

func (k *keptSession) put(account signin.Account, conn *session, life time.Duration) {
	conn.kept = true
	k.mu.Lock()
	old := k.swap(conn)
	k.server, k.login, k.expiry = account.Server, account.Login, time.AfterFunc(life, k.drop)
	k.mu.Unlock()
	if old != nil {
		old.quit()
	}
}

func (k *keptSession) drop() {
	k.mu.Lock()
	old := k.swap(nil)
	k.mu.Unlock()
	if old != nil {
		old.quit()
	}
}

func (k *keptSession) warm(ctx context.Context, account signin.Account) {
	k.opening.Lock()
	defer k.opening.Unlock()
	k.mu.Lock()
	open, busy := k.holds(account), k.inUse > 0
	if open {
		k.expiry.Reset(keptForTurn)
	}
	k.mu.Unlock()
	if open || busy {
		return
	}
	if conn, err := signIn(ctx, account); err == nil {
		k.put(account, conn, keptForTurn)
	}
}
