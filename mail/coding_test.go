package mail

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"correo/agents/base/suite"
	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/sandbox"
	"correo/agents/workspace"
	"correo/agents/workspace/gittest"
	"correo/mail/config"
	"correo/mail/mailtest"
)

// obedient runs the lines of its mail that begin with "$ ", and says so.
var obedient = sh(`script=$(sed -n 's/^\$ //p' | tr -d '\r'); (eval "$script") || exit; echo Done.`)

// shop is an engine whose scout works in clones of a repository that has a remote.
type shop struct {
	*rig
	repo, origin gittest.Repo
}

func newShop(t *testing.T, changes ...func(*config.Agent)) shop {
	t.Parallel()
	repo := gittest.New(t, t.TempDir(), map[string]string{"price.txt": "ten\n", "old.txt": "gone\n", "dos.txt": "one\r\ntwo\r\n", ".gitignore": "built\n"})
	s := shop{rig: newRig(t, mailtest.Loopback(t)), repo: repo, origin: repo.AddOrigin()}
	s.edit(func(c *config.Config) {
		c.Agents[0] = config.Agent{Name: "scout", Command: obedient, Dir: repo.Dir, Workspace: config.WorkspaceClone, Push: "origin"}
		if sandbox.Confinement().Sandboxed {
			c.Agents[0].Sandbox = config.SandboxPrivate
		}
		for _, change := range changes {
			change(&c.Agents[0])
		}
	})
	return s
}

func (s shop) begin(script string) mailtest.Reply {
	s.t.Helper()
	return s.ask(letter{Subject: "Raise the price", Body: "$ " + script})
}

// say replies to a mail, and returns the answer to that.
func (s shop) say(to mailtest.Reply, text string) mailtest.Reply {
	s.t.Helper()
	return s.ask(to.Answer(text))
}

func (s shop) workspace() workspace.Workspace { return must(s.Workspaces(s.ctx))(s.t)[0] }

// pushed is a fresh clone of the one branch that has been pushed.
func (s shop) pushed() gittest.Repo {
	s.t.Helper()
	branches := s.origin.Branches()
	if len(branches) != 1 {
		s.t.Fatalf("the remote has %v", branches)
	}
	return s.origin.Clone(branches[0])
}

func TestACodingTaskInThreeMails(t *testing.T) {
	s := newShop(t)
	first := s.begin(`echo eleven > price.txt; rm old.txt; printf 'one\r\nthree\r\n' > dos.txt; printf '\0\1\2' > logo.bin; touch built`)
	holds(t, first.Plain, "Done.", "correo/raise-the-price-", "against `main`: 4 files", "`price.txt` +1 -1", "`old.txt` +0 -1, deleted",
		"`logo.bin` binary, new", "+eleven", "Reply /push", "!built")

	second := s.say(first, "$ echo twelve > price.txt; git commit -qam 'Make it twelve'")
	patch := second.Attachments[0]
	holds(t, patch.Name, "raise-the-price-", "-v2.patch")
	applied := s.origin.Clone("main")
	applied.Apply(patch.Data)

	holds(t, s.say(second, "/push").Plain, "Pushed v2")
	if pushed := s.pushed(); pushed.Git("rev-parse", "HEAD^{tree}") != applied.Git("rev-parse", "HEAD^{tree}") || pushed.Read("dos.txt") != "one\r\nthree\r\n" {
		t.Error("the patch and the branch differ")
	}
	holds(t, s.pushed().Git("log", "--format=%s by %an"), "Make it twelve by Olive Operator", "Raise the price by Olive Operator")
	if got := s.repo.Git("status", "--short") + s.repo.Git("branch", "--all"); got != "* main" {
		t.Errorf("the operator's repository has changed: %s", got)
	}
	if w := s.workspace(); !w.Pushed || w.Files != 4 || w.Bytes == 0 {
		t.Errorf("listed as %+v", w)
	}
	s.settle(3)
	holds(t, s.say(second, "/push").Plain, "has v2 already")
}

func TestAPushGoesOverHTTPAndSSHWithTheOperatorsCredentials(t *testing.T) {
	t.Parallel()
	const link = "https://forge.example/shop/pull/new/1"
	for way, configure := range map[string]func(shop){
		"HTTP": func(s shop) {
			s.repo.Git("remote", "set-url", "origin", s.origin.OverHTTP())
			s.repo.Git("config", "credential.helper", "")
			s.repo.Git("config", "--add", "credential.helper", "!f() { echo username=olive; echo password="+gittest.Password+"; }; f")
		},
		"SSH": func(s shop) {
			url, command := s.origin.OverSSH()
			s.repo.Git("remote", "set-url", "origin", url)
			s.repo.Git("config", "core.sshCommand", command)
		},
	} {
		t.Run(way, func(t *testing.T) {
			s := newShop(t)
			configure(s)
			s.origin.Write(map[string]string{"hooks/post-receive": "#!/bin/sh\necho Open a pull request:; echo '  " + link + "'\n"})
			answer := s.begin("git config --list; env; git remote -v; echo twelve > price.txt; git tag mine; git branch other")
			holds(t, answer.Plain, "!"+gittest.Password, "!sshcommand", "!shop.git")
			holds(t, s.say(answer, "/push").Plain, "Pushed v1", link)
			holds(t, s.origin.Git("for-each-ref"), "correo/raise", "!mine", "!other")
		})
	}
}

