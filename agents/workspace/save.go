package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
)

// saveScript commits what is left over, with the message on stdin. $1 is the saved commit, and $2 the conversation's branch.
//
// That branch moves to what is checked out, unless it would lose commits. The clone goes back to it either way.
// The script prints a line for each fact that [exported] has, an empty line, and a pack of all that the store lacks.
const saveScript = `
set -e
own=refs/heads/$2
git ls-files --unmerged | cut -f2 | sed 's/^/unmerged /'
git add --all
tree=$(git write-tree)
if [ -e .git/MERGE_HEAD ] || [ -e .git/CHERRY_PICK_HEAD ] || [ -e .git/REVERT_HEAD ]; then
	git commit --quiet --no-verify --allow-empty --cleanup=whitespace --file=- >&2
elif [ "$tree" != "$(git rev-parse HEAD^{tree})" ]; then
	commit=$(git commit-tree -p HEAD "$tree") # git commit would look at every file again
	git update-ref -m commit HEAD "$commit"
fi
at=$(git symbolic-ref --quiet HEAD || true)
if [ "$at" != "$own" ]; then
	git rebase --quit 2>/dev/null || true
	git show-ref --quiet --verify "$own" || git update-ref "$own" "$1"
	if git merge-base --is-ancestor "$own" HEAD; then
		git update-ref "$own" HEAD
	else
		at=${at:-refs/heads/aside-$(git rev-parse --short HEAD)}
		git update-ref "$at" HEAD
		echo "aside ${at#refs/heads/}"
	fi
	git checkout --quiet "$2" -- >&2
fi
kept=$(git for-each-ref --format='branch %(objectname) %(refname:lstrip=2)' refs/heads; git stash list --format='branch %H stash-%h')
echo "$kept"
echo
{ echo "$kept" | cut -d' ' -f2; echo "^$1"; } | git pack-objects --quiet --revs --local --stdout
`

// saveTimeout lets a save finish although the turn before it was stopped.
const saveTimeout = 2 * time.Minute

// Saved is what came of a save.
type Saved struct {
	Moved bool   // the conversation's branch has
	Aside string // the branch that keeps what was checked out, if the conversation's could not follow that
}

// Save commits what a turn has left over, and copies the clone's commits to the store.
func (c *Clone) Save(ctx context.Context) (Saved, error) {
	if c.record.OnBase {
		return Saved{}, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	c.removeLocks()
	found, err := c.export(ctx)
	if err != nil {
		return Saved{}, fmt.Errorf("save the work in %s: %w", c.Dir, err)
	}
	saved := Saved{Moved: found.head != c.record.Commit, Aside: found.aside}
	if !saved.Moved && maps.Equal(found.others, c.record.Others) {
		return saved, nil
	}
	next, err := c.advance(ctx, found.head)
	if err != nil {
		return Saved{}, err
	}
	return saved, c.update(func(r *record) {
		r.Base = next.Base
		r.Commit = next.Commit
		r.Files = next.Files
		r.Others = found.others
		r.addConflicts(found.unmerged)
		if saved.Moved {
			r.Version++
		}
	})
}

// advance points the branch in the store at the clone's work, and returns the record as it is to become.
func (c *Clone) advance(ctx context.Context, head string) (next record, err error) {
	m := c.folder.manager
	next = c.record
	next.Commit = head
	if next.NewBase != "" {
		rebased, err := m.store(next).contains(ctx, head, next.NewBase)
		if err != nil {
			return next, err
		}
		if rebased {
			next.Base = next.NewBase
		}
	}
	if next.Review != nil && head != c.record.Commit {
		if next.Commit, err = c.squash(ctx, next); err != nil {
			return next, err
		}
	}
	if err := m.setBranch(ctx, next); err != nil {
		return next, err
	}
	files, err := m.filesOf(ctx, next, next.latest())
	next.Files = len(files)
	return next, err
}

func (c *Clone) commitMessage() string {
	if c.record.Version == 0 {
		return c.record.Subject
	}
	return fmt.Sprintf("%s (v%d)", c.record.Subject, c.record.Version+1)
}

// exported is what [saveScript] has found in a clone.
type exported struct {
	head     string
	others   map[string]string // the further branches and the stashes, by name
	unmerged []string          // the files that a merge, a rebase or the like had left in conflict
	aside    string
}

// export runs [saveScript], and takes its pack into the store.
func (c *Clone) export(ctx context.Context) (exported, error) {
	output, input := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer input.Close()
		ended <- c.script(ctx, saveScript, c.commitMessage()+"\n", input, c.record.Commit, c.record.Branch)
	}()
	found, importErr := c.importFrom(ctx, bufio.NewReader(output))
	_, _ = io.Copy(io.Discard, output) // so that the script ends in its own way, and can say why
	if err := <-ended; err != nil {
		return exported{}, err
	}
	return found, importErr
}

// importFrom believes nothing that it reads: git checks each object, and that none is missing.
func (c *Clone) importFrom(ctx context.Context, output *bufio.Reader) (exported, error) {
	found, err := readExported(output, c.record)
	if err != nil {
		return found, fmt.Errorf("read the clone's branches: %w", err)
	}
	_, err = c.folder.manager.store(c.record).stream(ctx, output, io.Discard, "unpack-objects", "-q", "--strict")
	return found, err
}

var branchLine = lazyregexp.New(`^([0-9a-f]{40,64}) (\S+)$`)

// maxExported bounds the branches and the conflicts that are kept by name.
const maxExported = 5000

func readExported(output *bufio.Reader, r record) (exported, error) {
	found := exported{others: map[string]string{}}
	for range maxExported {
		line, err := output.ReadSlice('\n')
		if err != nil {
			return found, err
		}
		kind, value, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " ")
		switch kind {
		case "":
			return found, found.takeHead(r)
		case "aside":
			found.aside = value
		case "unmerged":
			found.unmerged = append(found.unmerged, unquotePath(value))
		default:
			match := branchLine().FindStringSubmatch(value)
			if match == nil {
				return found, fmt.Errorf("git printed %q", line)
			}
			found.others[match[2]] = match[1]
		}
	}
	return found, errors.New("they are too many")
}

// takeHead leaves in others only those that hold work of their own.
func (e *exported) takeHead(r record) error {
	e.head = e.others[r.Branch]
	if e.head == "" {
		return fmt.Errorf("%s is not among them", r.Branch)
	}
	maps.DeleteFunc(e.others, func(_, commit string) bool { return commit == e.head || commit == r.Base })
	return nil
}

// unquotePath undoes the quoting with which git prints an unusual name.
func unquotePath(printed string) string {
	if name, err := strconv.Unquote(printed); err == nil && strings.HasPrefix(printed, `"`) {
		return name
	}
	return printed
}
