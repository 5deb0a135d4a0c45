package convert

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

// What one file may cost.
const (
	maxTime   = 30 * time.Second
	maxMemory = 768 << 20 // a photo of 50 megapixels fits
	maxStack  = 64 << 20
	maxText   = 4 << 20
)

const childFlag = "--convert-an-attachment"

type task string

const (
	documentTask task = "document"
	imageTask    task = "image"
)

// failures are told by their place here, added to firstFailure, as the copy's exit status.
var failures = []error{ErrNoDocument, errTooLarge, errNoText}

const firstFailure = 10

// It is done before main, so that any program that runs turns can be that copy.
func init() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	go enforceCaps()
	result, err := perform(task(os.Args[2]), os.Stdin)
	if err == nil {
		_, err = os.Stdout.Write(result)
	}
	exitWith(err)
}

func exitWith(err error) {
	if err == nil {
		os.Exit(0)
	}
	os.Exit(firstFailure + slices.Index(failures, err))
}

func perform(what task, in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	if what == imageTask {
		return scaleDown(data)
	}
	return readDocument(data)
}

// enforceCaps is the copy's own duty, so that it ends even if the engine has. It works alike on every system, as no resource limit does.
func enforceCaps() {
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(maxMemory / 2) // so that garbage is not held against a file
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for deadline := time.Now().Add(maxTime); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			break
		}
	}
	exitWith(errTooLarge)
}

func inChild(ctx context.Context, what task, data []byte) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, errNotStarted
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime+time.Second)
	defer cancel()
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, self, childFlag, string(what))
	cmd.Env, cmd.Stdin, cmd.Stdout = []string{}, bytes.NewReader(data), &out
	err = cmd.Run()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return out.Bytes(), nil
	case !ran:
		return nil, errNotStarted
	case !exit.Exited(): // it was killed
		return nil, errTooLarge
	}
	if i := exit.ExitCode() - firstFailure; i >= 0 && i < len(failures) {
		return nil, failures[i]
	}
	return nil, errDamaged
}

var errNotStarted = errors.New("could not be read, through a fault of Correo's")
