package patch

import (
	"context"
	"errors"
	"fmt"

	"correo/agents/base/textutil"
	"correo/agents/refusal"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/feed"
	"correo/mail/post"
)

func (s *Service) diff(ctx context.Context, e errand) (workspace.Change, error) {
	c := e.conversation()
	if err := s.saveIfIdle(ctx, c); err != nil {
		return workspace.Change{}, err
	}
	revision, err := s.cleared(ctx, c)
	if err != nil {
		return workspace.Change{}, err
	}
	return s.Workspaces.ChangeAt(ctx, c, revision)
}

// saveIfIdle takes in what a turn has left that was stopped at a question, or killed.
func (s *Service) saveIfIdle(ctx context.Context, c workspace.Conversation) error {
	standing, err := work.StandingOf(ctx, s.DB, workspace.Conversation{Agent: c.Agent, Thread: workspace.FolderName(c.Thread)})
	if err != nil || standing == workspace.Busy {
		return err
	}
	if err := s.Workspaces.Save(ctx, c); !errors.Is(err, workspace.ErrInUse) {
		return err
	}
	return nil
}

// cleared returns the latest revision that may leave. Where answers are reviewed, that is the one in the latest to be sent.
func (s *Service) cleared(ctx context.Context, c workspace.Conversation) (workspace.Revision, error) {
	drafted, err := work.HasDraft(ctx, s.DB, c)
	if err != nil {
		return workspace.Revision{}, err
	}
	if agent, _ := s.Roster.Named(c.Agent); !agent.Review && !drafted {
		return s.Workspaces.Latest(c)
	}
	revision, err := post.LastShown(ctx, s.DB, c, "")
	if err == nil && revision.Commit == "" {
		return revision, refusal.Conflict.Errorf("none of %s's work in this conversation has passed review yet", c.Agent)
	}
	return revision, err
}

// PushLatest is the operator's push.
func (s *Service) PushLatest(ctx context.Context, c workspace.Conversation) (workspace.Pushed, error) {
	revision, err := s.cleared(ctx, c)
	if err != nil {
		return workspace.Pushed{}, err
	}
	return s.push(ctx, c, revision, "the operator")
}

func (s *Service) push(ctx context.Context, c workspace.Conversation, revision workspace.Revision, by string) (workspace.Pushed, error) {
	agent, _ := s.Roster.Named(c.Agent)
	if agent.Workspace.Push == "" {
		return workspace.Pushed{}, refusal.Conflict.Errorf("%s has no remote to push to; "+
			"its operator can name one with `correo agent edit %[1]s --push origin`", c.Agent)
	}
	pushed, err := s.Workspaces.Push(ctx, c, agent.Workspace.Push, revision)
	if err == nil && !pushed.Already {
		s.Feed.Say(feed.Good, "pushed %s to %s, for %s", pushed.Branch, pushed.Remote, by)
	}
	return pushed, err
}

// Describe says what a push has done. name marks up the names in it.
func Describe(p workspace.Pushed, name func(string) string) string {
	text := fmt.Sprintf("Pushed v%d to %s on %s.", p.Version, name(p.Branch), name(p.Remote))
	if p.Already {
		text = fmt.Sprintf("%s on %s has v%d already.", name(p.Branch), name(p.Remote), p.Version)
	}
	return textutil.Paragraphs(text, p.Link)
}
