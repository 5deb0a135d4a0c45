package sandbox

import (
	"maps"
	"slices"
	"sync"
)

// live holds the process tree of every turn under way. Its lock is held while
// one starts, so that no process runs before it can be recognised.
var live = struct {
	sync.Mutex
	trees map[*tree]bool
}{trees: map[*tree]bool{}}

func liveTrees() []*tree {
	live.Lock()
	defer live.Unlock()
	return slices.Collect(maps.Keys(live.trees))
}

func (t *tree) forget() {
	live.Lock()
	defer live.Unlock()
	delete(live.trees, t)
}

// FromTurn reports whether a process was started from a turn, however indirectly.
// On Linux and Windows that includes one that has made itself a daemon.
func FromTurn(pid int) bool {
	return pid > 0 && (isMarked(pid) || slices.ContainsFunc(liveTrees(), func(t *tree) bool { return t.contains(pid) }))
}
