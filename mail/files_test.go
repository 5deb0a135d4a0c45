package mail

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"correo/mail/config"
	"correo/mail/mailtest"
)

// withFile is a letter with one attachment.
func withFile(l letter, name, text string) letter {
	l.Header = append(l.Header, "Content-Type: multipart/mixed; boundary=b")
	l.Body = "--b\n\n" + l.Body + "\n--b\nContent-Disposition: attachment; filename=" + name + "\n\n" + text + "\n--b--"
	return l
}

func attachedTo(r mailtest.Reply) (names []string) {
	for _, file := range r.Attachments {
		names = append(names, file.Name)
	}
	return names
}

func TestFilesKeepTheirPathsAcrossAQuestionAndAreSentOnce(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`case "$CORREO_DECISION:$(cat)" in
		allowed:*) eval "$CORREO_ACTION"; echo Copied.;;
		*Copy*) echo early > "$CORREO_OUTBOX/early.txt"; echo "cp $CORREO_ATTACHMENTS/rows.csv $CORREO_OUTBOX/copy.csv" > "$CORREO_ASK";;
		*) echo "attached:" $(ls "$CORREO_ATTACHMENTS") "kept:" $(ls "$CORREO_FILES");;
		esac`))
	asked := r.ask(withFile(letter{Body: "Copy it."}, "rows.csv", "one"))
	r.restart()
	r.Send(asked.Answer("yes"))
	answer := r.mailWith(mailtest.Ana, "Copied.")
	holds(t, fmt.Sprint(attachedTo(answer)), "[copy.csv early.txt]")

	later := r.ask(withFile(answer.Answer("And this one?"), "rows.csv", "two"))
	holds(t, later.Plain, "attached: rows.csv kept: copy.csv early.txt rows-2.csv rows.csv")
	holds(t, fmt.Sprint(attachedTo(later)), "[]")
	holds(t, strings.TrimSpace(r.ask(letter{Subject: "Another thread"}).Plain)+"$", "kept:$")

	r.quiet()
	folders := filepath.Join(r.options.Home.Work(), "scout", "conversations")
	mailtest.Must(t, r.engine.prune(r.ctx, time.Now()))
	kept := len(must(os.ReadDir(folders))(t))
	mailtest.Must(t, r.engine.prune(r.ctx, time.Now().AddDate(1, 0, 0)))
	if left := len(must(os.ReadDir(folders))(t)); kept != 2 || left != 0 {
		t.Errorf("%d folders while the conversations were kept, and %d after", kept, left)
	}
}

func TestAlwaysHoldsForOneCommandInOneConversation(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`wanted=$(tail -n 1 | tr -d '\r'); [ "$CORREO_DECISION" = allowed ] && echo "Ran $CORREO_ACTION." || echo "$wanted" > "$CORREO_ASK"`))
	r.Send(r.ask(letter{Body: "make test"}).Answer("Always."))
	answer := r.mailWith(mailtest.Ana, "Ran make test.")
	holds(t, r.ask(answer.Answer("make test")).Plain, "Ran make test.")
	holds(t, r.ask(letter{Subject: "Another thread", Body: "make test"}).Plain, "Reply yes or no")

	must(r.Deny(r.ctx, mailtest.Ana))(t)
	holds(t, r.ask(from(mailtest.Bo, answer.Answer("make test"))).Plain, "Reply yes or no")
}

func TestTheFilesOfADraftThatIsSentBackGoWithTheNext(t *testing.T) {
	s := newShop(t, func(a *config.Agent) {
		a.Reviewer = mailtest.Bo
		a.Command = sh(`if grep -q shorter; then echo Short.; else echo r > $CORREO_OUTBOX/report.txt; echo Long.; fi`)
	})
	s.Send(letter{Subject: "Report", Body: "Write it."})
	s.Send(s.mailWith(mailtest.Bo, "Long.").Answer("Make it shorter."))
	s.Send(s.mailWith(mailtest.Bo, "Short.").Answer("send"))
	if files := s.mailWith(mailtest.Ana, "Short.").Attachments; len(files) != 1 {
		t.Errorf("it has %d files", len(files))
	}
}

func TestAFailedTurnsFilesAreKeptButNotSentWithAnotherAnswer(t *testing.T) {
	s := newShop(t)
	failed := s.begin("echo half > $CORREO_OUTBOX/half.csv; exit 1")
	next := s.say(failed, "$ ls $CORREO_FILES")
	holds(t, next.Plain, "half.csv")
	if len(next.Attachments) > 0 {
		t.Errorf("it carries %s", next.Attachments[0].Name)
	}
}