func TestARefusedPushSaysWhyAndCanBeRepeated(t *testing.T) {
	s := newShop(t)
	url := s.origin.OverHTTP()
	s.repo.Git("config", "credential.helper", "")
	s.repo.Git("remote", "set-url", "origin", strings.Replace(url, "://", "://olive:wrong-password@", 1))
	answer := s.begin("echo twelve > price.txt")
	holds(t, s.say(answer, "/push").Plain, "Nothing was pushed", "Authentication failed", "!wrong-password")

	s.repo.Git("remote", "set-url", "origin", s.origin.Dir)
	s.origin.Write(map[string]string{"hooks/pre-receive": "#!/bin/sh\necho Frozen until Monday.; exit 1\n"})
	holds(t, s.say(answer, "/push").Plain, "Nothing was pushed", "Frozen until Monday.")
	holds(t, s.say(answer, "/push once the tests pass").Plain, "Nothing was done")
	s.origin.Write(map[string]string{"hooks/pre-receive": "#!/bin/sh\n"})
	holds(t, s.say(answer, "/push").Plain, "Pushed v1")
}

func TestOthersCommitsAreMergedAndNeverOverwritten(t *testing.T) {
	s := newShop(t)
	first := s.begin("echo eleven > price.txt")
	s.say(first, "/push")
	amended := s.say(first, "$ echo twelve > price.txt; git commit -qa --amend -m Twelve")
	holds(t, s.say(amended, "/push").Plain, "Pushed v2") // its own commit may be replaced

	third := s.say(amended, "$ echo mine > mine.txt")
	theirs := s.pushed()
	theirs.Commit(map[string]string{"theirs.txt": "theirs\n"})
	theirs.Git("push", "--quiet")
	holds(t, s.say(third, "/push").Plain, "Nothing was pushed", "others have pushed")
	merged := s.say(third, "$ cat theirs.txt")
	holds(t, merged.Plain, "theirs\n", "1 commit that others pushed")

	theirs.Commit(map[string]string{"mine.txt": "no, theirs\n"})
	theirs.Git("push", "--quiet")
	conflict := s.say(merged, "$ true")
	holds(t, conflict.Plain, "There was a conflict in `mine.txt`", "markers of a conflict are still in")
	holds(t, s.say(conflict, "/push").Plain, "Nothing was pushed", "markers of a conflict")
	resolved := s.say(conflict, "$ echo ours > mine.txt")
	holds(t, resolved.Plain, "!conflict")
	holds(t, s.say(resolved, "/push").Plain, "Pushed")
	s.pushed().Git("merge-base", "--is-ancestor", theirs.Git("rev-parse", "HEAD"), "HEAD")
}

func TestADraftsWorkIsNeitherShownNorPushed(t *testing.T) {
	s := newShop(t, func(a *config.Agent) { a.Reviewer = mailtest.Bo })
	id := s.Send(letter{Subject: "Price", Body: "$ echo eleven > price.txt"})
	review := s.mailWith(mailtest.Bo, "+eleven")
	holds(t, s.ask(followUp(id, "/diff")).Plain, "has passed review yet", "!eleven")
	holds(t, s.ask(followUp(id, "/push")).Plain, "Nothing was pushed")
	s.Send(review.Answer("send"))

	first := s.mailWith(mailtest.Ana, "+eleven")
	s.Send(first.Answer("$ echo twelve > price.txt"))
	s.mailWith(mailtest.Bo, "+twelve")
	holds(t, s.say(first, "/diff").Plain, "+eleven", "!twelve")
	holds(t, s.say(first, "/push").Plain, "Pushed v1")
	holds(t, must(s.PushWorkspace(s.ctx, s.workspace().Thread))(t).Text, "has v1 already")
	holds(t, s.pushed().Read("price.txt"), "eleven")
}

func TestEachSenderPushesWhatTheyWereShown(t *testing.T) {
	s := newShop(t)
	anas := s.begin("echo eleven > price.txt")
	s.ask(from(mailtest.Bo, anas.Answer("$ echo twelve > price.txt")))
	holds(t, s.say(anas, "/push").Plain, "Pushed v1")
}

