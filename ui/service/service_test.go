//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var awkward = Unit{Program: `/opt/a "b" & 100%/correo`, Env: []Variable{{"PATH", "/a b:/<c>"}}}

func TestSystemdQuotesWhatItWouldInterpret(t *testing.T) {
	unit := systemd{}.Render(awkward)
	for _, want := range []string{`ExecStart="/opt/a \"b\" & 100%%/correo" serve`, `Environment="PATH=/a b:/<c>"`} {
		if !strings.Contains(unit, want) {
			t.Errorf("want %s in:\n%s", want, unit)
		}
	}
}

func TestLaunchdInstallsAndUninstalls(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	if err := os.WriteFile(filepath.Join(home, "launchctl"), []byte("#!/bin/sh\necho $1 >>\"$HOME/calls\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	manager, _ := For("darwin", "correo")
	if _, err := manager.Install(t.Context(), awkward); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(home, "Library", "LaunchAgents", "correo.plist")
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Env       []string `xml:"dict>dict>string"`
	}
	text, _ := os.ReadFile(path)
	if err := xml.Unmarshal(text, &plist); err != nil || !slices.Equal(append(plist.Arguments, plist.Env...), []string{awkward.Program, "serve", "/a b:/<c>"}) {
		t.Errorf("read %+v, %v", plist, err)
	}
	_, err := manager.Uninstall(t.Context())
	calls, _ := os.ReadFile(filepath.Join(home, "calls"))
	if _, gone := os.Stat(path); err != nil || gone == nil || string(calls) != "bootout\nbootstrap\nbootout\n" {
		t.Errorf("Uninstall = %v, after %q", err, calls)
	}
}

func TestASecondInstallWaitsForLaunchdToLetGo(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	const refusesOnce = "#!/bin/sh\n[ $1 = bootout ] || [ -e \"$HOME/gone\" ] || { echo >\"$HOME/gone\"; exit 5; }\n"
	if err := os.WriteFile(filepath.Join(home, "launchctl"), []byte(refusesOnce), 0o755); err != nil {
		t.Fatal(err)
	}
	manager, _ := For("darwin", "correo")
	if _, err := manager.Install(t.Context(), awkward); err != nil {
		t.Error(err)
	}
}
