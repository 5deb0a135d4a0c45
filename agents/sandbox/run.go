package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"correo/agents/base/fileutil"
)

// Grace is how long a program has between being asked to end and being ended.
const Grace = 2 * time.Second

// Run runs a program in the sandbox, and then ends whatever it left running.
// Once the program has started, feed gets its stdin in a goroutine of its own.
func (s *Sandbox) Run(ctx context.Context, argv []string, feed func(io.WriteCloser), stdout, stderr io.Writer) error {
	program, err := findProgram(argv[0], s.Dir)
	if err != nil {
		return err
	}
	done := s.awaitRenewal(ctx)
	defer done()
	argv, release, err := s.confine(append([]string{program}, argv[1:]...))
	if err != nil {
		return err
	}
	defer release()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, slices.Clone(s.Env), Grace
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if s.Proxy != nil {
		stop, err := s.serveProxy(cmd)
		if err != nil {
			return fmt.Errorf("start the turn's proxy: %w", err)
		}
		defer stop()
	}

	ended := make(chan error)
	go func() {
		// The sandbox dies with the thread that started it, so that thread must stay.
		// It is never unlocked, and so never reused, since it may have been restricted.
		runtime.LockOSThread()
		ended <- s.runProcess(cmd, feed)
	}()
	if err := <-ended; !errors.Is(err, exec.ErrWaitDelay) { // which means that a child of its own still held stdout
		return err
	}
	return nil
}

func (s *Sandbox) runProcess(cmd *exec.Cmd, feed func(io.WriteCloser)) error {
	if s.Private {
		if err := blockAbstractSockets(); err != nil {
			return err
		}
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	tree, err := startTree(cmd)
	if err != nil {
		return err
	}
	defer tree.end()
	go feed(stdin) // only now, so that no request is read by a process that is not yet marked
	return cmd.Wait()
}

// findProgram looks a bare name up on PATH, and a relative path in dir.
func findProgram(name, dir string) (string, error) {
	path := fileutil.ExpandHome(name)
	if path != filepath.Base(path) && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	found, err := exec.LookPath(path)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		if errors.Is(err, exec.ErrNotFound) {
			return "", fmt.Errorf("%s is not on the engine's PATH; install it, or give its full path", name)
		}
		return "", fmt.Errorf("cannot run %s: %w; check the path, and that the file is executable", name, failure.Err)
	}
	return found, err
}

// TextInput is the stdin of a program that reads one text.
func TextInput(text string) func(io.WriteCloser) {
	return func(stdin io.WriteCloser) {
		_, _ = io.WriteString(stdin, text) // a program need not read it all
		stdin.Close()
	}
}
