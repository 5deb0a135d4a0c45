//go:build contract

package contract

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"correo/agents/runner/tool"
	"correo/agents/workspace/gittest"
	"correo/mail"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
	"correo/secrets"
)

// journey is a whole engine with one real tool, set up as the wizard does it for coding, in a home under /home.
type journey struct {
	*rig
	*mailtest.Server
	shop, origin gittest.Repo
	engine       *mail.Engine
}

func newJourney(t *testing.T, s subject, access tool.Access, changes ...func(*config.Agent)) *journey {
	home, err := os.MkdirTemp("/home", "olive")
	mailtest.Must(t, err)
	t.Setenv("HOME", home)
	j := &journey{rig: &rig{subject: s, t: t, model: newModel(t), home: home}, Server: mailtest.Loopback(t)}
	j.plant(s.files)
	j.plant(input{".gitconfig": "[user]\nname = Olive Operator\nemail = olive@example.com\n[commit]\ngpgSign = true\n"})
	j.shop = gittest.New(t, j.path("projects/shop"), input{"price.txt": "ten pounds\n", "test.sh": "grep -q twelve price.txt || exit 3\n"})
	j.origin = j.shop.AddOrigin()

	agent := config.Agent{
		Name: "scout", Preset: s.name, Access: string(access), Sandbox: config.SandboxPrivate, Steer: true, Parallel: 2,
		Dir: j.shop.Dir, Workspace: config.WorkspaceClone, Push: "origin", Network: config.NetworkAsk,
	}
	for name, value := range s.env {
		t.Setenv(name, strings.Replace(value, "URL", j.model.URL, 1))
		agent.Env = append(agent.Env, name)
	}
	for _, change := range changes {
		change(&agent)
	}
	j.start()
	_, err = j.engine.Operator.AddAgent(t.Context(), agent)
	j.must(err)
	_, err = j.engine.Operator.Allow(t.Context(), mailtest.Ana)
	j.must(err)
	_, err = j.engine.Operator.Connect(t.Context(), control.Connection{Password: mailtest.Password, Mailbox: config.Mailbox{
		Address: mailtest.Mailbox, IMAP: j.IMAP, SMTP: j.SMTP, CAFile: j.CAFile, Authserv: loopback.Authserv,
	}})
	j.must(err)
	return j
}

func (j *journey) start() {
	home, err := config.PlatformHome()
	j.must(err)
	j.engine, err = mail.Open(j.t.Context(), mail.Options{
		Home: home, Secrets: secrets.File, Listen: "127.0.0.1:0",
		LookupTXT: func(_ context.Context, name string) ([]string, error) { return j.LookupTXT(name) },
	})
	j.must(err)
	wait, err := j.engine.Start(j.t.Context())
	j.must(err)
	j.t.Cleanup(func() {
		wait()
		j.engine.Close()
	})
}

// write mails a letter, has the model play a script for it, and returns the next mail that Ana gets.
func (j *journey) write(letter mailtest.Letter, script ...step) mailtest.Reply {
	j.t.Helper()
	j.model.play(append(script, done)...)
	return j.next(func() { j.Send(letter) })
}

// next returns the first mail that comes after something is done.
func (j *journey) next(act func()) mailtest.Reply {
	j.t.Helper()
	known := j.Replies.All()
	act()
	reply := j.Replies.Await(j.t, "the next mail", func(r mailtest.Reply) bool {
		return !slices.ContainsFunc(known, func(old mailtest.Reply) bool { return old.Raw == r.Raw })
	})
	j.t.Log(reply.Plain)
	return reply
}

func (j *journey) holds(reply mailtest.Reply, parts ...string) {
	j.t.Helper()
	for _, part := range parts {
		if !strings.Contains(reply.Plain, part) {
			requests, _ := j.engine.Operator.Requests(j.t.Context(), 1)
			j.t.Fatalf("want %q in:\n%s\n%+v", part, reply.Plain, requests)
		}
	}
}

func (j *journey) attached(reply mailtest.Reply, suffix string) []byte {
	j.t.Helper()
	for _, file := range reply.Attachments {
		if strings.HasSuffix(file.Name, suffix) {
			return file.Data
		}
	}
	j.t.Fatalf("no %s is attached to:\n%s", suffix, reply.Plain)
	return nil
}

func (j *journey) clone() string {
	all, err := j.engine.Operator.Workspaces(j.t.Context())
	j.must(err)
	return all[0].Path
}

