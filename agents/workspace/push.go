package workspace

import (
	"context"
	"io"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/refusal"
)

// Pushed is the outcome of a push.
type Pushed struct {
	Revision
	Branch  string `json:"branch"`
	Remote  string `json:"remote"`
	Already bool   `json:"already"`        // the remote had it before
	Link    string `json:"link,omitempty"` // that the remote printed, as for a pull request
}

// Push publishes one revision as the conversation's branch. It may replace an earlier version that Correo
// pushed, but never undoes what anyone else did. What Correo refuses is a refusal, and the remote's words are an error.
func (m *Manager) Push(ctx context.Context, c Conversation, remoteName string, at Revision) (Pushed, error) {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	m.remoteLock(c).Lock()
	defer m.remoteLock(c).Unlock()
	rm, r, err := m.lookAtRemote(ctx, c, remoteName)
	if err != nil {
		return Pushed{}, err
	}
	pushed := Pushed{Revision: at, Branch: r.Branch, Remote: remoteName}
	if at.Commit == at.Base {
		return pushed, refusal.Conflict.Errorf("nothing has been changed, so there is nothing to push")
	}
	if r.Tip != "" {
		if pushed.Already, err = rm.contains(ctx, r.Tip, at.Commit); err != nil {
			return pushed, err
		}
	}
	if pushed.Already && r.Tip != at.Commit {
		return pushed, nil
	}
	if err := m.checkPushable(ctx, r, at); err != nil {
		return pushed, err
	}
	if _, err := m.update(c, func(r *record) { r.Pushing = at.Commit }); err != nil {
		return pushed, err
	}
	// The lease makes the remote refuse it if the branch has moved since the fetch.
	said, err := rm.stream(ctx, nil, io.Discard, "push", "--no-verify", "--no-follow-tags", "--force-with-lease="+r.ref()+":"+r.Tip,
		"--", remoteName, at.Commit+":"+r.ref())
	if err != nil {
		return pushed, err
	}
	pushed.Link = linkIn(said)
	_, err = m.update(c, func(r *record) {
		r.Pushed = at.Commit
		r.Pushing = ""
		r.Tip = at.Commit
		r.OldestToPush = at.Version
	})
	return pushed, err
}

func (m *Manager) checkPushable(ctx context.Context, r record, at Revision) error {
	if r.Replaced != "" {
		return refusal.Conflict.Errorf("others have rewritten %s; write to %s again, and its work is put on top of theirs before its turn", r.Branch, r.Agent)
	}
	if at.Version < r.OldestToPush {
		return refusal.Conflict.Errorf("v%d is older than what %s has now; /diff shows the latest", at.Version, r.Branch)
	}
	hasTheirs, err := m.store(r).contains(ctx, at.Commit, r.Theirs)
	if err != nil {
		return err
	}
	if !hasTheirs {
		return refusal.Conflict.Errorf("others have pushed commits to %s that this change lacks; write to %s again, and they are merged before its turn",
			r.Branch, r.Agent)
	}
	conflicts, err := m.conflictsIn(ctx, r, at.Commit)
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
