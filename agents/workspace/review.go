package workspace

import (
	"context"
	"io"
	"slices"
	"strings"
)

// Review says that a conversation's answers wait for a reviewer.
//
// A reviewer sees a change, and not the commits behind it. So whatever has not passed is kept as one
// commit, and a push cannot publish a file that only a discarded draft had.
type Review struct {
	Passed string `json:"passed,omitempty"` // the commit of the latest answer that has passed
}

// squash replaces the commits that no reviewer has passed with one, in the store and in the clone.
func (c *Clone) squash(ctx context.Context, r record) (string, error) {
	store := c.folder.manager.store(r)
	public := []string{r.Base}
	for _, commit := range []string{r.Theirs, r.Review.Passed} {
		has, err := store.contains(ctx, r.Commit, commit)
		if err != nil {
			return "", err
		}
		if has && commit != "" {
			public = append(public, commit)
		}
	}
	if slices.Contains(public, r.Commit) {
		return r.Commit, nil
	}
	parents, err := store.run(ctx, append([]string{"merge-base", "--independent"}, public...)...)
	if err != nil {
		return "", err
	}
	squashed, err := c.folder.manager.commitTree(ctx, r, r.Commit, c.commitMessage(), strings.Fields(parents))
	if err != nil {
		return "", err
	}
	return squashed, c.script(ctx, `git reset --quiet --soft "$1"`, "", io.Discard, squashed)
}
