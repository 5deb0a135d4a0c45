package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/base/backoff"
	"correo/agents/base/textutil"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/health"
)

func (a *app) status() *cobra.Command {
	var check, wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "status", Short: "Show where things stand", Args: cobra.NoArgs,
		Example: "  correo status\n  correo status --check >/dev/null || echo unwell\n  correo status --wait --timeout 10s",
		RunE: a.run(func(cmd *cobra.Command, _ []string) (err error) {
			var status control.Status
			if wait {
				status, err = awaitReady(cmd.Context(), timeout)
			} else {
				status, err = readStatus(cmd.Context(), check)
			}
			if err == nil {
				err = output(a, status, showStatus)
			}
			if err == nil && check {
				err = unwell(status)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit 1 if anything is wrong: the engine, reading, sending, an agent or the disk")
	cmd.Flags().BoolVar(&wait, "wait", false, "first wait until an engine is running and has reached its mailbox")
	cmd.Flags().DurationVar(&timeout, "timeout", time.Minute, "how long to --wait")
	return cmd
}

// readStatus only looks, unless there is no home at all. A script may read the pairing phrase
// before it connects a mailbox, so an empty home is made to keep that phrase. A health check needs none.
func readStatus(ctx context.Context, checking bool) (status control.Status, err error) {
	o, err := engineOptions()
	if err != nil {
		return status, err
	}
	o.LookOnly = checking || o.Home.HasSettings() || o.Home.HasDatabase()
	err = withOperator(ctx, o, func(op control.Operator) (err error) {
		status, err = op.Status(ctx)
		return err
	})
	return status, err
}

// firstProblem returns the gravest problem that matches, as an error.
func firstProblem(s control.Status, match func(health.Kind) bool) error {
	for _, problem := range s.Health {
		if match(problem.Kind) {
			return errors.New(problem.String())
		}
	}
	return nil
}

func unready(s control.Status) error {
	return firstProblem(s, func(k health.Kind) bool { return k == health.Stopped || k == health.Reading || k == health.Connecting })
}

func unwell(s control.Status) error { return firstProblem(s, func(health.Kind) bool { return true }) }

// awaitReady never takes the home's lock, which the engine that it waits for needs.
func awaitReady(ctx context.Context, timeout time.Duration) (control.Status, error) {
	o, err := engineOptions()
	if err != nil {
		return control.Status{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for why := control.ErrNoEngine; ; {
		status, err := clientOf(o).Status(ctx)
		if ctx.Err() == nil {
			why = cmp.Or(err, unready(status))
			if why == nil {
				return status, nil
			}
		}
		if backoff.Sleep(ctx, 25*time.Millisecond) != nil {
			return status, fmt.Errorf("not ready after %v: %w", timeout, why)
		}
	}
}

func showStatus(p *page, s control.Status) {
	if s.Running {
		p.row("engine", "running since "+moment(s.Started))
	} else {
		p.row("engine", "not running, so mail waits; start `correo` or `correo serve`")
	}
	for _, problem := range s.Health {
		if !problem.Kind.HasOwnField() {
			p.row("problem", problem.String())
		}
	}
	p.row("reading", reading(s))
	p.row("sending", fmt.Sprintf("%s, by %s", s.Sending.State, s.Sending.Carrier.Name))
	optional := func(name, value string) {
		if value != "" {
			p.row(name, value)
		}
	}
	optional("", s.Sending.Error)
	optional("", strings.Join(s.Sending.Notes, " "))
	optional("paused", strings.Join(s.Paused, ", "))
	optional("smtp intake", s.Intake)
	optional("aliases", strings.Join(s.Mailbox.Aliases, ", "))
	optional("secrets", s.Secrets)
	optional("agents' API", s.API)
	p.row("may write", whoMayWrite(s))
	optional("", s.PairingRefused)
	p.row("config", s.ConfigFile)
	p.line("")
	showAgents(p, s.Agents)
	if len(s.DropTotals) > 0 {
		p.line("")
		rows(p, s.DropTotals, "", []string{"DROPPED", "TODAY", "7 DAYS", "LAST"}, func(t feed.Total) []string {
			return []string{t.Label(), strconv.Itoa(t.Today), strconv.Itoa(t.Week), moment(t.Last)}
		})
	}
	if len(s.Sending.Replies) > 0 {
		p.line("")
		showReplies(p, s.Sending.Replies)
	}
}

func reading(s control.Status) string {
	m := s.Mailbox
	switch {
	case m.Address == "":
		return "off; connect a mailbox with `correo connect ADDRESS`"
	case m.State == control.Failing && !m.LastSuccess.IsZero():
		return fmt.Sprintf("failing, %s: %s (last read %s, next try %s)", m.Address, m.Error, moment(m.LastSuccess), moment(m.RetryAt))
	case m.State == control.Failing:
		return fmt.Sprintf("failing, %s: %s (next try %s)", m.Address, m.Error, moment(m.RetryAt))
	case m.Polling:
		return fmt.Sprintf("%s, %s, by polling: its server has no IDLE that works", m.State, m.Address)
	}
	return fmt.Sprintf("%s, %s", m.State, m.Address)
}

func whoMayWrite(s control.Status) string {
	switch {
	case len(s.Allow) > 0:
		return textutil.Few(s.Allow)
	case s.Phrase == "":
		return "nobody yet; pairing opens when the engine starts"
	}
	return "nobody yet; to pair, mail the phrase " + s.Phrase + " from another account"
}
