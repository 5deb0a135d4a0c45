// Package refusal is the error for a call that the caller can fix, as opposed
// to a fault of the engine. Its text is fit to show to an agent, and its kind is
// the HTTP status that reports it.
package refusal

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Kind says what was wrong with a call.
type Kind int

// The kinds of refusal.
const (
	Unauthorized Kind = 401
	Forbidden    Kind = 403
	NotFound     Kind = 404
	Conflict     Kind = 409
	Gone         Kind = 410
	TooLarge     Kind = 413
	Unsupported  Kind = 415
	Invalid      Kind = 422
	Busy         Kind = 429
)

// Error is a refused call.
type Error struct {
	Kind Kind
	Text string
}

func (e *Error) Error() string { return e.Text }

// Errorf returns a refusal of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Text: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the refusal in err, or 0 if there is none.
func KindOf(err error) Kind {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Kind
	}
	return 0
}

// Longer refuses a field of more than limit characters, and is nil otherwise.
func Longer(field, value string, limit int) error {
	if n := utf8.RuneCountInString(value); n > limit {
		return Invalid.Errorf("%s has %d characters; shorten it to %d", field, n, limit)
	}
	return nil
}

// Blank refuses a field that holds nothing but space, and is nil otherwise.
func Blank(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return Invalid.Errorf("%s is required", field)
	}
	return nil
}
