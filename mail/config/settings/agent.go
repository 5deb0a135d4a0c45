package settings

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"correo/agents/base/remedy"
	"correo/agents/directory"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
	"correo/agents/schedule"
	"correo/agents/workspace"
	"correo/mail/config"
)

// Key reads a secret by its name, at the moment of use.
type Key func(name string) (string, error)

// Roster is the agents and the common limits, as the roster takes them.
func (s *Snapshot) Roster(key Key) ([]roster.Agent, roster.Limits) {
	agents := make([]roster.Agent, len(s.Agents))
	for i, a := range s.Agents {
		agents[i] = roster.Agent{
			Spec: s.Spec(a, key), Pull: a.Pull, Review: a.Reviewed(), Reviewer: a.Reviewer,
			Parallel: a.Parallel, Steer: a.Steer, Verify: a.Verify, Address: s.AddressOf(a.Name),
			Card: directory.Card{Description: a.Description, Capabilities: a.Capabilities},
			Limits: roster.Limits{
				TurnsPerDay: a.Limits.TurnsPerDay, ThreadTurnsPerHour: a.Limits.ThreadTurnsPerHour,
				CostPerDay: a.Limits.CostPerDay, TokensPerDay: a.Limits.TokensPerDay,
			},
		}
	}
	return agents, roster.Limits{
		TurnsPerDay: s.Limits.TurnsPerDay, ThreadTurnsPerHour: s.Limits.ThreadTurnsPerHour, NoteAfter: time.Duration(s.Limits.NoteAfter),
	}
}

// Spec is how the runner starts an agent.
func (s *Snapshot) Spec(a config.Agent, key Key) runner.Spec {
	spec := runner.Spec{
		Name: a.Name, Command: s.command(a.Command), Preset: a.Preset, ToolModel: a.ToolModel, ACP: s.command(a.ACP),
		Access: tool.Access(a.Access), Dir: s.Home.Path(a.Dir),
		Instructions: a.Instructions, Env: a.Env, Timeout: time.Duration(cmp.Or(a.Limits.TurnTimeout, s.Limits.TurnTimeout)),
		Workspace: workspace.Settings{Clone: a.Clones(), Base: a.Base, Setup: s.command(a.Setup), Push: a.Push},
		Network:   runner.Network{Limited: a.LimitsNetwork(), Asks: a.Network == config.NetworkAsk, Hosts: a.Hosts},
		Sandbox:   sandbox.Settings{Private: a.Sandbox == config.SandboxPrivate, Read: s.paths(a.SandboxRead), Write: s.paths(a.SandboxWrite)},
	}
	if a.Model != (config.Model{}) {
		spec.Model = &runner.Model{URL: a.Model.URL, Name: a.Model.Name}
	}
	if a.Model.Key != "" {
		spec.Model.Key = func() (string, error) { return key(a.Model.Key) }
	}
	return spec
}

// command expands a ~ at the start of its program's path.
func (s *Snapshot) command(words []string) []string {
	words = slices.Clone(words)
	if len(words) > 0 && strings.HasPrefix(words[0], "~") {
		words[0] = s.Home.Path(words[0])
	}
	return words
}

func (s *Snapshot) paths(written []string) (paths []string) {
	for _, path := range written {
		paths = append(paths, s.Home.Path(path))
	}
	return paths
}

// AgentDirs lists the working folders that agents were given.
func (s *Snapshot) AgentDirs() (dirs []string) {
	for _, agent := range s.Agents {
		if agent.Dir != "" {
			dirs = append(dirs, s.Home.Path(agent.Dir))
		}
	}
	return dirs
}

// Unready returns why an agent's next turn would fail, as far as can be told
// without running one.
func (s *Snapshot) Unready(a config.Agent, key Key) error {
	spec := s.Spec(a, key)
	if info, err := os.Stat(spec.Dir); spec.Dir != "" && (err != nil || !info.IsDir()) {
		return remedy.Wrap(fmt.Errorf("its folder %s does not exist", spec.Dir), "create it, or name another with --dir")
	}
	program := a.Preset
	if command := slices.Concat(spec.Command, spec.ACP); len(command) > 0 {
		program = command[0]
		if strings.HasPrefix(program, ".") {
			program = config.HomeIn(spec.Dir).Path(program)
		}
	}
	if _, err := exec.LookPath(program); program != "" && err != nil {
		return remedy.Wrap(fmt.Errorf("%s was not found, or cannot be run", program), "install it, or put it on the engine's PATH")
	}
	if err := runner.Unready(spec); err != nil {
		return err
	}
	for _, name := range append([]string{a.Model.Key}, a.Env...) {
		if name == "" {
			continue
		}
		if _, err := key(name); err != nil {
			return err
		}
	}
	return nil
}

// ScheduleSpecs are the schedules, as their service takes them.
func (s *Snapshot) ScheduleSpecs() (specs []schedule.Spec) {
	for _, each := range s.Schedules {
		spec := schedule.Spec{Name: each.Name, Agent: each.Agent, Cron: each.Cron, Zone: each.Zone, To: each.To, Prompt: each.Prompt}
		if len(each.Check) > 0 {
			spec.Check = s.command(each.Check)
		}
		specs = append(specs, spec)
	}
	return specs
}
