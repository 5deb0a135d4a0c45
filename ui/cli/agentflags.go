package cli

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"correo/agents/runner"
	"correo/mail/config"
)

// agentFlags are the flags of `agent add` and `agent edit`.
type agentFlags struct {
	set     *pflag.FlagSet
	acp     *bool
	setup   *string
	setters map[string]func(*config.Agent)
}

// bind declares a flag that, if it is given, sets one field of an agent.
func bind[T any](f *agentFlags, declare func(*T, string, T, string), name, usage string, field func(*config.Agent) *T) {
	var value T
	declare(&value, name, value, usage)
	f.setters[name] = func(a *config.Agent) { *field(a) = value }
}

func addAgentFlags(cmd *cobra.Command) *agentFlags {
	type agent = *config.Agent
	set := cmd.Flags()
	set.SortFlags = false
	f := &agentFlags{set: set, setters: map[string]func(agent){}}
	bind(f, set.StringVar, "preset", "run this coding `tool`: "+strings.Join(runner.PresetNames(), ", "), func(a agent) *string { return &a.Preset })
	bind(f, set.StringVar, "tool-model", "the `model` that a preset's tool uses (default: its own choice)", func(a agent) *string { return &a.ToolModel })
	bind(f, set.StringVar, "access", "what a preset may do: read (the default), ask, edit or full", func(a agent) *string { return &a.Access })
	f.acp = set.Bool("acp", false, "the command after -- speaks the Agent Client Protocol")
	bind(f, set.StringVar, "model", "ask the chat model of this `name`", func(a agent) *string { return &a.Model.Name })
	bind(f, set.StringVar, "url", "the model's OpenAI-compatible base `URL`", func(a agent) *string { return &a.Model.URL })
	bind(f, set.StringVar, "key", "the `name` of the secret that holds the model's key", func(a agent) *string { return &a.Model.Key })
	bind(f, set.BoolVar, "pull", "make it a pull agent: a chat of yours, which fetches its mail over MCP or HTTP", func(a agent) *bool { return &a.Pull })
	bind(f, set.StringVar, "dir", "its working `folder`", func(a agent) *string { return &a.Dir })
	bind(f, set.StringVar, "workspace", "dir (the default), or clone to give each conversation its own clone of --dir",
		func(a agent) *string { return &a.Workspace })
	bind(f, set.StringVar, "base", "the `branch` that a clone starts from (default: what --dir has checked out)", func(a agent) *string { return &a.Base })
	f.setup = set.String("setup", "", "a `command` to run once in each new clone, like 'npm ci'")
	bind(f, set.StringVar, "push", "the `remote` of --dir that /push writes to", func(a agent) *string { return &a.Push })
	bind(f, set.StringVar, "sandbox", "shared (the default), or private to hide your home folder from it", func(a agent) *string { return &a.Sandbox })
	bind(f, set.StringSliceVar, "sandbox-read", "more `paths` that a private sandbox may read", func(a agent) *[]string { return (*[]string)(&a.SandboxRead) })
	bind(f, set.StringSliceVar, "sandbox-write", "more `paths` that a private sandbox may change",
		func(a agent) *[]string { return (*[]string)(&a.SandboxWrite) })
	bind(f, set.StringVar, "network", "open (the default); listed, to reach only --hosts; or ask, to let senders /open more",
		func(a agent) *string { return &a.Network })
	bind(f, set.StringSliceVar, "hosts", "the `hosts` that it may reach, like packages.example,*.docs.example",
		func(a agent) *[]string { return (*[]string)(&a.Hosts) })
	bind(f, set.StringVar, "instructions", "standing instructions for every conversation", func(a agent) *string { return &a.Instructions })
	bind(f, set.StringSliceVar, "env", "the `names` of variables or secrets to pass to it", func(a agent) *[]string { return (*[]string)(&a.Env) })
	bind(f, set.BoolVar, "review", "keep its answers as drafts until you send them", func(a agent) *bool { return &a.Review })
	bind(f, set.StringVar, "reviewer", "mail each draft to this listed `address`, to be decided by reply", func(a agent) *string { return &a.Reviewer })
	bind(f, set.IntVar, "parallel", "how many conversations it works on at once; without clones, they share its folder",
		func(a agent) *int { return &a.Parallel })
	bind(f, set.BoolVar, "steer", "let a reply interrupt the running turn of its conversation", func(a agent) *bool { return &a.Steer })
	bind(f, set.BoolVar, "verify", "let it start verification runs", func(a agent) *bool { return &a.Verify })
	bind(f, set.StringVar, "description", "what its card says in the directory", func(a agent) *string { return &a.Description })
	bind(f, set.StringSliceVar, "capability", "the `tags` on its card", func(a agent) *[]string { return (*[]string)(&a.Capabilities) })
	bind(f, set.DurationVar, "timeout", "its own limit on a turn's time", func(a agent) *time.Duration { return (*time.Duration)(&a.Limits.TurnTimeout) })
	bind(f, set.IntVar, "turns-per-day", "its own limit on turns", func(a agent) *int { return &a.Limits.TurnsPerDay })
	bind(f, set.IntVar, "thread-turns-per-hour", "its own limit on turns in one conversation", func(a agent) *int { return &a.Limits.ThreadTurnsPerHour })
	bind(f, set.Float64Var, "cost-per-day", "a daily ceiling in US `dollars`", func(a agent) *float64 { return &a.Limits.CostPerDay })
	bind(f, set.IntVar, "tokens-per-day", "a daily ceiling in tokens", func(a agent) *int { return &a.Limits.TokensPerDay })
	cmd.MarkFlagsMutuallyExclusive("preset", "model", "pull", "acp")
	return f
}

