package runner

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"correo/agents/base/remedy"
)

// AccessNames lists the levels of access, from the least.
func AccessNames() []string { return []string{string(Read), string(Ask), string(Edit), string(Full)} }

// CheckAccess returns an error if a preset cannot work at that level.
func CheckAccess(preset string, access Access) error {
	t, ok := toolNamed(preset)
	switch {
	case !ok:
		return remedy.Wrap(fmt.Errorf("%q is not a preset", preset), "choose claude, codex, gemini, opencode or pi")
	case access != "" && !slices.Contains(AccessNames(), string(access)):
		return remedy.Wrap(fmt.Errorf("%q is not a level of access", access), "choose read, ask, edit or full")
	case access == Ask && !t.defers && t.acpArgs == nil:
		return remedy.Wrap(fmt.Errorf("%s cannot ask before it uses a tool", t.title), "choose read, edit or full, or another preset")
	}
	return nil
}

// Unready returns why every turn of an agent would fail on this machine, apart
// from a missing program or folder.
func Unready(spec Spec) error {
	if t, _ := toolNamed(spec.Preset); spec.Access == Ask && !t.defers && t.acpProgram != t.name {
		if _, err := exec.LookPath(t.acpProgram); err != nil {
			return remedy.Wrap(fmt.Errorf("%s asks through %s, which is not on the engine's PATH", t.title, t.acpProgram),
				"run `npm install -g @agentclientprotocol/%s`", t.acpProgram)
		}
	}
	if spec.Sandbox.Private && !sandbox().Sandboxed {
		return noPrivateSandbox()
	}
	for _, path := range slices.Concat(spec.Sandbox.Read, spec.Sandbox.Write) {
		if _, err := resolve(expandHome(path)); err != nil {
			return missingSandboxPath(path)
		}
	}
	return nil
}

// Warnings lists what keeps an agent from working fully on this machine, each
// with its remedy.
func Warnings(spec Spec) (warnings []error) {
	t, _ := toolNamed(spec.Preset)
	if len(spec.ACP) > 0 {
		t = toolBehind(spec.ACP[0])
	}
	if t.asRoot != "" && os.Geteuid() == 0 {
		warnings = append(warnings, remedy.Wrap(fmt.Errorf("%s does not work fully as root: %s", t.title, t.asRoot), "run Correo as an ordinary user"))
	}
	if spec.Sandbox.Private && sandbox().Sandboxed && os.Getenv("DISPLAY") != "" && !canBlockAbstractSockets() {
		warnings = append(warnings, remedy.New("this system cannot keep a private turn from the X11 display's abstract socket",
			"use Linux 6.12 or later with Landlock, or start the X server with `-nolisten local`"))
	}
	return warnings
}
