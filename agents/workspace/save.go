package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
)

// saveScript commits what is left over, with the message on stdin. It then prints the commit that is
// checked out, a line for each branch, an empty line, and a pack of all that the store lacks.
const saveScript = `
set -e
git add --all
if [ -e .git/MERGE_HEAD ] || ! git diff --cached --quiet; then
	git commit --quiet --no-verify --cleanup=whitespace --file=- >&2
fi
git rev-parse HEAD
git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/stash
echo
{ echo HEAD; git for-each-ref --format='%(objectname)' refs/heads refs/stash; echo "^$1"; } |
	git pack-objects --quiet --revs --local --stdout
`

// saveTimeout lets a save finish although the turn before it was stopped.
const saveTimeout = 2 * time.Minute

// Save commits what a turn has left over, and copies the clone's commits to the store. The
// conversation's branch follows whatever the clone has checked out. moved says whether it has.
func (c *Clone) Save(ctx context.Context) (moved bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	c.removeLocks()
	head, others, err := c.export(ctx)
	if err != nil {
		return false, fmt.Errorf("save the work in %s: %w", c.Dir, err)
	}
	moved = head != c.record.Commit
	if !moved && maps.Equal(others, c.record.Others) {
		return false, nil
	}
	saved := c.record
	saved.Commit = head
	m := c.folder.manager
	if err := m.setBranch(ctx, saved); err != nil {
		return false, err
	}
	files, err := m.filesOf(ctx, saved, head)
	if err != nil {
		return false, err
	}
	return moved, c.update(func(r *record) {
		r.Commit = head
		r.Others = others
		r.Files = len(files)
		if moved {
			r.Version++
		}
	})
}

func (c *Clone) commitMessage() string {
	if c.record.Version == 0 {
		return c.record.Subject
	}
	return fmt.Sprintf("%s (v%d)", c.record.Subject, c.record.Version+1)
}

// export runs [saveScript], and takes its pack into the store.
func (c *Clone) export(ctx context.Context) (head string, others map[string]string, err error) {
	output, input := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer input.Close()
		ended <- c.script(ctx, saveScript, c.commitMessage(), input, c.record.Commit)
	}()
	head, others, importErr := c.importFrom(ctx, bufio.NewReader(output))
	_, _ = io.Copy(io.Discard, output) // so that the script ends in its own way, and can say why
	if err := <-ended; err != nil {
		return "", nil, err
	}
	return head, others, importErr
}

var objectID = lazyregexp.New(`^[0-9a-f]{40,64}$`)

// maxOthers bounds the further branches that are kept by name.
const maxOthers = 1000

// importFrom believes nothing that it reads: git checks each object, and that none is missing.
func (c *Clone) importFrom(ctx context.Context, output *bufio.Reader) (head string, others map[string]string, err error) {
	others = map[string]string{}
	for {
		line, err := output.ReadSlice('\n')
		if err != nil {
			return "", nil, fmt.Errorf("read the clone's branches: %w", err)
		}
		commit, ref, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		if commit == "" {
			break
		}
		name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
		switch {
		case !objectID().MatchString(commit) || len(others) == maxOthers:
			return "", nil, errors.New("the clone's branches cannot be read, or are too many")
		case head == "":
			head = commit
		case commit != head && commit != c.record.Base && name != c.record.Branch:
			others[name] = commit
		}
	}
	_, err = c.folder.manager.store(c.record).stream(ctx, output, io.Discard, "unpack-objects", "-q", "--strict")
	return head, others, err
}
