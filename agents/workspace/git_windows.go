package workspace

import "os/exec"

func leaveTerminal(*exec.Cmd) {}
