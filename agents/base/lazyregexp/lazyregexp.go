// Package lazyregexp compiles a regular expression on first use, so that a
// subcommand does not pay at start-up for patterns that it never needs.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that gives the compiled expression.
func New(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
