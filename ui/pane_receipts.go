package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/receipt"
	"correo/theme"
	"correo/ui/widget"
)

// receiptsLength is how many runs the pane lists. `correo verify` has them all.
const receiptsLength = 200

// receiptsPane is the verification runs, open and decided, under their figures.
type receiptsPane struct {
	m *model
	filter
	runs   runs
	list   widget.List[receipt.Receipt]
	loader loader
}

type runs struct {
	all   []receipt.Receipt
	stats receipt.Stats
}

func (p *receiptsPane) reload() tea.Cmd {
	return load(p.m, &p.loader, func(ctx context.Context) (r runs, err error) {
		if r.all, err = p.m.Operator.Receipts(ctx, receiptsLength); err == nil {
			r.stats, err = p.m.Operator.ReceiptStats(ctx)
		}
		return r, err
	}, func(r runs) {
		p.runs = r
		p.applyFilter()
	})
}

func (p *receiptsPane) applyFilter() {
	shown := slices.DeleteFunc(slices.Clone(p.runs.all), func(r receipt.Receipt) bool {
		return !p.matches(r.RunID, r.Owner, string(r.Decision), string(r.Cause))
	})
	p.list.Set(shown, func(a, b receipt.Receipt) bool { return a.RunID == b.RunID })
}

func (p *receiptsPane) typed() tea.Cmd {
	p.applyFilter()
	return nil
}

func (p *receiptsPane) actions() []action {
	r, ok := p.list.Selected()
	const none = "There is no run here."
	return append(p.filter.actions(p.m, p.typed, &p.list,
		bind("enter", "timeline", func() tea.Cmd {
			return p.m.open(&textDialog{m: p.m, title: r.RunID, body: func(width int) []string {
				if i := slices.IndexFunc(p.runs.all, func(now receipt.Receipt) bool { return now.RunID == r.RunID }); i >= 0 {
					r = p.runs.all[i]
				}
				return p.drawTimeline(r, width)
			}})
		}).unless(!ok, none),
		bind("y", "copy as JSON", func() tea.Cmd {
			text, _ := json.MarshalIndent(r, "", "  ") // it has just come as JSON, or could have
			return p.m.copy("the receipt", string(text))
		}).unless(!ok, none),
	), moveActions(&p.list)...)
}

func (p *receiptsPane) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Receipts", Note: p.note(width, "")}
	if open := p.runs.stats.Open; open > 0 {
		box.Status = theme.Accent.Render(number(open) + " open")
	}
	figures := indent(clip(p.drawFigures(width-margins), height/2, width-margins))
	rows := p.list.Draw(width, height-len(figures)-min(len(figures), 1), focused, p.drawRow)
	if len(rows) == 0 && p.loader.done {
		rows = p.empty(width, p.loader.err,
			"No run yet. `correo verify start` gives a test an address of its own, and a receipt that says what became of its mail.")
	}
	box.Lines, box.Place = widget.Paragraphs(figures, rows), p.list.Place()
	return box
}

func (p *receiptsPane) drawFigures(width int) []string {
	stats := p.runs.stats
	if stats.Decided == 0 {
		return nil
	}
	first := "none has come"
	if l := stats.FirstMessage; l.Runs > 0 {
		first = fmt.Sprintf("median %.1fs, p95 %.1fs", l.MedianSeconds, l.P95Seconds)
	}
	var failures []string
	for _, f := range stats.Failures {
		failures = append(failures, fmt.Sprintf("%s\u00a0×%d", f.Cause, f.Count))
	}
	return facts(width,
		"accepted", fmt.Sprintf("%.0f%%, %s of %s", 100*stats.AcceptedShare, number(stats.Accepted), number(stats.Decided)),
		"first mail", first, "failures", cmp.Or(strings.Join(failures, ", "), "none"))
}

func (p *receiptsPane) drawDecision(r receipt.Receipt) string {
	switch r.Decision {
	case receipt.Pending:
		left := max(0, r.DeadlineAt.Sub(p.m.now())).Round(time.Second)
		return theme.Accent.Render(theme.Half + " " + left.String() + " left")
	case receipt.Accepted:
		return theme.Good.Render(theme.Tick + " accepted")
	}
	return theme.Bad.Render(theme.Cross + " " + string(r.Decision))
}

func (p *receiptsPane) drawRow(r receipt.Receipt, width int) []string {
	id, decision := theme.Text.Render(r.RunID), p.drawDecision(r)
	if width < 60 {
		return []string{widget.Spread(id, decision, width)}
	}
	rest := theme.Muted.Render(r.Reason)
	if r.Decision == receipt.Pending {
		const cells = 20
		gone := int(cells * p.m.now().Sub(r.TriggeredAt) / max(r.DeadlineAt.Sub(r.TriggeredAt), 1))
		gone = max(0, min(gone, cells))
		rest = theme.Accent.Render(strings.Repeat("━", cells-gone)) + theme.Faint.Render(strings.Repeat("─", gone))
	}
	return []string{theme.Cut(theme.Muted.Render(p.m.clock(r.TriggeredAt))+" "+theme.Fit(id, min(width/4, 36))+"  "+theme.Fit(decision, 18)+rest, width)}
}

func (p *receiptsPane) drawTimeline(r receipt.Receipt, width int) []string {
	type moment struct {
		at   time.Time
		role theme.Role
		text string
	}
	moments := []moment{{r.TriggeredAt, theme.Text, "triggered"}, {r.SentAt, theme.Text, "the application reported sending"}}
	for _, o := range r.Observations {
		seen := moment{o.ObservedAt, theme.Text, fmt.Sprintf("%q from %s, in %s", o.Subject, o.FromDomain, o.Folder)}
		if o.Rejected != "" {
			seen.role, seen.text = theme.Warning, seen.text+"; rejected: "+o.Reason
		}
		moments = append(moments, seen)
	}
	moments = append(moments, moment{r.DeadlineAt, theme.Muted, "deadline"}, moment{r.DecidedAt, theme.Strong, "decided: " + string(r.Decision)})
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Compare(b.at) })
	var timeline []string
	for _, m := range moments {
		if !m.at.IsZero() {
			offset := theme.Muted.Render(fmt.Sprintf("%7s", "+"+duration(m.at.Sub(r.TriggeredAt))))
			timeline = append(timeline, widget.Item(offset+theme.Faint.Render(" ├ "), m.role, m.text, width)...)
		}
	}
	return widget.Paragraphs(
		append([]string{dotted(p.drawDecision(r), theme.Muted.Render(string(r.Cause)))}, widget.Wrap(theme.Text, r.Reason, width)...),
		timeline,
		facts(width, "began", p.m.stamp(r.TriggeredAt), "owner", r.Owner, "after", r.After))
}
