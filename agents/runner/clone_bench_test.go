package runner

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"correo/agents/sandbox"
	"correo/agents/workspace"
	"correo/agents/workspace/gittest"
)

// BenchmarkClone sets turns in a repository of 20,000 files beside plain git in the same one. Run it with -benchtime 5x.
func BenchmarkClone(b *testing.B) {
	files := map[string]string{}
	for i := range 20_000 {
		files[fmt.Sprintf("part%d/file%d.txt", i%400, i)] = strings.Repeat(fmt.Sprintln("a line of file", i), 50)
	}
	repo := gittest.New(b, b.TempDir(), files)
	repo.Git("gc", "--quiet")
	r := &Runner{Work: b.TempDir()}
	plain := shell("echo started >&2; date +%N > edited.txt; echo Done.")
	plain.Sandbox.Private = sandbox.Confinement().Sandboxed
	cloning := plain
	cloning.Dir, cloning.Workspace = repo.Dir, workspace.Settings{Clone: true}

	timed := func(work func()) time.Duration {
		began := time.Now()
		work()
		return time.Since(began)
	}
	turn := func(spec Spec, thread string) (started, ended time.Duration) {
		began := time.Now()
		if _, err := r.Run(b.Context(), spec, Turn{Thread: thread, Progress: func(string) { started = time.Since(began) }}); err != nil {
			b.Fatal(err)
		}
		return started, time.Since(began)
	}
	var clone, status, first, added time.Duration
	for i := 0; b.Loop(); i++ {
		clone += timed(func() { repo.Git("clone", "--quiet", ".", b.TempDir()) })
		thread := fmt.Sprint("thread-", i)
		started, _ := turn(cloning, thread)
		first += started
		turn(cloning, thread) // until a second has passed, git reads each new file again
		repo.Git("status")
		status += timed(func() { repo.Git("status") })
		_, with := turn(cloning, thread)
		_, without := turn(plain, thread)
		added += with - without
	}
	all, err := r.Workspaces().List()
	if err != nil {
		b.Fatal(err)
	}
	perRun := func(total time.Duration) float64 { return float64(total.Milliseconds()) / float64(b.N) }
	b.ReportMetric(perRun(clone), "ms/git-clone")
	b.ReportMetric(perRun(first), "ms/first-turn")
	b.ReportMetric(perRun(status), "ms/git-status")
	b.ReportMetric(perRun(added), "ms/follow-up")
	b.ReportMetric(float64(all[0].Bytes)/1e6, "MB/clone")
}