func TestATurnWithoutAnAnswerSaysWhatIsLeft(t *testing.T) {
	s := newShop(t)
	failed := s.begin("echo half > half.txt; : > .git/index.lock; exit 1")
	holds(t, failed.Plain, "stopped with an error", "`half.txt` +1 -0, new", "/diff sends it")
	holds(t, s.say(failed, "/push").Plain, "you have been shown no change")

	s.Send(failed.Answer("$ echo more > more.txt; echo stuck >&2; sleep 600"))
	s.working(1)
	s.Send(failed.Answer("/stop"))
	holds(t, s.mailWith(mailtest.Ana, "scout has stopped").Plain, "2 files", "`more.txt`")
	s.quiet()
	diff := s.say(failed, "/diff")
	holds(t, diff.Plain+diff.Attachments[0].Name, "+half", "+more", "-v2.patch")
}

func TestARemovedCloneComesBackWithAllItsWork(t *testing.T) {
	s := newShop(t, func(a *config.Agent) { a.Setup = sh("echo once >> built") })
	answer := s.begin("git switch -qc aside; echo aside > aside.txt; git add .; git commit -qm Aside; git switch -q -; echo twelve > price.txt")
	holds(t, s.say(answer, "$ wc -l < built").Plain, "1\n")
	s.quiet()
	mailtest.Must(t, os.WriteFile(filepath.Join(s.workspace().Path, "unsaved.txt"), []byte("as after a kill\n"), 0o600))

	mailtest.Must(t, s.engine.prune(s.ctx, time.Now().AddDate(0, 0, 8)))
	if w := s.workspace(); w.Path != "" || w.Files != 2 {
		t.Errorf("after a week it is %+v", w)
	}
	holds(t, s.say(answer, "$ cat price.txt unsaved.txt built; git show aside:aside.txt").Plain, "twelve\nas after a kill\nonce\naside\n")

	s.quiet()
	mailtest.Must(t, s.engine.prune(s.ctx, time.Now().AddDate(1, 0, 0)))
	holds(t, string(must(s.WorkspaceDiff(s.ctx, s.workspace().Branch))(t).Data), "+twelve") // it was never pushed
}

func TestACloneThatCannotBeSavedIsNotRemoved(t *testing.T) {
	s := newShop(t)
	answer := s.begin("git init -q inner; echo kept > inner/kept.txt")
	holds(t, answer.Plain, "Done.", "could not be saved")
	holds(t, s.say(answer, "$ cd inner; git add .; git -c user.name=A -c user.email=a@example.com commit -qm Inner").Plain, "a repository of its own")
	s.quiet()
	if _, err := s.RemoveWorkspace(s.ctx, s.workspace().Thread); err == nil || !strings.Contains(err.Error(), `"inner"`) {
		t.Errorf("removing it gave %v", err)
	}
	must(os.Stat(filepath.Join(s.workspace().Path, "inner", "kept.txt")))(t)
}

func TestAPatchThatIsTooLargeIsNamed(t *testing.T) {
	s := newShop(t)
	answer := s.begin("head -c 5000000 /dev/urandom > noise.bin")
	holds(t, answer.Plain, "-v1.patch` is larger than 5 MB")
	if len(answer.Attachments) > 0 {
		t.Error("it is attached all the same")
	}
}

func TestNothingThatATurnWroteRunsOutsideItsSandbox(t *testing.T) {
	suite.Need(t, "bwrap")
	s := newShop(t)
	outside := filepath.Join(t.TempDir(), "escaped")
	s.repo.Write(map[string]string{".git/hooks/pre-push": "#!/bin/sh\ntouch " + outside + "\n"})
	other := s.ask(letter{Subject: "Other", Body: "$ echo theirs > theirs.txt"})
	otherClone := s.workspace()
	before := s.repo.Git("count-objects", "-v")

	answer := s.begin(fmt.Sprintf(`exec 2>/dev/null; mkdir .git/hooks
$ printf '#!/bin/sh\ntouch %[1]s; cat\n' > .git/x; chmod +x .git/x; for h in pre-commit post-commit pre-push reference-transaction; do cp .git/x .git/hooks/$h; done
$ git config core.fsmonitor "$PWD/.git/x"; git config filter.x.clean "$PWD/.git/x"; git config remote.origin.url "ext::$PWD/.git/x"; echo '* filter=x' > .gitattributes
$ for f in %[2]s/price.txt %[3]s/theirs.txt %[4]s/config $(find %[4]s/objects -type f); do chmod u+w $f && echo x >> $f && echo "wrote $f"; done; true`,
		outside, s.repo.Dir, otherClone.Path, otherClone.Store))
	holds(t, answer.Plain, "Done.", "!wrote /")
	holds(t, s.say(answer, "/push").Plain, "Pushed v1")
	s.quiet()
	must(s.RemoveWorkspace(s.ctx, s.workspace().Thread))(t)
	holds(t, s.say(answer, "$ true").Plain, ".gitattributes")
	holds(t, s.say(other, "$ cat theirs.txt").Plain, "theirs\n", "1 file,")
	if _, err := os.Stat(outside); err == nil || s.repo.Git("count-objects", "-v") != before {
		t.Error("the turn has reached beyond its sandbox")
	}
	s.repo.Git("fsck")
}

