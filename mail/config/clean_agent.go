package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"correo/agents/base/lazyregexp"
	"correo/agents/directory"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/mail/address"
)

var agentName = lazyregexp.New(`^[a-z0-9]([a-z0-9_-]{0,30}[a-z0-9])?$`)

func (a *Agent) clean(key string) *Fault {
	a.Name = tidy(a.Name)
	a.ToolModel = strings.TrimSpace(a.ToolModel)
	runners := 0
	for _, set := range []bool{len(a.Command) > 0, a.Preset != "", len(a.ACP) > 0, a.Model != Model{}, a.Pull} {
		if set {
			runners++
		}
	}
	switch {
	case !agentName().MatchString(a.Name):
		return faultIn(key+".name", "%q cannot be an agent's name, which is part of its address; use up to 32 letters, digits, - and _", a.Name)
	case a.Name == NoAgent || strings.HasPrefix(a.Name, address.RunPrefix):
		return faultIn(key+".name", "the names none and run-… are reserved; choose another")
	case runners != 1:
		return faultIn(key, "%s needs exactly one of a command, a preset, acp, a model and pull", a.Name)
	case a.Access != "" && len(a.ACP) > 0:
		return faultIn(key+".access", "an ACP agent decides for itself when to ask for permission, so access would not limit %s; remove it", a.Name)
	case a.Access != "" && a.Preset == "":
		return faultIn(key+".access", "access is enforced by a preset's tool, and would not limit %s; remove it", a.Name)
	case a.ToolModel != "" && a.Preset == "":
		return faultIn(key+".tool_model", "tool_model is passed to a preset's tool, and %s has none; remove it", a.Name)
	case strings.HasPrefix(a.ToolModel, "-") || strings.ContainsFunc(a.ToolModel, unicode.IsSpace):
		return faultIn(key+".tool_model", "%q is not the name of a model; write it as the tool's own --model takes it, like haiku", a.ToolModel)
	case a.Model != Model{} && (a.Model.URL == "" || a.Model.Name == ""):
		return faultIn(key+".model", "a model needs both a url, like http://localhost:11434/v1, and a name")
	case a.Parallel < 0 || a.Parallel > maxParallel:
		return faultIn(key+".parallel", "parallel is how many conversations %s works on at once, from 1 to %d", a.Name, maxParallel)
	case a.Pull && (a.Parallel > 1 || a.Steer):
		return faultIn(key+".pull", "%s fetches its own mail, so Correo can neither interrupt it nor run it twice; remove parallel and steer", a.Name)
	case min(a.Limits.TurnsPerDay, a.Limits.ThreadTurnsPerHour, a.Limits.TokensPerDay) < 0 || a.Limits.TurnTimeout < 0 || a.Limits.CostPerDay < 0:
		return faultIn(key+".limits", "a limit cannot be negative; leave it out for the default")
	}
	faults := []*Fault{
		checkKeyName(key+".model.key", a.Model.Key), checkURL(key+".model.url", a.Model.URL), a.cleanSandbox(key), a.checkCard(key),
		cleanRecipient(key+".reviewer", &a.Reviewer), a.cleanWorkspace(key), a.cleanNetwork(key),
	}
	if a.Preset != "" {
		faults = append(faults, oneOf(key+".preset", "a preset", &a.Preset, runner.PresetNames()...))
	}
	if a.Access != "" {
		faults = append(faults, oneOf(key+".access", "a level of access", &a.Access, runner.AccessNames()...))
		if err := runner.CheckAccess(a.Preset, tool.Access(a.Access)); err != nil {
			faults = append(faults, faultIn(key+".access", "%v", err))
		}
	}
	if slices.ContainsFunc(a.Env, func(name string) bool { return !variable().MatchString(name) }) {
		faults = append(faults, faultIn(key+".env",
			"env lists the names of variables, never their values; export each, or store it with `correo secret set NAME`"))
	}
	return cmp.Or(faults...)
}

func (a *Agent) cleanSandbox(key string) *Fault {
	if a.Sandbox != "" {
		if fault := oneOf(key+".sandbox", "a kind of sandbox", &a.Sandbox, SandboxShared, SandboxPrivate); fault != nil {
			return fault
		}
	}
	switch private := a.Sandbox == SandboxPrivate; {
	case private && a.Pull:
		return faultIn(key+".sandbox", "Correo does not start %s, so it cannot put it in a sandbox; remove it", a.Name)
	case !private && len(a.SandboxRead) > 0:
		return faultIn(key+".sandbox_read", "only a private sandbox takes a list of paths; set sandbox to private, or remove the list")
	case !private && len(a.SandboxWrite) > 0:
		return faultIn(key+".sandbox_write", "only a private sandbox takes a list of paths; set sandbox to private, or remove the list")
	}
	return nil
}

func (a *Agent) cleanWorkspace(key string) *Fault {
	if a.Workspace != "" {
		if fault := oneOf(key+".workspace", "a kind of workspace", &a.Workspace, WorkspaceDir, WorkspaceClone); fault != nil {
			return fault
		}
	}
	a.Base, a.Push = strings.TrimSpace(a.Base), strings.TrimSpace(a.Push)
	const needsClone = "that is only for an agent that works in clones; set workspace to clone, or remove it"
	switch {
	case !a.Clones() && a.Base != "":
		return faultIn(key+".base", needsClone)
	case !a.Clones() && len(a.Setup) > 0:
		return faultIn(key+".setup", needsClone)
	case !a.Clones() && a.Push != "":
		return faultIn(key+".push", needsClone)
	case a.Clones() && (a.Pull || a.Model != Model{}):
		return faultIn(key+".workspace", "Correo runs no program for %s, so it has no use for a clone; remove it", a.Name)
	case a.Clones() && a.Dir == "":
		return faultIn(key+".workspace", "a clone needs a repository to come from; set dir to one")
	}
	return nil
}

func (a *Agent) checkCard(key string) *Fault {
	long := func(text string) bool { return len([]rune(text)) > directory.MaxCapability }
	switch {
	case len([]rune(a.Description)) > directory.MaxDescription:
		return faultIn(key+".description", "a description holds up to %d characters; shorten it", directory.MaxDescription)
	case len(a.Capabilities) > directory.MaxCapabilities || slices.ContainsFunc(a.Capabilities, long):
		return faultIn(key+".capabilities", "a card holds up to %d capabilities of up to %d characters; shorten the list",
			directory.MaxCapabilities, directory.MaxCapability)
	}
	return nil
}

func (a *Agent) cleanNetwork(key string) *Fault {
	if a.Network != "" {
		if fault := oneOf(key+".network", "a kind of network", &a.Network, NetworkOpen, NetworkListed, NetworkAsk); fault != nil {
			return fault
		}
	}
	switch {
	case a.LimitsNetwork() && a.Pull:
		return faultIn(key+".network", "Correo does not start %s, so it cannot limit its network; remove it", a.Name)
	case !a.LimitsNetwork() && len(a.Hosts) > 0:
		return faultIn(key+".hosts", "hosts limit nothing while the network is open; set network to listed or ask, or remove them")
	}
	var clean Words
	for i, entries := range a.Hosts {
		for entry := range strings.SplitSeq(strings.TrimSuffix(entries, ","), ",") {
			host, err := proxy.Parse(entry)
			if err != nil {
				return faultIn(fmt.Sprintf("%s.hosts[%d]", key, i), "%v", err)
			}
			if !slices.Contains(clean, host.String()) {
				clean = append(clean, host.String())
			}
		}
	}
	a.Hosts = clean
	return nil
}
