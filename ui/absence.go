package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

const (
	// awayAfter is how long without a key counts as an absence.
	awayAfter = 20 * time.Minute
	// markEvery bounds how often the engine is told that the operator is here.
	markEvery = time.Minute
	// sumEvery bounds how often an absence is summed up again while it lasts.
	sumEvery = 2 * time.Second
)

// attendance is whether the operator is here, and what they last missed.
type attendance struct {
	lastKey, marked, summed time.Time
	missed                  control.Absence
	loader                  loader
}

// sumUpAbsence keeps the sum current until the operator presses a key. It then stays as it was.
func (m *model) sumUpAbsence() tea.Cmd {
	p := &m.attendance
	if m.now().Sub(p.lastKey) < awayAfter || m.now().Sub(p.summed) < sumEvery {
		return nil
	}
	p.summed = m.now()
	return load(m, &p.loader, m.Operator.Absence, m.showAbsence)
}

func (m *model) showAbsence(missed control.Absence) {
	eventful := missed.Answered+missed.Failed+missed.Dropped > 0
	if eventful && m.now().Sub(missed.Since) >= awayAfter {
		m.attendance.missed = missed
		m.feed.applyFilter()
	}
}

// noteKey tells the engine that the operator is here. The sum is taken first, since that ends the absence.
func (m *model) noteKey() tea.Cmd {
	p := &m.attendance
	p.lastKey = m.now()
	if !m.loaded || m.now().Sub(p.marked) < markEvery {
		return nil
	}
	returning := m.now().Sub(p.marked) >= awayAfter
	p.marked = m.now()
	// An engine that cannot keep this only costs the mark in the feed.
	return call(m.ctx, func(ctx context.Context) (missed control.Absence, err error) {
		if returning {
			missed, _ = m.Operator.Absence(ctx)
		}
		_, err = m.Operator.MarkSeen(ctx)
		return missed, err
	}, func(missed control.Absence, _ error) tea.Cmd {
		m.showAbsence(missed)
		return nil
	})
}

// markLeaving is for the key that has quit, whose own mark would come too late.
func (m *model) markLeaving(ctx context.Context) {
	if m.now().Sub(m.attendance.lastKey) > markEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, _ = m.Operator.MarkSeen(ctx) // as above
}

// drawAbsence is the line in the feed at which the operator left off.
func (m *model) drawAbsence(width int) []string {
	missed := m.attendance.missed
	spans := []widget.Span{{Role: theme.Accent, Text: "── since you left, " + m.formatTime(missed.Since, "15:04", "Mon 15:04") + ":"}}
	add := func(n int, what string, role theme.Role) {
		if n == 0 {
			return
		}
		if len(spans) > 1 {
			spans = append(spans, widget.Span{Role: theme.Faint, Text: " " + theme.Dot})
		}
		spans = append(spans, widget.Span{Role: role, Text: " " + number(n) + "\u00a0" + what})
	}
	add(missed.Answered, "answered", theme.Text)
	add(missed.Failed, "failed", theme.Bad)
	add(missed.Dropped, "dropped", theme.Muted)
	return widget.Flow(width, spans...)
}
