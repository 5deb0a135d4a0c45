//go:build unix

package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"correo/agents/attachment"
	"correo/agents/base/proptest"
	"correo/agents/runner/tool"
)

func TestCommandContract(t *testing.T) {
	t.Setenv("MAILGUN_API_KEY", "the-engines-own")
	t.Setenv("HTTPS_PROXY", "http://ana:proxy-password@proxy.test")
	bothWays(t, func(t *testing.T, r *Runner) {
		r.Lookup = func(name string) (string, bool) { return "value-of-" + name, true }
		spec := shell(`cat; echo; env; cat "$CORREO_HISTORY"; cd "$CORREO_ATTACHMENTS"; grep . *
			echo "using $TRACKER_KEY and $CORREO_TOKEN" >&2; printf 'a,b' > "$CORREO_OUTBOX/table.json"`)
		spec.Env, spec.Instructions = []string{"TRACKER_KEY"}, "Be brief."
		var progress []string
		result := succeed(t, r, spec, Turn{
			Thread: "t1", Sender: "ana@example.com", Prompt: "Count $(the) `rows`", API: "http://api.test", Token: "token-of-scout",
			History:     []Exchange{{"first question", "first answer"}},
			Attachments: []attachment.File{{Name: "../../a.txt", Data: []byte("one")}, {Name: "A.txt", Data: []byte("two")}},
			Progress:    func(line string) { progress = append(progress, line) },
		})
		contains(t, result.Answer, "Be brief.\n\nCount $(the) `rows`", "CORREO_AGENT=scout", "CORREO_THREAD=t1",
			"CORREO_SENDER=ana@example.com", "CORREO_API=http://api.test", "CORREO_TOKEN=token-of-scout",
			"TRACKER_KEY=value-of-TRACKER_KEY", "> first answer", "a.txt:one", "A-2.txt:two")
		lacks(t, result.Answer, "the-engines-own", "proxy-password", "using")
		if want := []string{"using [secret] and [secret]"}; !slices.Equal(progress, want) {
			t.Errorf("progress = %q", progress)
		}
		if got := fmt.Sprintf("%s", result.Files); got != "[{table.json application/json a,b}]" {
			t.Errorf("files = %s", got)
		}
		if left, _ := os.ReadDir(filepath.Join(r.Work, "scout", "turns")); len(left) > 0 {
			t.Errorf("the turn's folder is still there: %v", left)
		}
	})
}

func TestFolderLastsBetweenTurns(t *testing.T) {
	bothWays(t, func(t *testing.T, r *Runner) {
		spec := shell(`cat >> notes; cat notes`)
		succeed(t, r, spec, Turn{Prompt: "one "})
		if got := succeed(t, r, spec, Turn{Prompt: "two"}).Answer; got != "one two" {
			t.Errorf("answer = %q", got)
		}
	})
}

func TestCommandFailures(t *testing.T) {
	with := func(change func(*Spec)) Spec {
		spec := shell("sleep 600")
		change(&spec)
		return spec
	}
	cases := map[string]struct {
		spec          Spec
		cause, detail string
	}{
		"exit":         {shell("echo half; seq 5000 >&2; echo out of cheese >&2; exit 3"), "stopped with an error", "5000\nout of cheese"},
		"silence":      {shell("echo; echo nothing to say >&2"), "gave no answer", "nothing to say"},
		"flood":        {shell("yes"), "wrote too much", "$CORREO_OUTBOX"},
		"timeout":      {with(func(s *Spec) { s.Timeout = 50 * time.Millisecond }), "did not finish within 50ms", ""},
		"no program":   {with(func(s *Spec) { s.Command = []string{"no-such-agent"} }), "could not be started", "not on the engine's PATH"},
		"no file":      {with(func(s *Spec) { s.Command = []string{"./agent.sh"} }), "could not be started", "check the path"},
		"no folder":    {with(func(s *Spec) { s.Dir = filepath.Join(t.TempDir(), "gone") }), "could not be started", "is not a folder"},
		"no value":     {with(func(s *Spec) { s.Env = []string{"UNSET_KEY"} }), "could not be started", "correo secret set UNSET_KEY"},
		"path as name": {with(func(s *Spec) { s.Name = "../scout" }), "could not be started", "cannot name"},
	}
	bothWays(t, func(t *testing.T, r *Runner) {
		for name, c := range cases {
			got := fail(t, r, c.spec, Turn{})
			if !strings.Contains(got.Cause, c.cause) || !strings.Contains(got.Detail, c.detail) || len(got.Detail) > 1000 {
				t.Errorf("%s: %q", name, got)
			}
		}
	})
}

