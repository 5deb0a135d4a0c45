package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/base/remedy"
)

// remoteTimeout bounds a fetch and a push together.
const remoteTimeout = 2 * time.Minute

// waysToARemote matches the settings that say where a remote is, and how to sign in to it. Those that
// say what to push or fetch are left out, so that nothing but the one branch can go.
const waysToARemote = `^(remote\..*\.(url|pushurl|proxy|receivepack|uploadpack)|` +
	`core\.(sshcommand|askpass|gitproxy)|(credential|http|url|ssh|protocol|safe)\..*)$`

func checkRemote(ctx context.Context, source, name string) error {
	const noSuchRemote = 2
	if !fileutil.IsDir(source) {
		return remedy.Wrap(fmt.Errorf("the repository is no longer at %s", source), "change the agent's dir, and write to it again")
	}
	_, err := operatorsGit(source).run(ctx, "remote", "get-url", "--", name)
	if exitedWith(err, noSuchRemote) {
		return remedy.Wrap(fmt.Errorf("the repository %s has no remote %q", source, name), "add it with `git remote add`, or change the agent's push")
	}
	return err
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
	settings = atPushURL(settings, name)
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

// atPushURL makes a remote that is pushed to at another address be read there too, since that is where the branch is.
func atPushURL(settings []string, name string) (changed []string) {
	url, pushURL := "remote."+name+".url\n", "remote."+name+".pushurl\n"
	if !slices.ContainsFunc(settings, func(setting string) bool { return strings.HasPrefix(setting, pushURL) }) {
		return settings
	}
	for _, setting := range settings {
		if !strings.HasPrefix(setting, url) {
			changed = append(changed, strings.Replace(setting, pushURL, url, 1))
		}
	}
	return changed
}

// fetch brings the remote's branch into the store, and returns its commit, or "" if it has no such branch.
func (rm remote) fetch(ctx context.Context, r record, branch string) (string, error) {
	ref := "refs/heads/" + branch
	copied := "refs/fetched/" + digest(r.Branch+" "+branch)
	_, err := rm.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", rm.name, "+"+ref+":"+copied)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return rm.run(ctx, "rev-parse", copied)
}

// lookAtRemote fetches the branch, and notes what others have done to it. The caller must hold [Manager.remoteLock].
func (m *Manager) lookAtRemote(ctx context.Context, c Conversation, name string) (remote, record, error) {
	r, err := m.recordOf(c)
	if err != nil {
		return remote{}, r, err
	}
	rm, err := m.remoteOf(ctx, r, name)
	if err != nil {
		return rm, r, err
	}
	tip, err := rm.fetch(ctx, r, r.Branch)
	if err != nil || tip == r.Tip {
		return rm, r, err
	}
	if tip == "" || tip == r.Pushing {
		r, err = m.update(c, func(r *record) { r.Tip = tip })
		return rm, r, err
	}
	onlyAdded, err := rm.contains(ctx, tip, r.Tip)
	if err != nil {
		return rm, r, err
	}
	newBase, err := rm.baseOf(ctx, r, tip)
	if err != nil {
		return rm, r, err
	}
	r, err = m.update(c, func(r *record) {
		if !onlyAdded && r.Replaced == "" {
			r.Replaced = r.Tip
		}
		r.Tip = tip
		r.Theirs = tip
		r.NewBase = newBase
	})
	return rm, r, err
}

// baseOf returns the latest commit of the remote's base branch that tip has, if that is later than the conversation's.
// Others may have merged that branch in, or rebased onto it, and its commits are no part of the change.
func (rm remote) baseOf(ctx context.Context, r record, tip string) (string, error) {
	branch := strings.TrimPrefix(r.BaseName, rm.name+"/")
	if _, err := rm.run(ctx, "check-ref-format", "refs/heads/"+branch); err != nil {
		return "", nil // as with HEAD~2
	}
	latest, err := rm.fetch(ctx, r, branch)
	if err != nil || latest == "" {
		return "", err
	}
	shared, err := rm.run(ctx, "merge-base", latest, tip)
	if exitedWith(err, 1) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	later, err := rm.contains(ctx, shared, r.Base)
	if !later {
		return "", err
	}
	return shared, nil
}

func (m *Manager) remoteLock(c Conversation) *sync.Mutex {
	return m.lockOf(filepath.Join(m.dirOf(c), "remote"))
}
