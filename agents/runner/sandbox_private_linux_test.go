package runner

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"correo/agents/base/suite"
	"correo/agents/sandbox"
)

func TestAPrivateTurnReachesOnlyWhatIsNamed(t *testing.T) {
	needSandbox(t)
	home, r := t.TempDir(), newRunner(t)
	t.Setenv("HOME", home)
	for _, name := range []string{".ssh/key", "project/notes", "manuals/guide", "cache/old"} {
		write(t, filepath.Join(home, name), "")
	}
	docker, err := net.Listen("unix", filepath.Join(home, "cache/docker"))
	if err != nil {
		t.Fatal(err)
	}
	defer docker.Close()
	t.Setenv("DOCKER_HOST", "unix://"+docker.Addr().String())
	spec := shell(`try() { (eval "$2") 2>/dev/null && printf '%s ' "$1"; }
		try key 'test -e ~/.ssh/key'; try docker 'test -S ~/cache/docker'; try guide 'test -e ~/manuals/guide'; try rewrite ': >~/manuals/guide'
		try cache ': >~/cache/new'; try own ': >made'; echo planted >~/.profile; mkdir -p .claude; echo hook >.claude/settings.json`)
	spec.Dir = "~/project"

	private := spec
	private.Sandbox = sandbox.Settings{Private: true, Read: []string{"~/manuals"}, Write: []string{"~/cache"}}
	if got := succeed(t, r, private, Turn{}).Answer; got != "guide cache own" {
		t.Errorf("a private turn can: %s", got)
	}
	planted, _ := filepath.Glob(filepath.Join(home, ".profile"))
	hooks, _ := filepath.Glob(filepath.Join(home, "project/.claude/*"))
	if len(planted)+len(hooks) > 0 {
		t.Errorf("it planted %v %v", planted, hooks)
	}
	if got := succeed(t, r, spec, Turn{}).Answer; got != "key docker guide rewrite cache own" {
		t.Errorf("any other turn can: %s", got)
	}

	r.unconfined = true
	contains(t, fail(t, r, private, Turn{}).Detail, "install bubblewrap")
}

func TestAPrivateHomeOutlastsWhatStartsBesideIt(t *testing.T) {
	needSandbox(t)
	t.Setenv("HOME", t.TempDir())
	r, dir := newRunner(t), t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "go-on"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := shell(`echo signed-in >~/token; echo waiting >&2; cat go-on; cat ~/token`)
	spec.Dir, spec.Sandbox = dir, sandbox.Settings{Private: true}
	beside := func(string) {
		other := spec
		other.Command = []string{"echo", "done"}
		_, turnErr := r.Run(t.Context(), other, Turn{Thread: "other"})
		_, checkErr := r.Check(t.Context(), other, []string{"true"})
		if err := errors.Join(turnErr, checkErr, os.WriteFile(filepath.Join(dir, "go-on"), nil, 0)); err != nil {
			t.Error(err)
		}
	}
	if got := succeed(t, r, spec, Turn{Progress: beside}).Answer; got != "signed-in" {
		t.Errorf("its home holds %q", got)
	}
}

func TestAPrivateSandboxIsFitForDevelopment(t *testing.T) {
	needSandbox(t)
	suite.Need(t, "git")
	home, r := t.TempDir(), newRunner(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	write(t, home+"/.gitconfig", "[user]\nname = Olive \\\"O\\\" Operator\nemail = olive@example.com\n[github]\ntoken = hunter2\n")
	write(t, home+"/.nvm/v1/bin/node", "#!/bin/sh\ncat ~/.nvm/v1/lib/version")
	write(t, home+"/.nvm/v1/lib/version", "node 1\n")
	write(t, home+"/.cargo/bin/cargo", "#!/bin/sh\ncat ~/.rustup/version")
	write(t, home+"/.rustup/version", "cargo 2\n")
	write(t, home+"/.cargo/credentials.toml", "hunter2")
	write(t, home+"/.cache/of-the-operator", "hunter2")
	t.Setenv("PATH", home+"/.nvm/v1/bin:"+home+"/.cargo/bin:"+home+":"+os.Getenv("PATH"))

	spec := shell(`node; cargo; git init -q repo && git -C repo commit -q --allow-empty -m One && git -C repo log -1 --format='%an <%ae>'
		echo turn >> ~/.cache/turns; echo turn >> ~/.cargo/registry/turns; cat ~/.cache/* ~/.cargo/registry/turns ~/.cargo/*.toml ~/.gitconfig | grep -c -e ^turn -e hunter2`)
	spec.Sandbox.Private = true
	const want = "node 1\ncargo 2\nOlive \"O\" Operator <olive@example.com>\n"
	for _, cached := range []string{"2", "4"} {
		if got := succeed(t, r, spec, Turn{}).Answer; got != want+cached {
			t.Errorf("got %q, want %q", got, want+cached)
		}
	}
	spec.Name = "clerk"
	if got := succeed(t, r, spec, Turn{}).Answer; got != want+"2" {
		t.Errorf("another agent got %q", got)
	}
}
