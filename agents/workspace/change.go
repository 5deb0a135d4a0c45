package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/capped"
)

const (
	// MaxPatch bounds a patch that is attached.
	MaxPatch = 5 << 20
	// The short diff is meant for a phone.
	excerptLines = 60
	excerptBytes = 6 << 10
	// maxNamed bounds the files that a change lists.
	maxNamed = 200
)

// Revision is one state of a conversation's branch.
type Revision struct {
	Commit  string `json:"commit"`
	Version int    `json:"version"`
	Base    string `json:"base_commit"`
}

// Change is all that a revision changes against the base, as git sees it.
type Change struct {
	Revision
	Branch   string `json:"branch"`
	BaseName string `json:"base"`

	Files     []File `json:"files,omitempty"` // the first few hundred
	FileCount int    `json:"file_count"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	// Conflicts are the files that still hold the markers of a merge.
	Conflicts []string `json:"conflicts,omitempty"`

	Excerpt    string `json:"excerpt,omitempty"` // the start of the diff
	ExcerptCut bool   `json:"excerpt_cut,omitempty"`

	PatchName string `json:"patch_name,omitempty"`
	TooLarge  bool   `json:"too_large,omitempty"` // to be attached
	Patch     []byte `json:"-"`
}

// File is what has become of one file.
type File struct {
	Name        string `json:"name"`
	Added       int    `json:"added"`
	Removed     int    `json:"removed"`
	New         bool   `json:"new,omitempty"`
	Deleted     bool   `json:"deleted,omitempty"`
	Binary      bool   `json:"binary,omitempty"`
	ModeChanged bool   `json:"mode_changed,omitempty"`
	// Repository marks one that a turn has made inside the clone. Git holds none of its files.
	Repository bool `json:"repository,omitempty"`
}

// Attachments returns the patch as a file, if there is one to attach.
func (c Change) Attachments() []attachment.File {
	if len(c.Patch) == 0 {
		return nil
	}
	return []attachment.File{{Name: c.PatchName, MediaType: "text/x-patch", Data: c.Patch}}
}

// Change describes the clone's saved work.
func (c *Clone) Change(ctx context.Context) (Change, error) {
	return c.folder.manager.describe(context.WithoutCancel(ctx), c.record, c.record.latest())
}

func (r record) latest() Revision {
	return Revision{Commit: r.Commit, Version: r.Version, Base: r.Base}
}

// Latest returns what has been saved of a conversation's work.
func (m *Manager) Latest(c Conversation) (Revision, error) {
	r, err := m.recordOf(c)
	return r.latest(), err
}

// ChangeAt describes one revision of a conversation's work.
func (m *Manager) ChangeAt(ctx context.Context, c Conversation, at Revision) (Change, error) {
	r, err := m.recordOf(c)
	if err != nil {
		return Change{}, err
	}
	return m.describe(ctx, r, at)
}

func (m *Manager) describe(ctx context.Context, r record, at Revision) (Change, error) {
	change := Change{Revision: at, Branch: r.Branch, BaseName: r.BaseName}
	files, err := m.filesOf(ctx, r, at)
	if err != nil || len(files) == 0 {
		return change, err
	}
	change.Files = files[:min(len(files), maxNamed)]
	change.FileCount = len(files)
	for _, file := range files {
		change.Added += file.Added
		change.Removed += file.Removed
	}
	if change.Conflicts, err = m.conflictsIn(ctx, r, at.Commit); err != nil {
		return change, err
	}
	if err := m.addExcerpt(ctx, r, &change); err != nil {
		return change, err
	}
	patch := &capped.Buffer{Limit: MaxPatch}
	if err := m.writePatch(ctx, r, at, patch); err != nil {
		return change, err
	}
	change.PatchName = fmt.Sprintf("%s-v%d.patch", strings.TrimPrefix(r.Branch, branchPrefix), at.Version)
	change.TooLarge = patch.Overflowed()
	if !change.TooLarge {
		change.Patch = patch.Bytes()
	}
	return change, nil
}

func (m *Manager) filesOf(ctx context.Context, r record, at Revision) (files []File, err error) {
	if at.Commit == at.Base {
		return nil, nil
	}
	listed, err := m.store(r).run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", at.Base, at.Commit)
	if err != nil {
		return nil, err
	}
	// Each file has two entries for --raw. After all those, each has one for --numstat.
	entries := splitNUL(listed)
	count := len(entries) / 3
	for i := range count {
		modes := strings.Fields(entries[2*i])
		lines := strings.SplitN(entries[2*count+i], "\t", 3)
		file := File{Name: entries[2*i+1], New: modes[4] == "A", Deleted: modes[4] == "D", Binary: lines[0] == "-", Repository: modes[1] == "160000"}
		file.ModeChanged = !file.New && !file.Deleted && modes[0] != ":"+modes[1]
		file.Added, _ = strconv.Atoi(lines[0]) // a binary file has no lines
		file.Removed, _ = strconv.Atoi(lines[1])
		files = append(files, file)
	}
	return files, nil
}

func (m *Manager) addExcerpt(ctx context.Context, r record, change *Change) error {
	diff := &capped.Buffer{Limit: excerptBytes}
	if _, err := m.store(r).stream(ctx, nil, diff, "diff-tree", "-p", "-M", "--unified=2", change.Base, change.Commit); err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(strings.ToValidUTF8(diff.String(), "\uFFFD")))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "index ") })
	change.ExcerptCut = diff.Overflowed() || len(lines) > excerptLines
	change.Excerpt = strings.Join(lines[:min(len(lines), excerptLines)], "")
	return nil
}

// writePatch writes the whole change as one mail for `git am`, however many commits it took.
func (m *Manager) writePatch(ctx context.Context, r record, at Revision, to io.Writer) error {
	squashed, err := m.commitTree(ctx, r, at.Commit, r.Subject, []string{at.Base})
	if err != nil {
		return err
	}
	_, err = m.store(r).stream(ctx, nil, to,
		"format-patch", "-1", "--stdout", "--binary", "--no-signature", "--base="+at.Base, "--reroll-count="+strconv.Itoa(at.Version), squashed)
	return err
}

// commitTree makes a commit in the store that has the files of another.
func (m *Manager) commitTree(ctx context.Context, r record, like, message string, parents []string) (string, error) {
	author := authorOf(ctx, r)
	g := m.store(r).with("GIT_AUTHOR_NAME="+author.Name, "GIT_AUTHOR_EMAIL="+author.Email,
		"GIT_COMMITTER_NAME="+author.Name, "GIT_COMMITTER_EMAIL="+author.Email)
	args := []string{"commit-tree", like + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	var commit strings.Builder
	_, err := g.stream(ctx, strings.NewReader(message+"\n"), &commit, args...)
	return strings.TrimSpace(commit.String()), err
}

// Patch returns a conversation's whole saved change, however large. It is empty if there is none.
func (m *Manager) Patch(ctx context.Context, c Conversation) ([]byte, error) {
	r, err := m.recordOf(c)
	if err != nil || r.Files == 0 {
		return nil, err
	}
	var patch bytes.Buffer
	err = m.writePatch(ctx, r, r.latest(), &patch)
	return patch.Bytes(), err
}

func (m *Manager) conflictsIn(ctx context.Context, r record, commit string) ([]string, error) {
	if len(r.Conflicts) == 0 {
		return nil, nil
	}
	args := append([]string{"grep", "-z", "-l", "-e", "^<<<<<<< ", commit, "--"}, r.Conflicts...)
	found, err := m.store(r).with("GIT_LITERAL_PATHSPECS=1").search(ctx, args...)
	for i, name := range found {
		found[i] = strings.TrimPrefix(name, commit+":")
	}
	return found, err
}
