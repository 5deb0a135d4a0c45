// Package wake lets one goroutine tell another that there is work, without ever blocking.
package wake

// Signal is received from by the goroutine that waits. It holds one wake-up, so
// any number that are raised meanwhile count as one.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise wakes the waiter now, or when it next waits.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
