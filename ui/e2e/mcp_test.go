package e2e

import (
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
