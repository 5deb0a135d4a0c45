package mail

import (
	"os"
	"path/filepath"
	"testing"

	"correo/mail/config"
	"correo/mail/mailtest"
)

// removeClone leaves only what was saved, for the next turn to bring back.
func (s shop) removeClone() {
	s.t.Helper()
	s.quiet()
	must(s.RemoveWorkspace(s.ctx, s.workspace().Thread))(s.t)
}

func TestADiscardedDraftIsNotInTheHistoryThatIsPushed(t *testing.T) {
	s := newShop(t, func(a *config.Agent) { a.Reviewer = mailtest.Bo })
	id := s.Send(letter{Subject: "Price", Body: "$ echo eleven > price.txt"})
	s.Send(s.mailWith(mailtest.Bo, "+eleven").Answer("send"))
	s.say(s.mailWith(mailtest.Ana, "+eleven"), "/push")
	first := s.pushed().Git("rev-parse", "HEAD")

	s.Send(followUp(id, "$ echo hunter2 > secret.txt"))
	s.Send(s.mailWith(mailtest.Bo, "+hunter2").Answer("discard"))
	s.quiet()
	s.Send(followUp(id, "$ git rm -q secret.txt; git commit -qm 'Remove hunter2'; echo twelve > price.txt"))
	s.Send(s.mailWith(mailtest.Bo, "+twelve").Answer("send"))
	holds(t, s.say(s.mailWith(mailtest.Ana, "+twelve"), "/push").Plain, "Pushed v3")
	holds(t, s.pushed().Git("log", "-p", "origin/main.."), "+twelve", first, "!hunter2")
}

func TestATurnThatEndsAwayFromItsBranchLosesNothing(t *testing.T) {
	t.Parallel()
	for aside, script := range map[string]string{
		"`main`":  "git checkout -q main; echo other > other.txt",
		"`aside-": "echo a > price.txt; git commit -qam A; echo b > price.txt; git commit -qam B; git rebase --onto main HEAD~ >&2; echo other > other.txt",
	} {
		t.Run(aside, func(t *testing.T) {
			s := newShop(t)
			away := s.say(s.begin("echo precious > kept.txt"), "$ "+script)
			holds(t, away.Plain, "is kept as "+aside, "+precious", "!other.txt", "!<<<<<<<")
			s.removeClone()
			holds(t, s.say(away, "$ git branch --show-current; git log --all -p").Plain, "correo/raise", "+other", "!is kept as")
		})
	}
}

func TestTheBranchFollowsOneThatTheAgentMakesFromIt(t *testing.T) {
	s := newShop(t)
	answer := s.begin("git switch -qc fix; echo eleven > price.txt")
	holds(t, answer.Plain, "+eleven", "!is kept as")
	holds(t, s.say(answer, "$ git checkout -q main").Plain, "+eleven")
}

func TestAConflictThatTheAgentLeavesIsNotPushed(t *testing.T) {
	s := newShop(t)
	answer := s.begin("echo a > é.txt; git add .; git commit -qm A; echo b > é.txt; git stash -q; echo c > é.txt; git commit -qam C; git stash pop >&2; true")
	holds(t, answer.Plain, "markers of a conflict are still in `é.txt`")
	holds(t, s.say(answer, "/push").Plain, "Nothing was pushed")
}

func TestEveryStashOutlastsTheClone(t *testing.T) {
	s := newShop(t)
	answer := s.begin("echo older > price.txt; git stash -q; echo newer > price.txt; git stash -q")
	s.removeClone()
	holds(t, s.say(answer, "$ for b in $(git branch --list 'stash-*'); do git show $b:price.txt; done").Plain, "older", "newer")
}

func TestAPushDoesNotBringBackWhatOthersRemoved(t *testing.T) {
	s := newShop(t)
	first := s.begin("echo eleven > price.txt; git commit -qam Good; echo hunter2 > secret.txt")
	s.say(first, "/push")
	second := s.say(first, "$ echo mine > mine.txt")
	theirs := s.pushed()
	theirs.Git("reset", "--quiet", "--hard", "HEAD~")
	theirs.Git("push", "--quiet", "--force")
	holds(t, s.say(second, "/push").Plain, "Nothing was pushed", "others have rewritten")

	third := s.ask(from(mailtest.Bo, second.Answer("$ true")))
	holds(t, third.Plain, "Others had rewritten the branch", "+mine", "!secret.txt")
	holds(t, s.say(second, "/push").Plain, "v2 is older")
	holds(t, s.ask(from(mailtest.Bo, third.Answer("/push"))).Plain, "Pushed")
	holds(t, s.pushed().Git("log", "-p"), "+mine", "+eleven", "!hunter2")
}

