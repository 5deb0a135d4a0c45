package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"correo/agents/base/backoff"
)

type launchd struct{ label, library string }

// An agent runs inside the login, whose keychain is open.
func (launchd) HasKeyring() bool { return true }

func (l launchd) path() string { return filepath.Join(l.library, "LaunchAgents", l.label+".plist") }

func (l launchd) log() string { return filepath.Join(l.library, "Logs", l.label+".log") }

// Render asks for ProcessType Interactive, or launchd would throttle the engine and its turns.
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
  <key>ProcessType</key><string>Interactive</string>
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

// start keeps trying after a stop, since bootout returns while the old job is still ending, and launchd gives that 20 seconds.
func (l launchd) start(ctx context.Context, afterStop bool) error {
	giveUp := time.Now().Add(25 * time.Second)
	for {
		_, err := run(ctx, "launchctl", "bootstrap", domain(), l.path())
		if err == nil || !afterStop || time.Now().After(giveUp) {
			return err
		}
		if err := backoff.Sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
}

func (l launchd) Install(ctx context.Context, u Unit) ([]string, error) {
	if err := write(l.path(), l.Render(u)); err != nil {
		return nil, err
	}
	done := []string{"Wrote " + l.path() + "."}
	wasLoaded := l.stop(ctx) == nil // as it is at a second install
	if err := l.start(ctx, wasLoaded); err != nil {
		return done, fmt.Errorf("%w; it will start when you next log in at the desktop", err)
	}
	return append(done, "Started it. Its log is "+l.log()+", and `correo service uninstall` undoes this.",
		"It runs while you are logged in at the desktop. For an unattended Mac, turn on automatic login."), nil
}

func (l launchd) Uninstall(ctx context.Context) ([]string, error) {
	return remove(l.path(), func() error { return l.stop(ctx) })
}
