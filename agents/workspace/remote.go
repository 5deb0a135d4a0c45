package workspace

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/refusal"
)

// remoteTimeout bounds a fetch and a push together.
const remoteTimeout = 2 * time.Minute

// waysToARemote matches the settings that say where a remote is, and how to sign in to it. Those that
// say what to push or fetch are left out, so that nothing but the one branch can go.
const waysToARemote = `^(remote\..*\.(url|pushurl|proxy|receivepack|uploadpack)|core\.(sshcommand|askpass|gitproxy)|(credential|http|url|ssh|protocol|safe)\..*)$`

func checkRemote(ctx context.Context, source, name string) error {
	if _, err := operatorsGit(source).run(ctx, "remote", "get-url", "--", name); err != nil {
		return remedy.Wrap(fmt.Errorf("the repository %s has no remote %q", source, name), "add it with `git remote add`, or change the agent's push")
	}
	return nil
}

// remote is the operator's remote, as the store reaches it: with their credentials, and without their hooks.
type remote struct {
	git
	name string
}

func (m *Manager) remoteOf(ctx context.Context, r record, name string) (remote, error) {
	if err := checkRemote(ctx, r.Source, name); err != nil {
		return remote{}, err
	}
	settings, err := operatorsGit(r.Source).search(ctx, "config", "-z", "--get-regexp", waysToARemote)
	if err != nil {
		return remote{}, err
	}
	// They go in the environment, since one may hold a token. A relative address starts at the source.
	g := plainGit(r.Source).with("GIT_DIR="+m.storeOf(r), "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)))
	for i, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		g = g.with(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return remote{g, name}, nil
}

// fetch brings the remote's branch into the store, and returns its commit, or "" if it has no such branch.
func (rm remote) fetch(ctx context.Context, ref string) (string, error) {
	copied := "refs/fetched/" + strings.TrimPrefix(ref, "refs/heads/")
	_, err := rm.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", rm.name, "+"+ref+":"+copied)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return rm.run(ctx, "rev-parse", copied)
}

// lookAtRemote fetches the branch, and notes whether others have pushed to it. The caller must hold [Manager.remoteLock].
func (m *Manager) lookAtRemote(ctx context.Context, c Conversation, name string) (rm remote, tip string, r record, err error) {
	if r, err = m.recordOf(c); err != nil {
		return rm, "", r, err
	}
	if rm, err = m.remoteOf(ctx, r, name); err != nil {
		return rm, "", r, err
	}
	if tip, err = rm.fetch(ctx, r.ref()); err != nil {
		return rm, "", r, err
	}
	if tip != "" && tip != r.Pushed && tip != r.Theirs {
		r, err = m.update(c, func(r *record) { r.Theirs = tip })
	}
	return rm, tip, r, err
}

func (m *Manager) remoteLock(c Conversation) *sync.Mutex {
	return m.lockOf(filepath.Join(m.dirOf(c), "remote"))
}

// Pushed is the outcome of a push.
type Pushed struct {
	Revision
	Branch  string `json:"branch"`
	Remote  string `json:"remote"`
	Already bool   `json:"already"`        // the remote had it before
	Link    string `json:"link,omitempty"` // that the remote printed, as for a pull request
}

// Push publishes one revision as the conversation's branch. It may replace what Correo pushed
// earlier, but never a commit of anyone else's. What the remote or Correo refuses is a refusal.
func (m *Manager) Push(ctx context.Context, c Conversation, remoteName string, at Revision) (Pushed, error) {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	m.remoteLock(c).Lock()
	defer m.remoteLock(c).Unlock()
	rm, tip, r, err := m.lookAtRemote(ctx, c, remoteName)
	if err != nil {
		return Pushed{}, err
	}
	pushed := Pushed{Revision: at, Branch: r.Branch, Remote: remoteName}
	if at.Commit == r.Base {
		return pushed, refusal.Conflict.Errorf("nothing has been changed, so there is nothing to push")
	}
	if tip != "" {
		if pushed.Already, err = rm.contains(ctx, tip, at.Commit); err != nil {
			return pushed, err
		}
	}
	if pushed.Already && tip != at.Commit {
		return pushed, nil
	}
	if err := m.checkPushable(ctx, r, at.Commit); err != nil {
		return pushed, err
	}
	// The lease makes the remote refuse it if the branch has moved since the fetch.
	said, err := rm.stream(ctx, nil, io.Discard, "push", "--no-verify", "--no-follow-tags", "--force-with-lease="+r.ref()+":"+tip,
		"--", remoteName, at.Commit+":"+r.ref())
	if err != nil {
		return pushed, err
	}
	pushed.Link = linkIn(said)
	_, err = m.update(c, func(r *record) { r.Pushed = at.Commit })
	return pushed, err
}

func (m *Manager) checkPushable(ctx context.Context, r record, commit string) error {
	hasTheirs, err := m.store(r).contains(ctx, commit, r.Theirs)
	if err != nil {
		return err
	}
	if !hasTheirs {
		return refusal.Conflict.Errorf("others have pushed commits to %s that this change lacks; write to %s again, and they are merged before its turn", r.Branch, r.Agent)
	}
	conflicts, err := m.conflictsIn(ctx, r, commit)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return refusal.Conflict.Errorf("the markers of a conflict are still in %s; ask %s to resolve it", textutil.Count(len(conflicts), "file"), r.Agent)
	}
	return nil
}

var remotesLink = lazyregexp.New(`(?m)^remote:.*?(https?://[^\s<>]+)`)

func linkIn(said string) string {
	match := remotesLink().FindStringSubmatch(said)
	if match == nil {
		return ""
	}
	return credentialsInURL().ReplaceAllString(match[1], "://")
}

// Merge is what came in from the remote before a turn.
type Merge struct {
	Commits   int      `json:"commits"`
	Conflicts []string `json:"conflicts,omitempty"` // the files that the turn finds unmerged
}

// mergeScript prints the files that conflict. It leaves such a merge unfinished, for the turn.
const mergeScript = `
git merge --quiet --no-edit --no-verify --ff -m "Merge what others pushed" "$1" >&2 || [ -e .git/MERGE_HEAD ] || exit
git diff -z --name-only --diff-filter=U
`

// MergeTheirs brings in what others have pushed to the branch. It asks the remote only once the branch has been published.
func (c *Clone) MergeTheirs(ctx context.Context, remoteName string) (Merge, error) {
	if remoteName == "" || c.record.Pushed == "" && c.record.Theirs == "" {
		return Merge{}, nil
	}
	if err := c.fetchTheirs(ctx, remoteName); err != nil {
		return Merge{}, err
	}
	store := c.folder.manager.store(c.record)
	if has, err := store.contains(ctx, c.record.Commit, c.record.Theirs); err != nil || has {
		return Merge{}, err
	}
	if _, err := c.Save(ctx); err != nil { // a turn that was killed may have left something
		return Merge{}, err
	}
	count, err := store.run(ctx, "rev-list", "--count", c.record.Theirs, "^"+c.record.Commit)
	if err != nil {
		return Merge{}, err
	}
	var unmerged strings.Builder
	if err := c.script(ctx, mergeScript, "", &cappedWriter{to: &unmerged, room: 32 << 10}, c.record.Theirs); err != nil {
		return Merge{}, err
	}
	merge := Merge{Conflicts: splitNUL(unmerged.String())}
	if merge.Commits, err = strconv.Atoi(count); err != nil {
		return merge, err
	}
	return merge, c.update(func(r *record) { r.Conflicts = append(r.Conflicts, merge.Conflicts...) })
}

func (c *Clone) fetchTheirs(ctx context.Context, remoteName string) error {
	const patience = 30 * time.Second // a turn waits for it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, conversation := c.folder.manager, c.folder.conversation
	m.remoteLock(conversation).Lock()
	defer m.remoteLock(conversation).Unlock()
	_, _, r, err := m.lookAtRemote(ctx, conversation, remoteName)
	if err == nil {
		c.record = r
	}
	return err
}
