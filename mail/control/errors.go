package control

import "correo/agents/base/remedy"

// ErrNoEngine is returned when nothing answers on the socket, and by actions
// that need a running engine when there is none.
var ErrNoEngine = remedy.New("no engine is running", "start one with `correo serve`, or `correo serve --embedded` to test without a mailbox")

// remoteError is the failure of an action, as it came over the socket.
type remoteError struct{ text, step string }

func (e *remoteError) Error() string  { return e.text }
func (e *remoteError) Remedy() string { return e.step }