func TestUnreadPromptIsNoFault(t *testing.T) {
	if got := succeed(t, newRunner(t), shell("echo done"), Turn{Prompt: strings.Repeat("x", 1<<20)}).Answer; got != "done" {
		t.Errorf("answer = %q", got)
	}
}

func TestShutdownIsNotTheAgentsFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := newRunner(t).Run(ctx, shell("echo up >&2; sleep 600"), Turn{Progress: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestOnlyOrdinaryFilesAreSent(t *testing.T) {
	r := newRunner(t)
	r.unconfined = true
	secret := write(t, filepath.Join(t.TempDir(), "secret"), "hunter2")
	result := succeed(t, r, shell(`cd "$CORREO_OUTBOX"; ln -s "$1" soft; ln "$1" hard; ln -s "${1%/*}" folder; mkfifo pipe
		dd if=/dev/null of=huge bs=1048576 seek=19 2>/dev/null; mkdir charts; echo 1 > charts/a.txt; echo Here.`, secret), Turn{})
	if len(result.Files) != 1 || result.Files[0].Name != "a.txt" {
		t.Errorf("files = %s", result.Files)
	}
	contains(t, result.Answer, "Here.\n\nNot attached:", "soft (not an", "hard (not an", "folder (not an", "pipe (not an",
		"huge (an answer carries at most 18 MB)")

	result = succeed(t, r, shell(`rmdir "$CORREO_OUTBOX"; ln -s "${1%/*}" "$CORREO_OUTBOX"; echo Here.`, secret), Turn{})
	if len(result.Files) != 0 {
		t.Errorf("a linked outbox sent %s", result.Files)
	}
}

func TestSafeNameIsOneOrdinaryName(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		name := attachment.SafeName(rapid.OneOf(rapid.String(), rapid.StringMatching(`[./\\\x00 a-]{0,300}`)).Draw(t, "name"))
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\\x00\n") || name[0] == '.' || name[0] == '-' || len(name) > 200 {
			t.Fatalf("%q", name)
		}
	})
}

// BenchmarkTurn is what Correo adds to a turn: folders, the reaper and the sandbox.
func BenchmarkTurn(b *testing.B) {
	for _, unconfined := range []bool{false, true} {
		b.Run(fmt.Sprint("unconfined=", unconfined), func(b *testing.B) {
			home := b.TempDir()
			r := &Runner{Work: filepath.Join(home, "agents"), Hide: []string{home}, unconfined: unconfined}
			for b.Loop() {
				if _, err := r.Run(b.Context(), Spec{Name: "scout", Command: []string{"cat"}}, Turn{Prompt: "hello"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestCommandAsksAndSeesTheDecision(t *testing.T) {
	t.Parallel()
	r, spec := newRunner(t), shell(`[ -n "$CORREO_DECISION" ] || echo "rm old.log" > "$CORREO_ASK"; echo "$CORREO_DECISION: $CORREO_ACTION"`)
	asked := succeed(t, r, spec, Turn{})
	if asked.Permission == nil || asked.Permission.Action != "rm old.log" || asked.Answer != "" {
		t.Fatalf("got %+v", asked)
	}
	for allowed, want := range map[bool]string{true: "allowed: rm old.log", false: "refused: rm old.log"} {
		if got := succeed(t, r, spec, Turn{Decision: &tool.Decision{Permission: *asked.Permission, Allowed: allowed}}); got.Answer != want || got.Permission != nil {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	for _, script := range []string{`: > "$CORREO_ASK"`, `ln -s /etc/hosts "$CORREO_ASK"`, `yes | head -c 70000 > "$CORREO_ASK"`} {
		contains(t, fail(t, r, shell(script), Turn{}).Detail, "$CORREO_ASK must be")
	}
}

func TestOnlyTheFoldersOfDeadTurnsAreCleared(t *testing.T) {
	r := newRunner(t)
	dead := write(t, filepath.Join(r.Work, "scout", "turns", "dead", historyFile), "")
	live, err := r.prepare(t.Context(), shell("true"), Turn{}, &progressLog{})
	if err != nil {
		t.Fatal(err)
	}
	defer live.close()
	longAgo := time.Now().Add(-48 * time.Hour)
	if err := os.Chtimes(live.Scratch.Name(), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	succeed(t, r, shell("echo done"), Turn{})
	_, errLive := os.Stat(live.Path(historyFile))
	if _, errDead := os.Stat(dead); errLive != nil || errDead == nil {
		t.Errorf("the live turn's folder: %v; the dead one's: %v", errLive, errDead)
	}
}
