package service

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

type systemd struct{ unit, path string }

// A lingering service starts before any login has unlocked the keyring.
func (systemd) HasKeyring() bool { return false }

var systemdEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`)

func (systemd) Render(u Unit) string {
	var env strings.Builder
	for _, v := range u.Env {
		if v.Name != "CORREO_SECRETS" {
			fmt.Fprintf(&env, "Environment=\"%s=%s\"\n", v.Name, systemdEscape.Replace(v.Value))
		}
	}
	return fmt.Sprintf(`[Unit]
Description=Correo: mail for agents
StartLimitIntervalSec=0

[Service]
ExecStart="%s" serve
%sEnvironment="CORREO_SECRETS=file"
Restart=always
RestartSec=10
# The engine ends its own turns, once they have had a moment to finish.
KillMode=mixed
# A turn that is killed for memory fails alone.
OOMPolicy=continue

[Install]
WantedBy=default.target
`, systemdEscape.Replace(u.Program), &env)
}

func (s systemd) Install(ctx context.Context, u Unit) ([]string, error) {
	if err := write(s.path, s.Render(u)); err != nil {
		return nil, err
	}
	done := []string{"Wrote " + s.path + "."}
	for _, step := range [][]string{{"daemon-reload"}, {"enable", s.unit}, {"restart", s.unit}} {
		if _, err := run(ctx, append([]string{"systemctl", "--user"}, step...)...); err != nil {
			return done, fmt.Errorf("%w; from a full login, not su or sudo, run `systemctl --user enable --now %s`", err, s.unit)
		}
	}
	done = append(done, fmt.Sprintf("Started it. `journalctl --user -u %s -f` follows its log, and `correo service uninstall` undoes this.", s.unit))
	uid := strconv.Itoa(os.Getuid())
	if linger, _ := run(ctx, "loginctl", "show-user", uid, "--property=Linger"); linger == "Linger=yes" {
		return append(done, "It outlives your login, and starts at boot."), nil
	}
	return append(done, "It will stop when you log out. To keep it running, run `loginctl enable-linger`."), nil
}

func (s systemd) Uninstall(ctx context.Context) ([]string, error) {
	return remove(s.path, func() error {
		_, err := run(ctx, "systemctl", "--user", "disable", "--now", s.unit)
		return err
	})
}
