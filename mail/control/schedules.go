package control

import (
	"context"

	"correo/agents/schedule"
	"correo/mail/config"
)

// Preferences are settings that the wizard proposes.
type Preferences struct {
	Alerts    *string         `json:"alerts,omitempty"`     // nil leaves them as they are, and "" turns them off
	NoteAfter config.Duration `json:"note_after,omitempty"` // used only if config.yaml has none
}

func (c Client) Schedules(ctx context.Context) ([]schedule.Schedule, error) {
	return call[[]schedule.Schedule](ctx, c, "Schedules", none{})
}

func (c Client) AddSchedule(ctx context.Context, s config.Schedule) (Outcome, error) {
	return call[Outcome](ctx, c, "AddSchedule", s)
}

func (c Client) EditSchedule(ctx context.Context, s config.Schedule) (Outcome, error) {
	return call[Outcome](ctx, c, "EditSchedule", s)
}

func (c Client) RemoveSchedule(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "RemoveSchedule", name)
}

func (c Client) RunSchedule(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "RunSchedule", name)
}

func (c Client) PauseSchedule(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "PauseSchedule", name)
}

func (c Client) ResumeSchedule(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "ResumeSchedule", name)
}

func (c Client) SetPreferences(ctx context.Context, p Preferences) (Outcome, error) {
	return call[Outcome](ctx, c, "SetPreferences", p)
}
