package operator

import (
	"context"

	"correo/agents/base/textutil"
	"correo/agents/workspace"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/post/patch"
)

// Clones are the actions on the conversations' clones. Each takes a thread, or a branch.
type Clones struct {
	settings *settings.Live
	manager  *workspace.Manager
	patches  *patch.Service
	feed     *feed.Feed
}

// NewClones joins those actions to their parts.
func NewClones(live *settings.Live, manager *workspace.Manager, patches *patch.Service, events *feed.Feed) *Clones {
	return &Clones{live, manager, patches, events}
}

func (o *Clones) Workspaces(context.Context) ([]workspace.Workspace, error) { return o.manager.List() }

func (o *Clones) Workspace(_ context.Context, t control.Thread) (workspace.Workspace, error) {
	return o.manager.Of(workspace.Conversation(t))
}

func (o *Clones) WorkspaceDiff(ctx context.Context, thread string) (control.Patch, error) {
	c, err := o.manager.Find(thread)
	if err != nil {
		return control.Patch{}, err
	}
	data, err := o.manager.Patch(ctx, c)
	return control.Patch{Data: data}, err
}

func (o *Clones) PushWorkspace(ctx context.Context, thread string) (control.Outcome, error) {
	c, err := o.manager.Find(thread)
	if err != nil {
		return control.Outcome{}, err
	}
	pushed, err := o.patches.PushLatest(ctx, c)
	return done(o.feed, err, "%s", patch.Describe(pushed, textutil.OneLine))
}

func (o *Clones) RemoveWorkspace(ctx context.Context, thread string) (control.Outcome, error) {
	c, err := o.manager.Find(thread)
	if err != nil {
		return control.Outcome{}, err
	}
	return done(o.feed, o.manager.Remove(ctx, c), "The work is saved, and its clone is removed. A reply in its thread brings it back.")
}

func (o *Clones) InspectFolder(ctx context.Context, dir string) (workspace.Offer, error) {
	return workspace.Inspect(ctx, o.settings.Get().Home.Path(dir)), nil
}
