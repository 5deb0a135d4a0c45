//go:build contract

package contract

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
)

var saveMail = flag.String("tutorial.save", "", "save the HTML of the first mail with a patch in this file, for the README's picture")

// TestTutorials does what both tutorials say, with the built binary and Claude Code, and expects what they show.
func TestTutorials(t *testing.T) {
	n := newNewcomer(t)
	n.model.play(step{text: "I am ready."}, step{text: `How about "Steep Street"?`})
	n.follow("first-mail.md")

	n.model.play(
		claude.shell("sed -i s/10/12/ prices.txt"), claude.shell("sh test.sh"), claude.shell("git commit -qam 'Raise the price of green tea'"),
		step{text: "Green tea now costs 12 pounds, and the test passes."},
		claude.shell("sed -i 's/$/ for 100 g/' prices.txt"), claude.shell("sh test.sh"), claude.shell("git commit -qam 'Give the weight'"),
		step{text: "The price now says for 100 g."},
	)
	n.follow("first-branch.md")
}

// newcomer has an empty home, a mailbox, and Claude Code signed in to the mock model.
type newcomer struct {
	*rig
	*mailtest.Server
	env  []string
	last mailtest.Reply // the latest mail that they have got
	sent string         // the Message-ID of their own latest
}

func newNewcomer(t *testing.T) *newcomer {
	home, err := os.MkdirTemp("/home", "you")
	mailtest.Must(t, err)
	n := &newcomer{rig: &rig{t: t, model: newModel(t), home: home}, Server: mailtest.Loopback(t)}
	settings, err := json.Marshal(map[string]input{"env": claude.env})
	n.must(err)
	n.plant(input{
		".claude/settings.json": string(settings),
		".gitconfig":            "[user]\nname = Olive Operator\nemail = olive@example.com\n",
	})
	n.env = []string{"HOME=" + home, "PATH=" + suiteFolder() + ":" + os.Getenv("PATH"), "CORREO_LISTEN=127.0.0.1:0"}
	return n
}

// suiteFolder holds this test's binary. .ci/contract puts Correo's and the manual beside it.
func suiteFolder() string { return filepath.Dir(os.Args[0]) }

// standIns are the test's own addresses, for those that a reader replaces with theirs.
var standIns = strings.NewReplacer("you@example.org", mailtest.Ana, "@example.com", "@plane.test")

// follow plays each block of a page: commands alone, commands with their output, or a mail.
func (n *newcomer) follow(page string) {
	source, err := os.ReadFile(filepath.Join(suiteFolder(), "docs", page))
	n.must(err)
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		block, ok := node.(*ast.FencedCodeBlock)
		if !ok {
			continue
		}
		kind := string(block.Language(source))
		body := standIns.Replace(strings.TrimSpace(string(block.Lines().Value(source))))
		switch {
		case body == "correo serve":
			n.serve()
		case kind == "sh":
			n.typeIn(body)
		case kind == "console":
			n.replay(body)
		case strings.HasPrefix(body, "From: "+mailtest.Ana):
			n.send(body)
		default:
			n.receive(body)
		}
	}
}

func (n *newcomer) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = n.home
	cmd.Env = n.env
	return cmd
}

func (n *newcomer) serve() {
	engine := n.command("exec correo serve")
	n.must(engine.Start())
	n.t.Cleanup(func() {
		n.must(engine.Process.Signal(syscall.SIGTERM))
		n.must(engine.Wait())
	})
}

// replay runs each command of a transcript.
func (n *newcomer) replay(transcript string) {
	transcript = strings.ReplaceAll(transcript, "\\\n", "")
	for _, exchange := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(exchange, "\n")
		n.expect(command, n.typeIn(command), shown)
	}
}

// typeIn runs a script on a terminal, and gives the mailbox's password if that is asked for.
func (n *newcomer) typeIn(script string) string {
	if strings.HasPrefix(script, "correo connect") { // no DNS leads to this provider
		script += fmt.Sprintf(" --imap %s --smtp %s --ca-file %s --authserv %s", n.IMAP, n.SMTP, n.CAFile, loopback.Authserv)
	}
	cmd := n.command(script)
	cmd.Env = append(cmd.Env, "TERM=dumb", "NO_COLOR=1", "PAGER=cat")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	n.must(err)
	defer terminal.Close()
	var screen strings.Builder
	output := bufio.NewReader(io.TeeReader(terminal, &screen))
	for {
		prompt, err := output.ReadString(':')
		if err != nil { // as a terminal reports that its program has ended
			break
		}
		if strings.HasSuffix(prompt, "Password:") {
			fmt.Fprintln(terminal, mailtest.Password)
		}
	}
	if err := cmd.Wait(); err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, &screen)
	}
	return strings.ReplaceAll(screen.String(), mailtest.Password, "") // no person types so soon that it is echoed
}

func (n *newcomer) send(mail string) {
	header, body, _ := strings.Cut(mail, "\n\n")
	var letter mailtest.Letter
	for line := range strings.Lines(header) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "To":
			letter.To = value
		case "Subject":
			letter.Subject = value
		}
	}
	letter.Body = body
	if strings.HasPrefix(letter.Subject, "Re: ") {
		letter = n.last.Answer(body)
	}
	n.sent = n.Send(letter)
}

func (n *newcomer) receive(shown string) {
	n.last = n.ReplyTo(n.sent)
	from, err := n.last.Header.Addresses("From")
	n.must(err)
	got := fmt.Sprintf("From: %s\nTo: %s\nSubject: %s\n", from[0], n.last.Recipient, n.last.Subject)
	for _, file := range n.last.Attachments {
		if !strings.HasSuffix(file.Name, ".patch") { // the test's reader adds a copy of any mail that has a diff
			continue
		}
		got += "Attached: " + file.Name + "\n"
		if *saveMail != "" && strings.HasSuffix(file.Name, "-v1.patch") {
			n.must(os.WriteFile(*saveMail, []byte(n.last.HTML), 0o644))
		}
	}
	n.expect("the mail", got+"\n"+n.last.Plain, shown)
}

// generated are the ids of commits and threads, and the times, which differ on each run.
var generated = regexp.MustCompile(`\b[0-9a-f]{6,}\b|\d\d:\d\d:\d\d`)

// expect compares word for word. In the page, an ellipsis stands for whatever is left out.
func (n *newcomer) expect(what, got, shown string) {
	pattern := regexp.MustCompile(` ?… ?`).ReplaceAllString(regexp.QuoteMeta(words(shown)), ".*")
	if !regexp.MustCompile("^" + pattern + "$").MatchString(words(got)) {
		n.t.Errorf("%s gave:\n%s\nbut the page shows:\n%s", what, got, shown)
	}
}

func words(output string) string {
	return strings.Join(strings.Fields(generated.ReplaceAllString(output, "ID")), " ")
}
