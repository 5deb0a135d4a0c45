package oauth

import (
	"time"

	"correo/mail/account/signin"
)

// SourceAt is Source on the given clock.
func (c Client) SourceAt(now func() time.Time, load func() (string, error), save func(string) error) signin.Source {
	return (&source{client: c, load: load, save: save, now: now}).credential
}

// Explain is explain.
var Explain = explain
