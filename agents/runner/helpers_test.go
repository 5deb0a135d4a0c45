//go:build unix

package runner

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"correo/agents/base/suite"
	"correo/agents/sandbox"
)

// newRunner keeps its agents' work inside a hidden home, as CORREO_HOME does.
func newRunner(t *testing.T) *Runner {
	t.Helper()
	home := t.TempDir()
	return &Runner{Work: filepath.Join(home, "agents"), Hide: []string{home}}
}

func needSandbox(t *testing.T) {
	t.Helper()
	if p := sandbox.Confinement(); !p.Sandboxed {
		suite.SkipOn(t, errors.New(p.Detail))
	}
}

// bothWays runs a test with the sandbox and without.
func bothWays(t *testing.T, test func(*testing.T, *Runner)) {
	t.Run("sandboxed", func(t *testing.T) {
		needSandbox(t)
		test(t, newRunner(t))
	})
	t.Run("unconfined", func(t *testing.T) {
		r := newRunner(t)
		r.unconfined = true
		test(t, r)
	})
}

func shell(script string, args ...string) Spec {
	return Spec{Name: "scout", Command: append([]string{"sh", "-c", script, "sh"}, args...)}
}

func succeed(t *testing.T, r *Runner, spec Spec, turn Turn) Result {
	t.Helper()
	result, err := r.Run(t.Context(), spec, turn)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func fail(t *testing.T, r *Runner, spec Spec, turn Turn) *Error {
	t.Helper()
	result, err := r.Run(t.Context(), spec, turn)
	failure, ok := errors.AsType[*Error](err)
	if !ok || result.Answer != "" {
		t.Fatalf("got %+v, %v; want a failed turn", result, err)
	}
	return failure
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("found %q in:\n%s", bad, text)
		}
	}
}