func eachTool(t *testing.T, tools []subject, test func(*testing.T, subject)) {
	for _, s := range tools {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func TestJourneyFixCorrectAndPush(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Full)
		first := j.write(mailtest.Letter{Subject: "Raise the price", Body: "Fix this, and run the tests."},
			s.shell("sh test.sh"), s.shell("echo twelve pounds > price.txt"), s.shell("sh test.sh && git commit -qam Twelve"))
		j.holds(first, done.text, "`price.txt` +1 -1", "`sh test.sh` failed with status 3", "git commit -qam Twelve` succeeded", "+twelve pounds")

		second := j.write(first.Answer("Say why, in a file of its own."), s.write(filepath.Join(j.clone(), "why.txt"), "Costs rose."))
		j.check("its own calls do not bother the sender", strings.Contains(first.Plain+second.Plain, "were refused"), false)
		j.holds(second, "2 files", "`why.txt` +1 -0, new")
		applied := j.origin.Clone("main")
		applied.Apply(j.attached(second, "-v2.patch"))

		j.holds(j.write(second.Answer("/push")), "Pushed v2")
		pushed := j.origin.Clone(j.origin.Branches()[0])
		j.check("the branch is what the patch makes", pushed.Git("rev-parse", "HEAD^{tree}") == applied.Git("rev-parse", "HEAD^{tree}"), true)
		j.check("the commits are the operator's", pushed.Git("log", "-2", "--format=%ae") == "olive@example.com\nolive@example.com", true)
		j.check("the operator's repository is as it was", j.shop.Git("status", "--short")+j.shop.Read("price.txt") == "ten pounds\n", true)
		j.check("it takes three mails each way", len(j.Replies.All()) == 3, true)
	})
}

func TestJourneyOfTwoThreadsAtOnce(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Full)
		// Each turn waits, in the cache that they share, until the other has made its change.
		const meet = `touch %[1]s.txt ~/.cache/%[1]s; until [ -e ~/.cache/%[2]s ]; do sleep 0.1; done; git add -A; git commit -qm %[1]s`
		j.model.playFor("apples-task", s.shell(fmt.Sprintf(meet, "apples", "pears")), done)
		j.model.playFor("pears-task", s.shell(fmt.Sprintf(meet, "pears", "apples")), done)
		j.model.play(done)
		apples := j.Send(mailtest.Letter{Subject: "Apples", Body: "Do the apples-task."})
		pears := j.Send(mailtest.Letter{Subject: "Pears", Body: "Do the pears-task."})
		j.holds(j.ReplyTo(apples), "1 file,", "`apples.txt`")
		j.holds(j.ReplyTo(pears), "1 file,", "`pears.txt`")
	})
}

const withRows = `--b
Content-Type: text/plain

Keep these rows, and send me the count.
--b
Content-Type: text/csv
Content-Disposition: attachment; filename=rows.csv
Content-Transfer-Encoding: base64

b25lCnR3bwo=
--b--`

func TestJourneyAtAsk(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Ask)
		again, shell := s.again, s.asked
		hello := j.write(mailtest.Letter{Subject: "Rows", Body: "Hello."})
		clone := j.clone()
		files := filepath.Join(filepath.Dir(clone), "mail")
		j.holds(j.write(hello.Answer("What is the price?"), s.read(filepath.Join(clone, "price.txt"))), done.text)
		j.check("it can read its clone", j.hears("ten pounds"), true)

		keep := shell("cp " + files + "/attachments/rows.csv kept.csv && wc -l kept.csv > " + files + "/outbox/count.txt")
		test := shell("touch tested; sh test.sh")
		one, two := s.write(filepath.Join(clone, "one.txt"), "First."), s.write(filepath.Join(clone, "two.txt"), "Second.")
		task := hello.Answer(withRows)
		task.Header = append(task.Header, "Content-Type: multipart/mixed; boundary=b")
		asked := j.write(task, keep)
		j.holds(asked, "cp ", "Its reason, in its own words", "It is needed.")

		asked = j.write(asked.Answer("yes"), again(keep, one)...)
		j.holds(asked, "wants to make this change", "+First.", "any change to the files in its folder")
		asked = j.write(asked.Answer("Always"), again(one, two, test)...)
		j.holds(asked, "sh test.sh", `"Always" allows exactly this`)
		forbidden := shell("rm price.txt")
		asked = j.write(asked.Answer("always"), again(test, test, forbidden)...)
		j.holds(asked, "rm price.txt")

		answer := j.write(asked.Answer("No, leave that."))
		j.holds(answer, done.text, "1 call was refused", "4 files", "`kept.csv` +2", "`two.txt`", "sh test.sh` failed")
		j.check("the file that was written before a question is sent", string(j.attached(answer, "count.txt")) == "2 kept.csv\n", true)
		j.holds(j.write(answer.Answer("/push")), "Pushed v1")
	})
}

func TestJourneyBelowFullSaysWhatWasRefused(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Read)
		hello := j.write(mailtest.Letter{Subject: "Price", Body: "Hello."})
		answer := j.write(hello.Answer("Change it, and test."), s.read(filepath.Join(j.clone(), "price.txt")), s.shell("touch one"), s.shell("touch two"))
		j.check("it can read its clone", j.hears("ten pounds"), true)
		j.holds(answer, "2 calls were refused", "no file is changed")
	})
}
