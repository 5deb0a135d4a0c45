package control

import (
	"errors"

	"correo/agents/base/remedy"
	"correo/mail/account/signin"
)

// ErrNoEngine is returned when nothing answers on the socket, and by actions
// that need a running engine when there is none.
var ErrNoEngine = remedy.New("no engine is running", "start one with `correo serve`, or `correo serve --embedded` to test without a mailbox")

// remoteError is the failure of an action, as it came over the socket.
type remoteError struct {
	text, step    string
	signInRefused bool
}

func (e *remoteError) Error() string  { return e.text }
func (e *remoteError) Remedy() string { return e.step }

// IsSignInRefused reports whether a server was reached, and turned the credential down.
func IsSignInRefused(err error) bool {
	if remote, ok := errors.AsType[*remoteError](err); ok {
		return remote.signInRefused
	}
	_, refused := errors.AsType[*signin.AuthError](err)
	return refused
}
