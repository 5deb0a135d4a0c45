package operator

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/listen"
)

// Configuration changes single settings, by their keys.
type Configuration struct {
	settings *settings.Live
	agents   *Agents
}

// NewConfiguration joins those actions to their parts.
func NewConfiguration(live *settings.Live, agents *Agents) *Configuration {
	return &Configuration{live, agents}
}

func (o *Configuration) Settings(ctx context.Context) ([]config.Setting, error) {
	return o.settings.Fresh(ctx).Settings(), nil
}

func (o *Configuration) Set(ctx context.Context, change control.Assignment) (control.Outcome, error) {
	key := strings.ToLower(strings.TrimSpace(change.Key))
	before := o.settings.Fresh(ctx)
	after, err := o.settings.Change(ctx, func(c *config.Config) error {
		if err := c.Set(key, change.Value); err != nil {
			return err
		}
		if err := c.Check(); err != nil {
			return err
		}
		return checkUsable(before, c, key)
	})
	if err != nil {
		return control.Outcome{}, err
	}
	outcome := said("%s is now %s. It was %s.", key, valueOf(after.Config, key), valueOf(before.Config, key))
	if agent := agentOf(after.Config, key); agent != nil {
		outcome.Text += o.agents.warnings(ctx, after, *agent)
	}
	return outcome, nil
}

// checkUsable refuses a value that config.yaml could hold, but that would not work.
func checkUsable(s *settings.Snapshot, c *config.Config, key string) (err error) {
	agent := agentOf(c, key)
	switch {
	case key == "alerts" && c.Alerts != "":
		_, err = recipients(s, c.Alerts)
	case strings.HasPrefix(key, "listen"):
		keys := config.KeyPair{Cert: s.Home.Path(c.ListenTLS.Cert), Key: s.Home.Path(c.ListenTLS.Key)}
		err = listen.Try(listen.Spec{Addr: cmp.Or(c.Listen, config.DefaultListen), Keys: keys, Insecure: c.ListenInsecure},
			cmp.Or(s.Listen, config.DefaultListen))
	case key == "metrics" && c.Metrics != "":
		err = listen.Try(listen.Spec{Addr: c.Metrics, Insecure: true}, s.Metrics)
	case agent != nil && strings.HasSuffix(key, ".reviewer") && agent.Reviewer != "":
		_, err = recipients(s, agent.Reviewer)
	case agent != nil && strings.HasSuffix(key, ".dir") && agent.Dir != "" && !fileutil.IsDir(s.Home.Path(agent.Dir)):
		err = remedy.Wrap(fmt.Errorf("%s is not a folder", s.Home.Path(agent.Dir)), "create it, or give its whole path")
	}
	return err
}

// agentOf returns the agent that a key belongs to, or nil.
func agentOf(c *config.Config, key string) *config.Agent {
	rest, ok := strings.CutPrefix(key, "agents.")
	if !ok {
		return nil
	}
	name, _, _ := strings.Cut(rest, ".")
	return c.Agent(name)
}

func valueOf(c *config.Config, key string) string {
	for _, setting := range c.Settings() {
		if setting.Key == key && setting.Value != "" {
			return textutil.Truncate(textutil.OneLine(setting.Value), 80)
		}
		if setting.Key == key && setting.Default != "" {
			return setting.Default + " (the default)"
		}
	}
	return "empty"
}
