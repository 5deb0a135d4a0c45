package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"correo/agents/directory"
	"correo/mail/config"
	"correo/mail/control"
)

func (a *app) agent() *cobra.Command {
	return group(&cobra.Command{Use: "agent", Short: "Add, list, edit and talk to agents"},
		a.agentAdd(), a.agentList(), a.agentEdit(),
		agentCommand("rm NAME", "Remove an agent", a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return op.RemoveAgent(ctx, args[0])
		})),
		agentCommand("default NAME|none", "Choose who gets untagged mail", a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return op.SetDefault(ctx, args[0])
		})),
		agentCommand("try NAME", "Run a trial turn, to see that its tool works", a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			agent, err := findAgent(ctx, op, args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			return op.Trial(ctx, agent)
		})),
		a.agentAllowHost(), a.agentAsk(), a.agentThreads(),
		agentCommand("token NAME", "Give a pull agent a new token", act(a, func(ctx context.Context, op control.Operator, args []string) (control.AgentAdded, error) {
			return op.RenewToken(ctx, args[0])
		}, showAdded)),
		a.minting("invite", "Make a key that lets agents join the directory", directory.JoinKey),
		a.agentWait())
}

func (a *app) agentAllowHost() *cobra.Command {
	return &cobra.Command{
		Use: "allow-host NAME HOST", Short: "Add a host to those that an agent may reach", Args: cobra.ExactArgs(2), ValidArgsFunction: agentNames,
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return op.AllowHost(ctx, control.AgentHost{Agent: args[0], Host: args[1]})
		}),
	}
}

var agentNames = completing(func(c *config.Config) (names []string) {
	for _, agent := range c.Agents {
		names = append(names, agent.Name)
	}
	return names
})

// agentCommand is a command whose one argument is an agent.
func agentCommand(use, short string, h handler) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: agentNames, RunE: h}
}

func findAgent(ctx context.Context, op control.Operator, name string) (config.Agent, error) {
	status, err := op.Status(ctx)
	if i := slices.IndexFunc(status.Agents, func(a control.AgentStatus) bool { return a.Name == name }); i >= 0 {
		return status.Agents[i].Agent, err
	} else if err == nil {
		err = config.NoSuchAgent(name)
	}
	return config.Agent{}, err
}

func (a *app) agentAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME (--preset TOOL | --model NAME --url URL | --pull | [--acp] -- COMMAND...)", Short: "Add an agent", Args: nameThenCommand,
		Example: "  correo agent add scout --preset claude --dir ~/project\n" +
			"  correo agent add local --model qwen3 --url http://localhost:11434/v1\n" +
			"  correo agent add duck --sandbox private --acp -- goose acp\n" +
			"  correo agent add chat --pull\n" +
			"  correo agent add clerk --review -- my-agent --quiet",
	}
	flags := addAgentFlags(cmd)
	cmd.RunE = act(a, func(ctx context.Context, op control.Operator, args []string) (control.AgentAdded, error) {
		agent := config.Agent{Name: args[0]}
		if chosen, err := flags.apply(&agent, args[1:]); err != nil {
			return control.AgentAdded{}, err
		} else if !chosen {
			return control.AgentAdded{}, wrongCall("say what runs %s: --preset, --model, --pull, or a command after --", args[0])
		}
		return op.AddAgent(ctx, agent)
	}, showAdded)
	return cmd
}

func showAdded(p *page, added control.AgentAdded) {
	if showOutcome(p, added.Outcome); added.Token != "" {
		p.text("\nToken: " + added.Token + "\n\n" + added.Setup)
	}
}

func (a *app) agentEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "edit NAME [-- COMMAND...]", Short: "Change an agent; what you leave out stays", Args: nameThenCommand, ValidArgsFunction: agentNames,
		Example: "  correo agent edit scout --access edit --cost-per-day 5\n  correo agent edit clerk --review=false",
	}
	flags := addAgentFlags(cmd)
	cmd.RunE = a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
		agent, err := findAgent(ctx, op, args[0])
		if err == nil {
			_, err = flags.apply(&agent, args[1:])
		}
		if err != nil {
			return control.Outcome{}, err
		}
		return op.EditAgent(ctx, agent)
	})
	return cmd
}

func nameThenCommand(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash == 1 || dash < 0 && len(args) == 1 {
		return nil
	}
	return fmt.Errorf("give one name, and any command after --, like: %s scout -- my-agent --quiet", cmd.CommandPath())
}

func (a *app) agentList() *cobra.Command {
	type agents struct {
		Agents []control.AgentStatus `json:"agents"`
	}
	return &cobra.Command{
		Use: "ls", Aliases: []string{"list"}, Short: "List the agents", Args: cobra.NoArgs,
		RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) (agents, error) {
			status, err := op.Status(ctx)
			return agents{status.Agents}, err
		}, func(p *page, r agents) { showAgents(p, r.Agents) }),
	}
}

func showAgents(p *page, agents []control.AgentStatus) {
	head := []string{"AGENT", "ADDRESS", "STATE", "QUEUED", "HELD", "DRAFTS", "TODAY", "RUNS"}
	rows(p, agents, "There are no agents yet; add one with `correo agent add`.", head, func(agent control.AgentStatus) []string {
		name := agent.Name
		if agent.Default {
			name += " (default)"
		}
		return []string{
			name, agent.Address, agent.Label(), strconv.Itoa(agent.Queue), strconv.Itoa(agent.Held), strconv.Itoa(agent.Drafts),
			strings.TrimSpace(fmt.Sprint(agent.Today.Turns, " ", spent(agent.Today.Usage))), short(runs(agent.Agent)),
		}
	})
}

func runs(agent config.Agent) string {
	switch {
	case agent.Pull:
		return "pulls its inbox"
	case agent.Preset != "":
		return "preset " + agent.Preset
	case len(agent.ACP) > 0:
		return "ACP " + strings.Join(agent.ACP, " ")
	case agent.Model.Name != "":
		return "model " + agent.Model.Name
	}
	return strings.Join(agent.Command, " ")
}
