// Package proptest runs property tests from a fixed seed, so that a run fails
// for everyone or for nobody. RAPID_SEED or -rapid.seed tries other input.
package proptest

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceFunc(func() {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		_ = f.Value.Set("1") // a number cannot fail to parse
	}
})

// Check is rapid.Check, seeded.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed()
	rapid.Check(t, property)
}

// CheckTimes is [Check] for a property that is too slow for the usual hundred runs. The number
// holds for the whole test binary, so call it from a package that has no other property test.
func CheckTimes(t *testing.T, runs int, property func(*rapid.T)) {
	t.Helper()
	_ = flag.Set("rapid.checks", strconv.Itoa(runs)) // a number cannot fail to parse
	Check(t, property)
}
