package runner

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// family starts a child, a grandchild and a daemon, all deaf to SIGTERM and all
// holding a pipe open. The pipe's end is the proof that every one has gone.
const family = `cat; exec 3> "$1"; trap '' TERM
sleep 600 >&3 2>&3 &
(sh -c 'sleep 600 & wait' >&3 2>&3 &)
{ env -i setsid sh -c 'echo; exec sleep 600 >&3' 2>&3 & } | read _
echo up >&3; echo up >&2; echo done
`

func playEngine(work string, unconfined bool, pipe string) int {
	_, err := (&Runner{Work: work, unconfined: unconfined}).Run(context.Background(), shell(family+"wait", pipe), Turn{})
	fmt.Println(err)
	return 1
}

// watchFamily returns the pipe's path, and channels that close when the family is up and gone.
func watchFamily(t *testing.T) (pipe string, up, gone chan struct{}) {
	pipe, up, gone = t.TempDir()+"/pipe", make(chan struct{}), make(chan struct{})
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(gone)
		f, _ := os.Open(pipe)
		defer f.Close()
		lines := bufio.NewReader(f)
		if line, err := lines.ReadString('\n'); line != "up\n" {
			t.Errorf("the family said %q, %v", line, err)
		}
		close(up)
		_, _ = io.Copy(io.Discard, lines)
	}()
	return pipe, up, gone
}

func TestNothingOutlivesItsTurn(t *testing.T) {
	bothWays(t, func(t *testing.T, r *Runner) {
		pipe, _, gone := watchFamily(t)
		succeed(t, r, shell(family, pipe), Turn{})
		<-gone
	})
}

func TestNothingOutlivesATurnCutShort(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, r *Runner) {
		pipe, _, gone := watchFamily(t)
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := r.Run(ctx, shell(family+"wait", pipe), Turn{Progress: func(string) { cancel() }}); err == nil {
			t.Error("the turn succeeded")
		}
		<-gone
	})
}

func TestChildHoldingStdoutDoesNotHoldTheAnswer(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, r *Runner) {
		if got := succeed(t, r, shell("sleep 600 & echo done"), Turn{}).Answer; got != "done" {
			t.Errorf("answer = %q", got)
		}
	})
}

func TestNothingOutlivesAKilledEngine(t *testing.T) {
	bothWays(t, func(t *testing.T, r *Runner) {
		pipe, up, gone := watchFamily(t)
		engine := exec.Command(self(t), r.Work, fmt.Sprint(r.unconfined), pipe, "play-engine")
		engine.Stdout = os.Stderr
		if err := engine.Start(); err != nil {
			t.Fatal(err)
		}
		<-up
		_ = engine.Process.Kill()
		_ = engine.Wait()
		<-gone
	})
}
