package runner

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"correo/agents/base/remedy"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

// AccessNames lists the levels of access, from the least.
func AccessNames() []string {
	return []string{string(tool.Read), string(tool.Ask), string(tool.Edit), string(tool.Full)}
}

// CheckAccess returns an error if a preset cannot work at that level.
func CheckAccess(preset string, access tool.Access) error {
	t, ok := tool.Named(preset)
	switch {
	case !ok:
		return remedy.Wrap(fmt.Errorf("%q is not a preset", preset), "choose claude, codex, gemini, opencode or pi")
	case access != "" && !slices.Contains(AccessNames(), string(access)):
		return remedy.Wrap(fmt.Errorf("%q is not a level of access", access), "choose read, ask, edit or full")
	case access == tool.Ask && !t.Defers && t.ACPArgs == nil:
		return remedy.Wrap(fmt.Errorf("%s cannot ask before it uses a tool", t.Title), "choose read, edit or full, or another preset")
	}
	return nil
}

// Unready returns why every turn of an agent would fail on this machine, apart
// from a missing program or folder.
func Unready(spec Spec) error {
	if t, _ := tool.Named(spec.Preset); spec.Access == tool.Ask && !t.Defers && t.ACPProgram != t.Name {
		if _, err := exec.LookPath(t.ACPProgram); err != nil {
			return remedy.Wrap(fmt.Errorf("%s asks through %s, which is not on the engine's PATH", t.Title, t.ACPProgram),
				"run `npm install -g @agentclientprotocol/%s`", t.ACPProgram)
		}
	}
	if err := unenforced(spec); err != nil {
		return err
	}
	if spec.Network.Limited {
		if err := sandbox.CanLimitNetwork(); err != nil {
			return err
		}
	}
	return spec.Sandbox.Unready()
}

// Warnings lists what keeps an agent from working fully on this machine, each
// with its remedy.
func Warnings(spec Spec) (warnings []error) {
	if t, _ := spec.toolAndAccess(); t.AsRoot != "" && os.Geteuid() == 0 {
		warnings = append(warnings, remedy.Wrap(fmt.Errorf("%s does not work fully as root: %s", t.Title, t.AsRoot), "run Correo as an ordinary user"))
	}
	if gap := spec.Sandbox.Gap(); gap != nil && !spec.Network.Limited { // abstract sockets belong to a network
		warnings = append(warnings, gap)
	}
	return warnings
}

// unenforced returns why an agent's tool would not keep to its level of access.
func unenforced(spec Spec) error {
	t, access := spec.toolAndAccess()
	if t.Unenforced == nil || access == tool.Full {
		return nil
	}
	return t.Unenforced(access)
}

// toolAndAccess is the coding tool behind a preset or an ACP agent, and the level at which it runs.
func (s Spec) toolAndAccess() (tool.Tool, tool.Access) {
	if len(s.ACP) > 0 {
		return tool.Behind(s.ACP[0]), tool.Ask
	}
	t, _ := tool.Named(s.Preset)
	return t, cmp.Or(s.Access, tool.Read)
}
