package control

import "errors"

// ErrNoEngine is returned when nothing answers on the socket, and by actions
// that need a running engine when there is none.
var ErrNoEngine = errors.New("no engine is running; start one with `correo serve`, or `correo serve --embedded` to test without a mailbox")
