package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/runner"
	"correo/agents/turns"
	"correo/agents/workspace"
	"correo/mail/account"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/control"
)

// Agents edits the agents of config.yaml.
type Agents struct {
	settings    *settings.Live
	credentials *account.Credentials
	turns       *turns.Dispatcher
	tokens      *Directory
	absent      *absent.Keeper
}

// NewAgents joins those actions to their parts.
func NewAgents(live *settings.Live, credentials *account.Credentials, dispatcher *turns.Dispatcher, tokens *Directory, keeper *absent.Keeper) *Agents {
	return &Agents{live, credentials, dispatcher, tokens, keeper}
}

func agentIn(c *config.Config, name string) (*config.Agent, error) {
	if agent := c.Agent(name); agent != nil {
		return agent, nil
	}
	return nil, config.NoSuchAgent(name)
}

// warnings says what keeps an agent from working, or from working fully.
func (o *Agents) warnings(ctx context.Context, s *settings.Snapshot, a config.Agent) (text string) {
	spec := s.Spec(a, o.credentials.Key)
	err := s.Unready(a, o.credentials.Key)
	if err == nil && a.Clones() {
		err = workspace.Check(ctx, spec.Dir, spec.Workspace)
	}
	if err != nil {
		text = fmt.Sprintf(" It cannot take a turn yet: %v.", err)
	}
	if a.Reviewer != "" && !s.Lists(a.Reviewer) {
		text += fmt.Sprintf(" Its reviewer, %s, is not on the list, and gets no draft until allowed.", a.Reviewer)
	}
	for _, warning := range runner.Warnings(spec) {
		text += fmt.Sprintf(" Warning: %v.", warning)
	}
	return text
}

func (o *Agents) AddAgent(ctx context.Context, a config.Agent) (added control.AgentAdded, err error) {
	if err := a.Clean(); err != nil {
		return added, err
	}
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		c.Agents = append(c.Agents, a)
		return nil
	})
	if err != nil {
		return added, err
	}
	added = control.AgentAdded{Name: a.Name, Address: s.AddressOf(a.Name)}
	if a.Pull {
		if added, err = o.tokens.RenewToken(ctx, a.Name); err != nil {
			return added, err
		}
	}
	added.Text = fmt.Sprintf("Added %s, at %s.", a.Name, added.Address)
	if added.Address == "" {
		added.Text = fmt.Sprintf("Added %s. It gets its address once a mailbox is connected.", a.Name)
	}
	if s.Default() == a.Name {
		added.Text += " Untagged mail goes to it."
	}
	added.Text += o.warnings(ctx, s, a) + " To undo this, remove it."
	return added, nil
}

func (o *Agents) EditAgent(ctx context.Context, a config.Agent) (control.Outcome, error) {
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		old, err := agentIn(c, a.Name)
		if err == nil {
			*old = a
		}
		return err
	})
	if err != nil {
		return control.Outcome{}, err
	}
	return said("Saved %s; its next turn runs this way.%s", a.Name, o.warnings(ctx, s, *s.Agent(a.Name))), nil
}

func (o *Agents) AllowHost(ctx context.Context, entry control.AgentHost) (control.Outcome, error) {
	_, err := o.settings.Change(ctx, func(c *config.Config) error {
		agent, err := agentIn(c, entry.Agent)
		if err == nil {
			agent.Hosts = append(agent.Hosts, entry.Host)
		}
		return err
	})
	if err != nil {
		return control.Outcome{}, err
	}
	return said("From its next turn on, %s can reach %s in every conversation. To undo that, change its hosts with `correo set`.", entry.Agent, entry.Host), nil
}

func (o *Agents) RemoveAgent(ctx context.Context, name string) (control.Outcome, error) {
	var wasDefault bool
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		_, err := agentIn(c, name)
		wasDefault = c.Default() == name
		c.Agents = slices.DeleteFunc(c.Agents, func(a config.Agent) bool { return a.Name == name })
		if c.DefaultAgent == name {
			c.DefaultAgent = ""
		}
		return err
	})
	// An edit by hand may have removed it already, and left its work held.
	if removed, _ := o.absent.Agents(ctx); err != nil && !slices.Contains(removed, name) {
		return control.Outcome{}, err
	}
	ended, err := o.absent.EndAgent(ctx, name)
	if err != nil {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("%s is removed, but its work is still held: %w", name, err), "remove it again")
	}
	outcome := said("Removed %s. Further mail to it is dropped. To undo this, add it again.", name)
	if ended != (absent.Tally{}) {
		outcome = said("Removed %s, and cancelled %s. Anyone waiting on it is told, and further mail to it is dropped.", name, ended)
	}
	if wasDefault && s != nil && s.Default() != "" {
		outcome.Text += " Untagged mail now goes to " + s.Default() + "."
	}
	return outcome, nil
}

func (o *Agents) SetDefault(ctx context.Context, name string) (control.Outcome, error) {
	var was string
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		was, c.DefaultAgent = cmp.Or(c.Default(), config.NoAgent), name
		return nil
	})
	if err != nil {
		return control.Outcome{}, err
	}
	outcome := said("Untagged mail is left alone.")
	if s.Default() != "" {
		outcome = said("Untagged mail goes to %s.", s.Default())
	}
	if was != cmp.Or(s.Default(), config.NoAgent) {
		outcome.Text += " To undo that, make the default " + was + "."
	}
	return outcome, nil
}

func (o *Agents) Presets(context.Context) (presets []control.Preset, err error) {
	for _, p := range runner.Presets() {
		presets = append(presets, control.Preset(p))
	}
	return presets, nil
}

func (o *Agents) Trial(ctx context.Context, a config.Agent) (control.Outcome, error) {
	if err := a.Clean(); err != nil {
		return control.Outcome{}, err
	} else if a.Pull {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("%s pulls its own inbox, so Correo cannot start it", a.Name), "ask it something instead")
	}
	answer, err := o.turns.Trial(ctx, o.settings.Fresh(ctx).Spec(a, o.credentials.Key))
	if err != nil {
		return control.Outcome{}, err
	}
	return said("%s works. It answered: %s", a.Name, textutil.Headline(answer)), nil
}
