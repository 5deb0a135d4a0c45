//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

func (s *Sandbox) throughProxy(argv []string) []string { return argv }

func (s *Sandbox) serveProxy(*exec.Cmd) (stop func(), err error) { return nil, errors.ErrUnsupported }
