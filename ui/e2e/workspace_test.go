package e2e

import (
	"testing"

	"correo/agents/workspace"
	"correo/agents/workspace/gittest"
	"correo/mail/mailtest"
)

func TestWorkspaceCommands(t *testing.T) {
	repo := gittest.New(t, t.TempDir(), map[string]string{"price.txt": "ten\r\n"})
	origin := repo.AddOrigin()
	d := newDesk(t, "--dir", repo.Dir, "--workspace", "clone", "--base", "main", "--setup", "touch set-up", "--push", "origin",
		"--", "sh", "-c", `printf 'twelve\r\n' > price.txt; echo Done.`)
	d.ReplyTo(d.Send(mailtest.Letter{Subject: "Price"}))
	listed := func() workspace.Workspace {
		return decode[struct{ Workspaces []workspace.Workspace }](d.operator, "workspace", "ls").Workspaces[0]
	}
	thread := listed().Thread

	applied := origin.Clone("main")
	applied.Apply([]byte(d.run("workspace", "diff", thread)))
	holds(t, applied.Read("price.txt")+applied.Git("ls-files"), "twelve\r\n", "set-up")
	holds(t, d.run("workspace", "push", thread), "Pushed v1 to correo/price-")
	d.run("workspace", "rm", thread)
	if w := listed(); w.Path != "" || !w.Pushed || w.Files != 2 {
		t.Errorf("it is listed as %+v", w)
	}
	holds(t, d.run("workspace"), "removed")
	holds(t, d.run("agent", "edit", "scout", "--base", "trunk"), `no branch, tag or commit "trunk"`)
	d.run("agent", "edit", "scout", "--workspace", "dir")
}

func TestQuestionAlwaysAllowsTheCallFromThenOn(t *testing.T) {
	d := newDesk(t, asksFirst...)
	d.run("question", "always", d.question())
	answer := d.awaitAnswer(mailtest.Ana, "allowed")
	holds(t, d.ReplyTo(d.Send(answer.Answer("Once more."))).Plain, "allowed", "Once more.")
}
