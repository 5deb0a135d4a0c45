package ui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/google/shlex"

	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// read turns the rows into an agent.
func (f *agentForm) read() (a config.Agent, err error) {
	a = f.base
	a.Name, a.Description, a.Capabilities = f.name.Text(), f.description.Text(), splitList(f.capabilities.Value())
	a.Dir, a.Instructions, a.Env = f.dir.Text(), f.instructions.Text(), splitList(f.env.Value())
	a.Review, a.Verify = f.review.Chosen == 1, f.verify.Chosen == 1
	a.Command, a.ACP, a.Preset, a.Access, a.Model, a.Pull = nil, nil, "", "", config.Model{}, false
	a.ToolModel = ""
	switch way := f.runs.Choice(); way {
	case byCommand:
		a.Command, err = splitCommand(f.command, slices.Concat(f.base.Command, f.base.ACP))
	case byACP:
		a.ACP, err = splitCommand(f.command, slices.Concat(f.base.Command, f.base.ACP))
	case byModel:
		a.Model = (config.Model{URL: f.url.Text(), Name: f.model.Text(), Key: f.base.Model.Key})
		if f.key.Text() != "" {
			a.Model.Key = cmp.Or(a.Model.Key, strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(a.Name))+"_MODEL_KEY")
		}
	case byPull:
		a.Pull = true
	default:
		a.Preset, a.Access, a.ToolModel = way, f.access.Choice(), f.toolModel.Text()
	}
	if err != nil {
		return a, err
	}
	if err := f.readOptionalRows(&a); err != nil {
		return a, err
	}
	if a.Limits.TurnsPerDay, err = strconv.Atoi(cmp.Or(f.turns.Text(), "0")); err != nil {
		return a, errors.New("turns a day must be a whole number, such as 50")
	}
	if a.Limits.CostPerDay, err = strconv.ParseFloat(cmp.Or(strings.TrimPrefix(f.cost.Text(), "$"), "0"), 64); err != nil {
		return a, errors.New("dollars a day must be a number, such as 2.50")
	}
	return a, nil
}

// readOptionalRows reads the rows that apply only to some ways of running.
func (f *agentForm) readOptionalRows(a *config.Agent) (err error) {
	if f.purpose == cardOnly {
		return nil
	}
	a.Sandbox = f.sandbox.Choice()
	f.readWork(a)
	if a.Pull {
		a.Network, a.Hosts = "", nil
	}
	if !f.sandbox.When() && !f.setsUpCoding() || a.Sandbox == config.SandboxShared {
		a.Sandbox, a.SandboxRead, a.SandboxWrite = "", nil, nil
	}
	a.Reviewer = f.reviewer.Text()
	if !a.Review {
		a.Reviewer = ""
	}
	a.Steer = f.steer.Chosen == 1 && !a.Pull && (f.purpose == existingAgent || a.Preset != "")
	a.Parallel = 0
	if f.parallel.When() {
		if a.Parallel, err = strconv.Atoi(cmp.Or(f.parallel.Text(), "0")); err != nil {
			return errors.New("parallel must be a whole number, such as 3")
		}
	}
	return nil
}

// withAgent attempts work on the agent in the form, once any key that was typed is stored.
func withAgent[T any](f *agentForm, label string, work func(context.Context, config.Agent) (T, error), then func(T) tea.Cmd) tea.Cmd {
	a, err := f.read()
	if err != nil {
		f.fail(err.Error())
		return nil
	}
	secret := control.Secret{Name: a.Model.Key, Value: f.key.Text()}
	return attempt(f.formDialog, label, func(ctx context.Context) (none T, err error) {
		if secret.Name != "" && secret.Value != "" {
			if _, err := f.m.Operator.SetSecret(ctx, secret); err != nil {
				return none, err
			}
		}
		return work(ctx, a)
	}, then)
}

func (f *agentForm) trial() tea.Cmd {
	if f.form.Missing() != nil {
		return f.enter()
	}
	return withAgent(f, "Running a trial turn…", f.m.Operator.Trial, func(answer control.Outcome) tea.Cmd {
		if f.form.Focused().Press != nil { // so that enter now saves
			f.form.Move(-1)
		}
		f.show(func(width int) []string {
			return widget.Hang(markGood(), clip(markdown.Render(answer.Text, width-2), 4, width-2))
		})
		return nil
	})
}

func (f *agentForm) save() tea.Cmd {
	operator, personal := f.m.Operator, f.alsoPersonal.Chosen == 1
	return withAgent(f, "Saving…", func(ctx context.Context, a config.Agent) (added control.AgentAdded, err error) {
		if f.purpose == existingAgent || f.purpose == cardOnly {
			added.Outcome, err = operator.EditAgent(ctx, a)
			return added, err
		}
		if personal { // first, so that no personal mail can reach it in between
			if _, err := operator.SetDefault(ctx, config.NoAgent); err != nil {
				return added, err
			}
		}
		return operator.AddAgent(ctx, a)
	}, func(added control.AgentAdded) tea.Cmd {
		if f.saved(added); added.Token == "" {
			return nil
		}
		return f.m.showToken(added)
	})
}

func (m *model) showToken(added control.AgentAdded) tea.Cmd {
	return m.open(&textDialog{
		m: m, title: "Connect a chat to " + added.Name,
		body: func(width int) []string {
			return widget.Paragraphs(
				widget.Wrap(theme.Warning, "The token is shown only this once.", width),
				widget.Wrap(theme.Code, added.Token, width), widget.Wrap(theme.Text, added.Setup, width))
		},
		more: []action{
			bind("y", "copy token", func() tea.Cmd { return m.copy("the token", added.Token) }),
			bind("Y", "copy the lines", func() tea.Cmd { return m.copy("the lines", added.Setup) }),
		},
	})
}

// splitCommand reads a command from a field. One that is unchanged stays as it was, since a field cannot hold tabs and line ends.
func splitCommand(field *widget.Input, was []string) ([]string, error) {
	if field.Value() == new(widget.Input).With(joinCommand(was)).Value() {
		return was, nil
	}
	words, err := shlex.Split(field.Value())
	if err != nil {
		return nil, errors.New("the command has a quote that is not closed")
	}
	return words, nil
}
