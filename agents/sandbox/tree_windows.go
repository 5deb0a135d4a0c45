package sandbox

import (
	"fmt"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a program and all that it starts, held in a job object. Windows ends
// them when its handle closes, even when the engine is killed.
type tree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create the turn's job object: %w", err)
	}
	t := &tree{job}
	if err := t.start(cmd); err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

func (t *tree) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return fmt.Errorf("set up the turn's job object: %w", err)
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("CORREO_TURN=", t.job))
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Cancel = func() error { return windows.TerminateJobObject(t.job, 1) }

	live.Lock()
	defer live.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		defer windows.CloseHandle(process)
		err = windows.AssignProcessToJobObject(t.job, process)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("put the turn in its job object: %w", err)
	}
	live.trees[t] = true
	return nil
}

func (t *tree) end() {
	t.forget()
	_ = windows.CloseHandle(t.job)
}

var isProcessInJob = windows.NewLazySystemDLL("kernel32.dll").NewProc("IsProcessInJob")

func (t *tree) contains(pid int) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return true // the caller has exited, so an unknown process may hold its socket
	}
	defer windows.CloseHandle(process)
	var inside int32
	ok, _, _ := isProcessInJob.Call(uintptr(process), uintptr(t.job), uintptr(unsafe.Pointer(&inside)))
	return ok != 0 && inside != 0
}

func isMarked(int) bool { return false }