func TestAnOlderVersionDoesNotReplaceANewerOne(t *testing.T) {
	s := newShop(t)
	anas := s.begin("echo eleven > price.txt")
	bos := s.ask(from(mailtest.Bo, anas.Answer("$ echo twelve > price.txt; git commit -qa --amend -m Twelve")))
	holds(t, s.ask(from(mailtest.Bo, bos.Answer("/push"))).Plain, "Pushed v2")
	holds(t, s.say(anas, "/push").Plain, "Nothing was pushed", "v1 is older")
}

func TestTheBaseMovesWhenOthersBringTheBranchUpToDate(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"merge", "rebase"} {
		t.Run(way, func(t *testing.T) {
			s := newShop(t)
			first := s.begin("echo eleven > price.txt")
			s.say(first, "/push")
			s.repo.Commit(map[string]string{"upstream.txt": "from main\n"})
			s.repo.Git("push", "--quiet", "origin", "main")
			theirs := s.pushed()
			theirs.Git(way, "--quiet", "origin/main")
			theirs.Git("push", "--quiet", "--force")

			second := s.say(first, "$ cat upstream.txt; echo twelve > price.txt")
			holds(t, second.Plain, "from main", "1 file,", "!upstream.txt")
			s.origin.Clone("main").Apply(second.Attachments[0].Data)
			holds(t, s.say(second, "/push").Plain, "Pushed")
		})
	}
}

func TestRepositoriesAsPeopleKeepThem(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(s shop, fresh string) (dir string){
		"shallow": func(s shop, fresh string) string {
			s.repo.Git("clone", "--quiet", "--depth=1", "file://"+s.origin.Dir, fresh)
			return fresh
		},
		"a worktree": func(s shop, fresh string) string {
			s.repo.Git("worktree", "add", "--quiet", "--detach", fresh)
			return fresh
		},
		"pushed to a fork": func(s shop, fresh string) string {
			s.repo.Git("clone", "--quiet", "--bare", ".", fresh)
			s.repo.Git("remote", "set-url", "origin", fresh)
			s.repo.Git("remote", "set-url", "--push", "origin", s.origin.Dir)
			return s.repo.Dir
		},
		"with a branch called correo": func(s shop, _ string) string {
			s.repo.Git("branch", "correo")
			return s.repo.Dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			dir := arrange(s, filepath.Join(t.TempDir(), "fresh"))
			s.edit(func(c *config.Config) { c.Agents[0].Dir = dir })
			first := s.begin("echo eleven > price.txt")
			holds(t, s.say(first, "/push").Plain, "Pushed v1")
			holds(t, s.say(s.say(first, "$ echo twelve > price.txt"), "/push").Plain, "Pushed v2")
		})
	}
}

func TestAConversationFollowsItsRepositoryToAnotherFolder(t *testing.T) {
	s := newShop(t)
	first := s.begin("echo eleven > price.txt")
	moved := filepath.Join(t.TempDir(), "moved")
	mailtest.Must(t, os.Rename(s.repo.Dir, moved))
	holds(t, s.say(first, "/push").Plain, "Nothing was pushed", "is no longer at")
	s.edit(func(c *config.Config) { c.Agents[0].Dir = moved })
	holds(t, s.say(s.say(first, "$ true"), "/push").Plain, "Pushed v1")
}

func TestWhatTheOperatorIgnoresIsNotCommitted(t *testing.T) {
	s := newShop(t, func(a *config.Agent) { a.Setup = sh("echo token > .env.local; echo x > notes.swp") })
	s.repo.Write(map[string]string{".git/info/exclude": ".env.local", ".git/everywhere": "*.swp\n"})
	s.repo.Git("config", "core.excludesFile", filepath.Join(s.repo.Dir, ".git/everywhere"))
	holds(t, s.begin("true").Plain, "no file is changed")
}

func TestAPatchCarriesUnusualNamesLinksAndModes(t *testing.T) {
	s := newShop(t)
	answer := s.ask(letter{Subject: "Цена", Body: `$ echo t > "$(printf 'x\ty é')"; ln -s price.txt link; chmod -x dos.txt; git mv old.txt new.txt`})
	holds(t, answer.Plain, "`dos.txt` +0 -0, mode changed")
	applied := s.origin.Clone("main")
	applied.Apply(answer.Attachments[0].Data)
	s.say(answer, "/push")
	if s.pushed().Git("rev-parse", "HEAD^{tree}") != applied.Git("rev-parse", "HEAD^{tree}") {
		t.Error("the patch and the branch differ")
	}
	holds(t, s.say(answer, "/new").Plain, "a new branch")
}
