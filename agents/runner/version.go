package runner

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/remedy"
	"correo/agents/runner/tool"
)

// VersionError says how an installed tool differs from the tested one, and which to install.
type VersionError struct {
	error
	// Unfit marks one that lacks an option which the agent needs. Any other runs.
	Unfit bool
}

func (e VersionError) Unwrap() error { return e.error }

var versionNumber = lazyregexp.New(`(?m)(?:^|[ v])(\d+\.\d+\.\d+)`)

// CheckVersion returns a [VersionError] unless a preset's tool is the tested version. The tool is
// asked inside the agent's sandbox, since a turn in a shared one could have rewritten it.
func (r *Runner) CheckVersion(ctx context.Context, spec Spec) error {
	t, isPreset := tool.Named(spec.Preset)
	if !isPreset {
		return nil
	}
	return r.elsewhere(func(r *Runner) error { return r.checkVersion(ctx, spec, t) })
}

func (r *Runner) checkVersion(ctx context.Context, spec Spec, t tool.Tool) error {
	spec.Timeout = probeTimeout
	tested := t.Release.Version
	differs := func(unfit bool, format string, args ...any) error {
		return VersionError{remedy.Wrap(fmt.Errorf(format, args...), "for the tested version, run `%s`", t.Release.Install()), unfit}
	}
	asked, err := r.Check(ctx, spec, []string{t.Name, "--version"})
	found := versionNumber().FindStringSubmatch(asked.Output)
	if err != nil || asked.Status != 0 || found == nil {
		return differs(false, "%s does not tell its version, and only %s is tested", t.Title, tested)
	}
	installed := found[1]
	switch slices.Compare(versionParts(installed), versionParts(tested)) {
	case 0:
		return nil
	case 1:
		return differs(false, "%s %s is untested, since it is newer than %s", t.Title, installed, tested)
	}
	if spec.Access != tool.Full {
		help, _ := r.Check(ctx, spec, slices.Concat([]string{t.Name}, t.Release.Subcommand, []string{"--help"})) // one that fails shows no option
		for _, option := range t.Release.Options {
			if !strings.Contains(help.Output, option) {
				return differs(true, "%s %s is too old: it has no %s, without which it cannot be kept below full access", t.Title, installed, option)
			}
		}
	}
	return differs(false, "%s %s is untested, since it is older than %s", t.Title, installed, tested)
}

func versionParts(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part)
		parts = append(parts, number)
	}
	return parts
}
