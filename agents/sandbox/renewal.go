package sandbox

import (
	"context"
	"os"
	"sync"
	"time"
)

const (
	// renewalMargin is how long before its end a tool renews a token.
	renewalMargin = 5 * time.Minute
	// renewalWait bounds the wait for a turn that may never renew, since it has a key as well.
	renewalWait = 30 * time.Second
)

// dueSignIn is a sign-in file while it holds one token.
type dueSignIn struct {
	path   string
	expiry time.Time
}

// renewals holds, for each [dueSignIn], a context that ends once its first turn has had the chance to renew it.
var renewals sync.Map

// awaitRenewal lets one private turn renew a sign-in for all. A refresh token works only once, and the lock
// with which a tool sees to that does not reach beyond its own home. The first turn goes on at once, and
// the others wait until it has renewed, or has called done.
func (s *Sandbox) awaitRenewal(ctx context.Context) (done func()) {
	if !s.Private || len(s.Files.SignIn) == 0 {
		return func() {}
	}
	path := s.Files.SignIn[0] // each tool has one
	due := dueSignIn{path, expiryOf(path)}
	if due.expiry.IsZero() || time.Until(due.expiry) > renewalMargin {
		return func() {}
	}
	chance, done := context.WithTimeout(context.Background(), renewalWait)
	first, taken := renewals.LoadOrStore(due, chance)
	if !taken {
		return done
	}
	for expiryOf(path).Equal(due.expiry) {
		select {
		case <-time.After(syncEvery):
		case <-first.(context.Context).Done():
			return done
		case <-ctx.Done():
			return done
		}
	}
	return done
}

func expiryOf(signInFile string) time.Time {
	data, _ := os.ReadFile(signInFile) // one that is missing has no expiry
	return latestExpiry(data)
}

// SignInOvertaken reports whether the last program's sign-in was renewed elsewhere while it ran.
// If it then found itself signed out, another run will not.
func (s *Sandbox) SignInOvertaken() bool { return s.overtaken }
