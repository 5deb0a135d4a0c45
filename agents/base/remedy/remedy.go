// Package remedy is the error that knows what would fix it. Its text is
// "cause; remedy", and [Split] gives the two apart however it has been wrapped.
package remedy

import (
	"errors"
	"fmt"
	"strings"
)

// Error is a failure and the operator's next step.
type Error struct {
	Cause error
	Step  string
}

func (e *Error) Error() string  { return e.Cause.Error() + "; " + e.Step }
func (e *Error) Unwrap() error  { return e.Cause }
func (e *Error) Remedy() string { return e.Step }

// New returns an error with a fixed cause and remedy.
func New(cause, step string) error { return &Error{errors.New(cause), step} }

// Wrap adds a remedy to cause.
func Wrap(cause error, format string, args ...any) error {
	return &Error{cause, fmt.Sprintf(format, args...)}
}

// remedial is an [*Error], or an error of a package that cannot import this one.
type remedial interface {
	error
	Remedy() string
}

// Split returns the text of err without its remedy, and the remedy, which is ""
// if it has none.
func Split(err error) (cause, step string) {
	known, ok := errors.AsType[remedial](err)
	if !ok || known.Remedy() == "" {
		return err.Error(), ""
	}
	return strings.Replace(err.Error(), "; "+known.Remedy(), "", 1), known.Remedy()
}
