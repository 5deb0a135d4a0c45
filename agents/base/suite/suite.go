// Package suite decides what a test does when this machine lacks something that it needs.
package suite

import (
	"os"
	"os/exec"
	"testing"
)

// Whole reports whether CORREO_TEST_ALL is set. No test is then skipped, and the slower ones run at their full size.
func Whole() bool { return os.Getenv("CORREO_TEST_ALL") != "" }

// SkipOn skips a test if err says what is lacking. In the whole suite, the test fails.
func SkipOn(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if Whole() {
		t.Fatal(err)
	}
	t.Skip(err)
}

// Need is [SkipOn] for programs that must be on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		SkipOn(t, err)
	}
}
