package ui

import (
	"cmp"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/control"
	"correo/mail/gate"
)

func (s *script) Pause(_ ctx, agent string) (outcome, error) {
	return s.did("Pause", cmp.Or(agent, "all"))
}
func (s *script) Resume(_ ctx, agent string) (outcome, error) {
	return s.did("Resume", cmp.Or(agent, "all"))
}
func (s *script) Set(_ ctx, a control.Assignment) (outcome, error) {
	return s.did("Set", a.Key, a.Value)
}
func (s *script) TellAgent(_ ctx, t control.TurnText) (outcome, error) { return s.did("TellAgent", t) }
func (s *script) AnswerSender(_ ctx, t control.TurnText) (outcome, error) {
	return s.did("AnswerSender", t)
}
func (s *script) PushWorkspace(_ ctx, branch string) (outcome, error) {
	return s.did("PushWorkspace", branch)
}
func (s *script) RetryAllSends(ctx) (outcome, error) { return s.did("RetryAllSends") }

func (s *script) Turn(ctx, int64) (history.Details, error) { return s.snapshot().Turn, nil }
func (s *script) Owed(ctx, string) (absent.Tally, error)   { return s.snapshot().Owed, nil }
func (s *script) Absence(ctx) (control.Absence, error)     { return s.snapshot().Absence, nil }
func (s *script) Workspace(ctx, control.Thread) (workspace.Workspace, error) {
	return s.snapshot().Workspace, nil
}

func (s *script) MarkSeen(ctx) (outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.world.Absence = control.Absence{Since: noon}
	return outcome{}, nil
}

// File takes the nth message to have the nth file.
func (s *script) File(_ ctx, id history.FileID) (attachment.File, error) {
	return s.snapshot().Files[id.Message-1], nil
}

func (s *script) WorkspaceDiff(ctx, string) (control.Patch, error) {
	return control.Patch{Data: []byte(totalPatch)}, nil
}

func (s *script) Settings(ctx) ([]config.Setting, error) {
	var c config.Config
	for _, a := range s.snapshot().Status.Agents {
		c.Agents = append(c.Agents, a.Agent)
	}
	return c.Settings(), nil
}

func (s *script) SearchMail(_ ctx, words string) (found control.FoundMail, err error) {
	w := s.snapshot()
	found.People = keep(w.Status.Allow, func(entry string) bool { return strings.Contains(entry, words) && entry[0] != '*' })
	for _, d := range w.Dropped {
		if textutil.HasWords(d.Subject, words) {
			found.Dropped = append(found.Dropped, control.Mail{At: d.At, From: d.From, Subject: d.Subject, Reason: gate.NotListed, Drop: d.ID})
		}
	}
	return found, nil
}

func (s *script) AllowHost(_ ctx, h control.AgentHost) (outcome, error) { return s.did("AllowHost", h) }
