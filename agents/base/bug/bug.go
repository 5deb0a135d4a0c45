// Package bug turns a panic into an error, so that one bad mail, turn or action
// does not end the engine.
package bug

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
)

// Error is a panic that was caught.
type Error struct {
	Value string // what was passed to panic
	Site  string // the file and line
}

func (e *Error) Error() string { return fmt.Sprintf("a bug in Correo: %s, at %s", e.Value, e.Site) }

// Catch runs f. If f panics, it returns an [*Error].
func Catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Error{Value: fmt.Sprint(value), Site: panicSite()}
		}
	}()
	return f()
}

// panicSite names the code that panicked. It is called from the deferred function that recovers.
func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}
