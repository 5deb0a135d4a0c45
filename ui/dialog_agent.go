package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/mail/config"
	"correo/mail/control"
	"correo/ui/widget"
)

// purpose is what an agent form is open for.
type purpose int

const (
	firstAgent purpose = iota // the wizard asks only what it must
	newAgent
	existingAgent
	cardOnly
)

// The ways to run an agent, beside the presets.
const (
	byCommand = "command"
	byACP     = "ACP"
	byModel   = "model"
	byPull    = "pull"
)

// agentForm adds or edits an agent. Settings that it has no row for are kept.
type agentForm struct {
	*formDialog
	base    config.Agent
	purpose purpose
	saved   func(control.AgentAdded)

	name, runs, access, toolModel, command, url, model, key *widget.Input
	dir, instructions, env, review, verify                  *widget.Input
	sandbox, steer, parallel, reviewer                      *widget.Input
	description, capabilities, turns, cost, alsoPersonal    *widget.Input
	work                                                    workChoice
}

func newAgentForm(m *model, presets []control.Preset, a config.Agent, why purpose) *agentForm {
	f := &agentForm{base: a, purpose: why, formDialog: &formDialog{m: m, verb: "save"}}
	f.title = []string{"Your first agent", "New agent", "Edit " + a.Name, "Card of " + a.Name}[why]
	f.submit, f.more = f.save, []action{bind("ctrl+t", "trial turn", f.trial)}
	f.saved = func(added control.AgentAdded) {
		m.close(f.formDialog)
		m.agents.choose(added.Name)
		m.report(added.Text, nil)
	}
	add := func(value string, when func() bool, in widget.Input) *widget.Input {
		in.When = when
		f.form.Inputs = append(f.form.Inputs, in.With(value))
		return &in
	}
	runsBy := func(ways ...string) func() bool { return func() bool { return slices.Contains(ways, f.runs.Choice()) } }
	showsAll := func() bool { return why != firstAgent }
	runByCorreo := func() bool { return showsAll() && !runsBy(byPull)() }
	byPreset := func() bool { return !runsBy(byCommand, byACP, byModel, byPull)() }
	yesNo := map[bool]string{true: "yes", false: "no"}
	ways, hint := waysToRun(presets, a)

	f.name = add(a.Name, func() bool { return why != existingAgent },
		widget.Input{Label: "Name", Required: true, Hint: "It becomes the +tag of the agent's address."})
	f.runs = add(wayOf(a), nil, widget.Input{Label: "Runs", Options: ways, Hint: hint})
	f.access = add(a.Access, func() bool { return byPreset() && !f.setsUpCoding() }, widget.Input{
		Label: "Access", Options: runner.AccessNames(), Hint: "Whether it may only read, also do what the sender allows by reply, edit files, or do anything.",
	})
	f.command = add(joinCommand(slices.Concat(a.Command, a.ACP)), runsBy(byCommand, byACP), widget.Input{
		Label: "Command", Required: true, Hint: "It gets the request on stdin and prints Markdown, or it speaks ACP, as `goose acp` does.",
	})
	f.url = add(cmp.Or(a.Model.URL, "http://localhost:11434/v1"), runsBy(byModel), widget.Input{
		Label: "Endpoint", Required: true, Hint: "Any OpenAI-compatible one: Ollama, llama.cpp, OpenRouter.",
	})
	f.model = add(a.Model.Name, runsBy(byModel), widget.Input{Label: "Model", Required: true})
	f.key = add("", runsBy(byModel), widget.Input{Label: "Key", Field: widget.Field{Secret: true, Placeholder: cmp.Or(a.Model.Key, "none")}})
	hasFolder := func() bool { return byPreset() || showsAll() && runsBy(byCommand, byACP)() }
	f.dir = add(a.Dir, hasFolder, widget.Input{Label: "Folder", Field: widget.Field{Placeholder: "one of its own"}})
	f.addWorkRow(hasFolder)
	isNew := why == firstAgent || why == newAgent
	if isNew && m.status.Confinement.Sandboxed {
		a.Sandbox = config.SandboxPrivate
	}
	choosesSandbox := func() bool {
		return !runsBy(byModel, byPull)() && (m.status.Confinement.Sandboxed || a.Sandbox != "") && !f.setsUpCoding()
	}
	f.sandbox = add(a.Sandbox, choosesSandbox, widget.Input{
		Label: "Sandbox", Options: []string{config.SandboxShared,
			config.SandboxPrivate}, Hint: "A private one hides your home folder, but for its own folder and its tool's sign-in.",
	})
	f.instructions = add(a.Instructions, runByCorreo, widget.Input{
		Label: "Instructions", Field: widget.Field{Separator: "\n"}, Hint: "Given with every turn. ctrl+j begins a line.",
	})
	f.env = add(strings.Join(a.Env, ", "), runByCorreo, widget.Input{Label: "Environment", Hint: "Names of variables to pass on, parted by commas."})
	f.description = add(a.Description, showsAll, widget.Input{
		Label: "Description", Field: widget.Field{Separator: "\n"}, Hint: "Its card in the directory, for other agents to read.",
	})
	f.capabilities = add(strings.Join(a.Capabilities, ", "), showsAll, widget.Input{Label: "Capabilities", Hint: "Parted by commas."})
	f.review = add(yesNo[a.Review || a.Reviewer != ""], showsAll, widget.Input{
		Label: "Review", Options: []string{"no", "yes"}, Hint: "Answers wait as drafts until you send them.",
	})
	f.reviewer = add(a.Reviewer, func() bool { return showsAll() && f.review.Chosen == 1 }, widget.Input{
		Label: "Reviewer", Field: widget.Field{Placeholder: "you, in this console"}, Hint: "A listed address that gets each draft, and decides it by reply.",
	})
	f.steer = add(yesNo[a.Steer || isNew], func() bool { return runByCorreo() && (!isNew || byPreset()) }, widget.Input{
		Label: "Steer", Options: []string{"no", "yes"}, Hint: "A reply interrupts the running turn of its conversation.",
	})
	onlyReads := func() bool { return runsBy(byModel)() || byPreset() && f.access.Choice() == string(tool.Read) }
	f.parallel = add(unlessZero(a.Parallel), func() bool { return runByCorreo() && (onlyReads() || f.worksInClones() || a.Parallel > 0) }, widget.Input{
		Label: "Parallel", Field: widget.Field{Placeholder: "1"}, Hint: "Conversations at once. 3 or more suits an agent that only reads, " +
			"or that has a clone per conversation.",
	})
	f.verify = add(yesNo[a.Verify], showsAll, widget.Input{Label: "Verify", Options: []string{"no", "yes"}, Hint: "It may start verification runs."})
	f.toolModel = add(a.ToolModel, func() bool { return showsAll() && byPreset() }, widget.Input{
		Label: "Model", Field: widget.Field{Placeholder: "the tool's choice"}, Hint: "As the tool's own --model takes it, such as haiku.",
	})
	f.turns = add(unlessZero(a.Limits.TurnsPerDay), showsAll, widget.Input{Label: "Turns a day", Field: widget.Field{Placeholder: "the common limit"}})
	f.cost = add(unlessZero(a.Limits.CostPerDay), runByCorreo, widget.Input{Label: "Dollars a day", Field: widget.Field{Placeholder: "no ceiling"}})
	f.alsoPersonal = add("", func() bool { return !showsAll() }, widget.Input{
		Label: "Mailbox", Options: []string{"only for agents", "also personal"},
		Hint: "Mail without a +tag goes to this agent, unless the mailbox also holds personal mail.",
	})
	add("", func() bool { return !showsAll() && !runsBy(byPull)() }, widget.Input{Label: "Run a trial turn, to see that it works", Press: f.trial})
	if why == cardOnly {
		f.form.Inputs, f.more = []*widget.Input{f.description, f.capabilities}, nil
	}
	return f
}

// waysToRun puts the coding tools that are installed first.
func waysToRun(presets []control.Preset, a config.Agent) (ways []string, hint string) {
	var titles []string
	for _, p := range presets {
		if p.Installed || p.Name == a.Preset {
			ways, titles = append(ways, p.Name), append(titles, p.Title)
		}
	}
	hint = "No coding tool was found on PATH. "
	if len(ways) > 0 {
		hint = "Found: " + strings.Join(titles, ", ") + ". "
	}
	return append(ways, byCommand, byACP, byModel,
		byPull), hint + "A command is any program, a model is a chat endpoint, and a pull agent is a chat of yours that fetches its own mail."
}

func wayOf(a config.Agent) string {
	switch {
	case a.Pull:
		return byPull
	case a.Model.URL != "" || a.Model.Name != "":
		return byModel
	case len(a.Command) > 0:
		return byCommand
	case len(a.ACP) > 0:
		return byACP
	}
	return a.Preset
}

func unlessZero[N int | float64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// joinCommand quotes so that shlex gives the same words back.
func joinCommand(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range quoted {
		if word == "" || strings.ContainsAny(word, " \t\n\"'\\#") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
