package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/control"
)

// build is what the Go toolchain stamped on this binary. `go run` stamps no commit.
type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Date     string `json:"date,omitempty"` // the commit's
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() build {
	b := build{Version: "devel", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	var dirty string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			b.Commit = setting.Value
		case setting.Key == "vcs.time":
			b.Date = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "+dirty"
		}
	}
	if strings.HasPrefix(info.Main.Version, "v") {
		b.Version = info.Main.Version
	} else if b.Commit != "" {
		b.Version = fmt.Sprintf("%.12s%s", b.Commit, dirty)
	}
	return b
}

func version() string { return thisBuild().Version }

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, its commit and that commit's date", Args: cobra.NoArgs,
		RunE: a.run(func(*cobra.Command, []string) error {
			return output(a, thisBuild(), func(p *page, b build) {
				var commit string
				if b.Commit != "" {
					commit = fmt.Sprintf("commit %.12s of %.10s, ", b.Commit, b.Date)
				}
				p.line("correo %s (%s%s, %s)", b.Version, commit, b.Go, b.Platform)
			})
		}),
	}
}

// versionWarning says so if the running engine is another version, and is otherwise empty.
func versionWarning(ctx context.Context, engine control.Client) string {
	theirs, answered := engine.Version(ctx)
	if !answered || theirs == version() {
		return ""
	}
	return fmt.Sprintf("The running engine is another version (%s) than this command (%s). Restart it to bring it up to date.",
		cmp.Or(theirs, "an earlier one"), version())
}
