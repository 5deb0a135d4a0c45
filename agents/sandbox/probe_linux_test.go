package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMissingOrUnusableBubblewrapIsExplained(t *testing.T) {
	tests := []struct {
		name   string
		script string // plays bwrap; empty where it is not installed
		detail string
		remedy string
	}{
		{name: "missing", detail: "not installed", remedy: "apt install bubblewrap"},
		{
			name:   "unusable",
			script: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
			detail: "uid map: Permission denied",
			remedy: "user namespaces",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			bin := t.TempDir()
			t.Setenv("PATH", bin)
			if test.script != "" {
				if err := os.WriteFile(filepath.Join(bin, "bwrap"), []byte(test.script), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			got := probe().Protection
			if got.Sandboxed || !strings.Contains(got.Detail, test.detail) || !strings.Contains(got.Remedy, test.remedy) {
				t.Errorf("got %+v, want %q and %q", got, test.detail, test.remedy)
			}
		})
	}
}
