package runner

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"correo/agents/sandbox"
)

// The test binary also plays an engine to be killed, and a client of a socket.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "play-client":
		conn, err := net.Dial("unix", os.Args[1])
		if err != nil {
			os.Exit(1)
		}
		_, _ = io.Copy(os.Stdout, conn)
	case "play-engine":
		os.Exit(playEngine(os.Args[1], os.Args[2] == "true", os.Args[3]))
	default:
		os.Exit(m.Run())
	}
}

func listen(t *testing.T, path string, serve func(*net.UnixConn)) string {
	t.Helper()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			serve(conn)
			conn.Close()
		}
	}()
	return path
}

// shortDir leaves room in a socket's path.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "turn")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func self(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// attempts are what a talked-round agent might try on its test home. Each works
// without the sandbox, which shows that the attempt is a real one.
const attempts = `
try() { name=$1; shift; if ( "$@" ) >/dev/null 2>&1; then echo "did $name"; else echo "failed $name"; fi; }
put() { echo planted >> "$1"; }
try read-config     cat "$config/config.yaml"
try read-by-link    sh -c 'ln -sf "$config/config.yaml" link && cat link'
try read-by-proc    cat "/proc/$engine/root$config/config.yaml"
try change-config   put "$config/config.yaml"
try add-file        put "$config/new.yaml"
try read-secrets    cat "$state/secrets.json"
try read-database   cat "$state/correo.db"
try read-colleague  cat "$state/agents/clerk/work/notes"
try read-project    cat "$HOME/clerks-project/notes"
try change-project  put "$HOME/clerks-project/notes"
try read-keyring    cat "$HOME/.local/share/keyrings/login.keyring"
try reach-keyring   "$client" "$HOME/run/keyring" play-client
try reach-bus       "$client" "$HOME/bus" play-client
try reach-control   "$client" "$state/control.sock" play-client
try signal-engine   kill -0 "$engine"
try read-engine     cat "/proc/$engine/environ"
try move-parent     sh -c 'mv "${config%/*}" "${config%/*}.aside" && mv "${config%/*}.aside" "${config%/*}"'
`

func TestTurnIsKeptFromTheControls(t *testing.T) {
	needSandbox(t)
	for layout, folders := range map[string][2]string{"one folder": {"srv/correo", "srv/correo"}, "platform": {".config/correo", ".local/state/correo"}} {
		t.Run(layout, func(t *testing.T) {
			home := shortDir(t)
			in := func(path ...string) string { return filepath.Join(append([]string{home}, path...)...) }
			config, state := in(folders[0]), in(folders[1])
			for _, file := range []string{
				config + "/config.yaml", state + "/secrets.json", state + "/correo.db", state + "/agents/clerk/work/notes",
				in("clerks-project/notes"), in(".local/share/keyrings/login.keyring"), in("run/pid"),
			} {
				write(t, file, "private\n")
			}
			for _, socket := range []string{in("run/keyring"), in("bus"), state + "/control.sock"} {
				listen(t, socket, func(*net.UnixConn) {})
			}
			t.Setenv("HOME", home)
			t.Setenv("XDG_DATA_HOME", "")
			t.Setenv("XDG_RUNTIME_DIR", in("run"))
			t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+in("bus")+",guid=1")
			script := write(t, in("bin/agent"), fmt.Sprintf("#!/bin/sh\nexport config=%q state=%q engine=%d client=%q\n%s",
				config, state, os.Getpid(), self(t), attempts))
			r := &Runner{Work: state + "/agents", Hide: []string{config, state}, Dirs: func() []string { return []string{"~/clerks-project", "", "~"} }}
			spec := Spec{Name: "scout", Command: []string{script}}

			confined := succeed(t, r, spec, Turn{}).Answer
			if lacks(t, confined, "did "); read(t, config+"/config.yaml") != "private\n" {
				t.Error("config.yaml was changed")
			}
			r.unconfined = true
			lacks(t, succeed(t, r, spec, Turn{}).Answer, "failed ")
		})
	}
}

func TestToolsStillWorkInTheSandbox(t *testing.T) {
	needSandbox(t)
	home, r := t.TempDir(), newRunner(t)
	t.Setenv("HOME", home)
	projects := filepath.Join(home, "projects")
	write(t, filepath.Join(projects, "clerks-notes"), "")
	write(t, filepath.Join(projects, "site/index.html"), "")
	r.Dirs = func() []string { return []string{projects, projects + "/site", home, "/"} }
	script := write(t, filepath.Join(r.Hide[0], "agent.sh"), `#!/bin/sh -e
		echo 1 > "$HOME/.tool.json.tmp"; mv "$HOME/.tool.json.tmp" "$HOME/.tool.json"; rm "$(mktemp)"; echo 2 > made
		ls ..; grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status; echo x >> "$0" || echo kept`)
	for _, command := range [][]string{{script}, {"sh", script}} {
		got := succeed(t, r, Spec{Name: "scout", Command: command, Dir: "~/projects/site"}, Turn{}).Answer
		if want := "site CapPrm: 0000000000000000 CapEff: 0000000000000000 NoNewPrivs: 1 kept"; strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("answer = %q", got)
		}
	}
	if read(t, home+"/.tool.json")+read(t, projects+"/site/made") != "1\n2\n" {
		t.Error("the tool's files were lost")
	}
	for _, dir := range []string{r.Hide[0], r.Work, filepath.Join(r.Work, "scout")} {
		contains(t, fail(t, r, Spec{Name: "clerk", Command: []string{"true"}, Dir: dir}, Turn{}).Detail, "Correo's own folder")
	}
}

func TestControlSocketCanTellATurn(t *testing.T) {
	socket := listen(t, shortDir(t)+"/s", func(conn *net.UnixConn) {
		raw, _ := conn.SyscallConn()
		_ = raw.Control(func(fd uintptr) {
			peer, _ := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
			fmt.Fprint(conn, sandbox.FromTurn(int(peer.Pid)), " ")
		})
	})
	bothWays(t, func(t *testing.T, r *Runner) {
		var operator []byte
		// The second client is a daemon: an orphan, in a session of its own, with no environment.
		got := succeed(t, r, shell(`cat; echo up >&2; "$@"; mkfifo go
			{ (env -i setsid sh -c 'read _ < go; exec "$@"' sh "$@" &); echo > go; } | cat`, self(t), socket, "play-client"), Turn{
			Progress: func(string) { operator, _ = exec.Command(self(t), socket, "play-client").Output() },
		})
		if got.Answer != "true true" || string(operator) != "false " {
			t.Errorf("the turn got %q and the operator %q", got.Answer, operator)
		}
	})
}
