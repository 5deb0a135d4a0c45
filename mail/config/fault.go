package config

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"
)

// Fault is something wrong in config.yaml: where, what, and the fix.
type Fault struct {
	File  string
	Line  int // 0 for a value that is not in the file yet
	Cause string
	key   string // the YAML path of the value, from which the line is found
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", f.File, f.Line, f.Cause)
}

func faultAt(node ast.Node, format string, args ...any) *Fault {
	return &Fault{Line: node.GetToken().Position.Line, Cause: fmt.Sprintf(format, args...)}
}

func faultIn(key, format string, args ...any) *Fault {
	return &Fault{key: key, Cause: fmt.Sprintf(format, args...)}
}
