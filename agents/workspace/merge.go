package workspace

import (
	"context"
	"strconv"
	"time"

	"correo/agents/base/capped"
)

// Merge is what came in from the remote before a turn.
type Merge struct {
	Commits   int      `json:"commits"`
	Rewritten bool     `json:"rewritten,omitempty"` // others had replaced or removed commits, and the branch is now theirs
	Conflicts []string `json:"conflicts,omitempty"` // the files that the turn finds unmerged
}

// mergeScript merges the commit $1, and prints the files that conflict. It leaves such a merge unfinished, for the turn.
const mergeScript = `
git merge --quiet --no-edit --no-verify --ff -m "Merge what others pushed" "$1" >&2 || [ -e .git/MERGE_HEAD ] || exit
git diff -z --name-only --diff-filter=U
`

// replayScript moves the branch to $1, which has replaced $2. What the clone had beyond $2 stays, uncommitted.
const replayScript = `
fork=$(git merge-base HEAD "$2") || exit
git merge-recursive "$fork" -- HEAD "$1" >&2 || [ $? = 1 ] || exit
git update-ref HEAD "$1" || exit
git diff -z --name-only --diff-filter=U
`

// MergeTheirs brings in what others have pushed to the branch. It asks the remote only once the branch has been published.
func (c *Clone) MergeTheirs(ctx context.Context, remoteName string) (Merge, error) {
	if remoteName == "" || c.record.Pushed == "" && c.record.Pushing == "" && c.record.Theirs == "" {
		return Merge{}, nil
	}
	if err := c.fetchTheirs(ctx, remoteName); err != nil {
		return Merge{}, err
	}
	merge := Merge{Rewritten: c.record.Replaced != ""}
	store := c.folder.manager.store(c.record)
	hasTheirs, err := store.contains(ctx, c.record.Commit, c.record.Theirs)
	if err != nil || hasTheirs && !merge.Rewritten {
		return Merge{}, err
	}
	if _, err := c.Save(ctx); err != nil { // a turn that was killed may have left something
		return Merge{}, err
	}
	if merge.Commits, err = c.countTheirs(ctx); err != nil {
		return Merge{}, err
	}
	script := mergeScript
	if merge.Rewritten {
		script = replayScript
	}
	unmerged := &capped.Buffer{Limit: 32 << 10}
	if err := c.script(ctx, script, "", unmerged, c.record.Theirs, c.record.Replaced); err != nil {
		return Merge{}, err
	}
	merge.Conflicts = splitNUL(unmerged.String())
	return merge, c.update(func(r *record) {
		r.addConflicts(merge.Conflicts)
		if merge.Rewritten && r.Commit != r.Theirs {
			r.OldestToPush = r.Version + 1
		}
		if merge.Rewritten {
			r.Replaced = ""
		}
	})
}

func (c *Clone) countTheirs(ctx context.Context) (int, error) {
	count, err := c.folder.manager.store(c.record).run(ctx, "rev-list", "--count", c.record.Theirs, "^"+c.record.Commit)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

func (c *Clone) fetchTheirs(ctx context.Context, remoteName string) error {
	const patience = 30 * time.Second // a turn waits for it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, conversation := c.folder.manager, c.folder.conversation
	m.remoteLock(conversation).Lock()
	defer m.remoteLock(conversation).Unlock()
	_, r, err := m.lookAtRemote(ctx, conversation, remoteName)
	if err == nil {
		c.record = r
	}
	return err
}
