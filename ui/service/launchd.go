package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

type launchd struct{ label, library string }

// An agent runs inside the login, whose keychain is open.
func (launchd) HasKeyring() bool { return true }

func (l launchd) path() string { return filepath.Join(l.library, "LaunchAgents", l.label+".plist") }

func (l launchd) log() string { return filepath.Join(l.library, "Logs", l.label+".log") }

func (l launchd) Render(u Unit) string {
	var env strings.Builder
	for _, v := range u.Env {
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", v.Name, html.EscapeString(v.Value))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, l.label, html.EscapeString(u.Program), &env, html.EscapeString(l.log()))
}

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

func (l launchd) stop(ctx context.Context) error {
	_, err := run(ctx, "launchctl", "bootout", domain()+"/"+l.label)
	return err
}

func (l launchd) Install(ctx context.Context, u Unit) ([]string, error) {
	if err := write(l.path(), l.Render(u)); err != nil {
		return nil, err
	}
	done := []string{"Wrote " + l.path() + "."}
	_ = l.stop(ctx) // it is loaded only if this is a second install
	if _, err := run(ctx, "launchctl", "bootstrap", domain(), l.path()); err != nil {
		return done, fmt.Errorf("%w; it will start when you next log in at the desktop", err)
	}
	return append(done, "Started it. Its log is "+l.log()+", and `correo service uninstall` undoes this.",
		"It runs while you are logged in at the desktop. For an unattended Mac, turn on automatic login."), nil
}

func (l launchd) Uninstall(ctx context.Context) ([]string, error) {
	return remove(l.path(), func() error { return l.stop(ctx) })
}