// apply sets what was given, and reports whether that included a way to run the agent.
func (f *agentFlags) apply(a *config.Agent, command []string) (chosen bool, err error) {
	byFlag := f.set.Changed("preset") || f.set.Changed("model") || f.set.Changed("pull")
	if byFlag && len(command) > 0 {
		return false, wrongCall("give a command or one of --preset, --model and --pull, and not both")
	}
	if *f.acp && len(command) == 0 {
		return false, wrongCall("give the ACP agent's command after --, like: --acp -- goose acp")
	}
	if len(command) > 0 && filepath.Base(command[0]) != command[0] {
		if err := makeAbsolute(&command[0]); err != nil {
			return false, err
		}
	}
	chosen = byFlag || len(command) > 0
	if chosen {
		f.replaceRunner(a, command)
	}
	if f.set.Changed("sandbox") && f.set.Lookup("sandbox").Value.String() == config.SandboxShared || f.set.Changed("pull") {
		a.Sandbox, a.SandboxRead, a.SandboxWrite = "", nil, nil
	}
	if f.set.Changed("pull") {
		a.Steer, a.Parallel = false, 0
	}
	if workspace, _ := f.set.GetString("workspace"); workspace == config.WorkspaceDir || f.set.Changed("pull") || f.set.Changed("model") {
		a.DropWorkspace()
	}
	if network, _ := f.set.GetString("network"); network == config.NetworkOpen || f.set.Changed("pull") {
		a.Network, a.Hosts = "", nil
	}
	if f.set.Changed("setup") {
		if a.Setup, err = splitCommand(*f.setup); err != nil {
			return false, wrongCall("--setup has a quote that is not closed")
		}
	}
	if review, _ := f.set.GetBool("review"); f.set.Changed("review") && !review {
		a.Reviewer = "" // which would imply review
	}
	f.set.Visit(func(flag *pflag.Flag) {
		if set := f.setters[flag.Name]; set != nil {
			set(a)
		}
	})
	if f.set.Changed("dir") {
		err = makeAbsolute(&a.Dir)
	}
	for flag, paths := range map[string][]string{"sandbox-read": a.SandboxRead, "sandbox-write": a.SandboxWrite} {
		for i := 0; i < len(paths) && f.set.Changed(flag); i++ {
			err = errors.Join(err, makeAbsolute(&paths[i]))
		}
	}
	return chosen, err
}

// replaceRunner drops the way in which the agent ran until now.
func (f *agentFlags) replaceRunner(a *config.Agent, command []string) {
	if preset, _ := f.set.GetString("preset"); preset != a.Preset {
		a.ToolModel = "" // each tool has its own names for them
	}
	a.Command, a.ACP, a.Preset, a.Pull = command, nil, "", false
	if *f.acp {
		a.Command, a.ACP = nil, command
	}
	if !f.set.Changed("preset") {
		a.Access = ""
	}
	if !f.set.Changed("model") {
		a.Model = config.Model{}
	}
}

// makeAbsolute frees a path from this shell's folder, since the engine runs elsewhere.
func makeAbsolute(path *string) (err error) {
	if *path != "" && !strings.HasPrefix(*path, "~") {
		*path, err = filepath.Abs(*path)
	}
	return err
}

// splitCommand reads words as a shell would, or parted by commas as the other flags' lists are.
func splitCommand(text string) ([]string, error) {
	if first, _, _ := strings.Cut(text, " "); strings.Contains(first, ",") {
		return strings.Split(text, ","), nil
	}
	return shlex.Split(text)
}
