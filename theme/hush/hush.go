// Package hush keeps Bubble Tea v1 from asking the terminal for its background
// colour before main runs, which stalls every subcommand for five seconds on a
// terminal that does not answer.
//
// Bubble Tea skips the question when TERM is dumb. Go initialises the packages
// that are ready in the order of their import paths, so this one, which needs
// only os, runs first. The console's tests guard that order.
package hush

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. It is the first thing that main does.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
