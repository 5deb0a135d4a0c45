package e2e

import (
	"strings"
	"testing"

	"correo/agents/directory"
)

func TestAChatWithoutAKeyLeavesWhenItCloses(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	o.serve()
	o.run("status", "--wait")
	o.run("mcp")
	o.run("mcp", "--key", "kept")
	if left := decode[[]directory.Match](o, "directory"); len(left) != 1 {
		t.Errorf("the directory has %+v", left)
	}
}

func TestTheDirectoryShowsPartialMatchesApart(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	o.run("agent", "add", "lab", "--description", "Takes Android apps apart", "--", "cat")
	shown := o.run("directory", "android", "expert")
	if !strings.HasPrefix(shown, "Nobody has all those words") || !strings.Contains(shown, "lab") {
		t.Errorf("it shows %q", shown)
	}
	if found := decode[[]directory.Match](o, "directory", "android", "expert"); len(found) != 0 {
		t.Errorf("--json gives %+v as whole matches", found)
	}
}