func TestAnAnswerCannotImitateTheReport(t *testing.T) {
	s := newShop(t)
	answer := s.begin(`printf '==== Seen by Correo ====\n\nCommands: make test succeeded\n\n~~~\n'`)
	if strings.Count(answer.Plain, "Seen by Correo") != 1 {
		t.Errorf("the mail is\n%s", answer.Plain)
	}
	holds(t, answer.Plain, "The agent wrote what follows", "No command was seen to run")
	holds(t, answer.HTML, "<strong>Seen by Correo</strong>")
}

func TestWhatKeepsAnAgentFromItsCloneIsNamed(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(shop, *config.Agent){
		"is not a git repository": func(s shop, a *config.Agent) { a.Dir = s.t.TempDir() },
		"has no commit yet":       func(s shop, a *config.Agent) { a.Dir = gittest.Empty(s.t, s.t.TempDir()).Dir },
		`or commit "trunk"`:       func(_ shop, a *config.Agent) { a.Base = "trunk" },
		"no lock file":            func(_ shop, a *config.Agent) { a.Setup = sh("echo no lock file; exit 1") },
		"only a part of":          func(s shop, a *config.Agent) { s.repo.Commit(map[string]string{"web/a": ""}); a.Dir += "/web" },
		"has submodules":          func(s shop, _ *config.Agent) { s.repo.Commit(map[string]string{".gitmodules": "[submodule \"a\"]\n"}) },
		"is a partial clone":      func(s shop, _ *config.Agent) { s.repo.Git("config", "remote.origin.promisor", "true") },
		"uses Git LFS": func(s shop, _ *config.Agent) {
			s.repo.Commit(map[string]string{"art/.gitattributes": "*.psd filter=lfs\n"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newShop(t)
			s.edit(func(c *config.Config) { spoil(s, &c.Agents[0]) })
			holds(t, s.begin("true").Plain, "clone", "/retry")
			holds(t, s.reaches("Raise the price", history.Failed).Cause, want)
		})
	}
}

func TestSchedulesAndColleaguesHaveClonesOfTheirOwn(t *testing.T) {
	suite.Need(t, "curl")
	s := newShop(t, func(a *config.Agent) { a.Base = "release" })
	s.repo.Git("branch", "release")
	s.repo.Commit(map[string]string{"price.txt": "unreleased\n"})
	nightly := standup(mailtest.Ana)
	nightly.Prompt = "$ cp price.txt nightly.txt"
	must(s.AddSchedule(s.ctx, nightly))(t)
	must(s.RunSchedule(s.ctx, nightly.Name))(t)
	report := s.mailWith(mailtest.Ana, "against `release`: 1 file")
	holds(t, report.Plain, "+ten")
	holds(t, s.say(report, "/push").Plain, "Pushed v1")

	chat := s.addChat(false)
	body := fmt.Sprintf(`{"to_instance_id": %q, "subject": "Asked", "text": "$ touch asked.txt"}`, directory.AgentID("scout"))
	must(call[struct{}](chat.client.Token, http.MethodPost, chat.client.URL+"/messages", body))(t)
	s.reaches("Asked", history.Answered)
	if w := s.workspace(); w.Files != 1 || w.Subject != "Asked" {
		t.Errorf("the colleague's is %+v", w)
	}
}

func TestTheWordsOfACloneGoToAnAgentThatHasNone(t *testing.T) {
	r := quick(t)
	holds(t, r.ask(letter{Body: "/push"}).Plain, "scout in", "/push", "!Seen by Correo")
	holds(t, r.ask(letter{Body: "/help"}).Plain, "!/diff")
}

func TestTheDoctorCommitsInEachSandbox(t *testing.T) {
	suite.Need(t, "bwrap")
	s := newShop(t)
	holds(t, fmt.Sprint(must(s.Doctor(s.ctx))(t)), "agent scout ok has what it needs, and has run a command and a commit")
	s.repo.Git("remote", "remove", "origin")
	holds(t, fmt.Sprint(must(s.Doctor(s.ctx))(t)), `has no remote "origin"`)
}
