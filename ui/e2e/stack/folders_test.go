//go:build stack

package stack

import (
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"correo/mail/gate"
)

func TestOneMailInTwoAgentsFoldersIsAnsweredByEachAndIsNoDrop(t *testing.T) {
	r, ana := withAna(t)
	r.folder("scout", imap.RightsIdentifierAnyone, "p")
	r.folder("clerk", imap.RightsIdentifierAnyone, "p")
	id := ana.send(letter{To: r.tagged("scout") + ", " + r.tagged("clerk"), Body: "Hello, both."})
	r.await("scout", id)
	r.await("clerk", id)
	ana.await("INBOX", "scout has read:")
	ana.await("INBOX", "clerk has read:")
	r.ask(ana, "And once more.")
	r.wantNoDrops()
}

func TestSentIsMadeUnderTheInboxWhereFoldersLiveThere(t *testing.T) {
	r, ana := withAna(t, "--imap", "imaps://"+cyrusClassic)
	r.ask(ana, "Hello.")
	r.server = cyrusClassic
	r.await("INBOX.Sent", "scout has read:")
}

func TestAColleaguesFoldersAreNeitherReadNorWritten(t *testing.T) {
	for _, server := range []string{cyrus, cyrusClassic} {
		t.Run(server, func(t *testing.T) {
			r, ana := withAna(t, "--imap", "imaps://"+server)
			colleague := newAccount(t, "host.test")
			colleague.folder("Sent", imap.RightsIdentifier(r.address), "lrswipk")
			colleague.folder("scout", imap.RightsIdentifier(r.address), "lrswipk")
			r.ask(ana, "Hello.")
			r.await("Sent", "scout has read:")
			if copies := colleague.mail("Sent"); len(copies) > 0 {
				t.Errorf("the colleague has %s", copies)
			}
			if status := r.correo("status", "--json"); strings.Contains(status, strings.Split(colleague.address, "@")[0]) {
				t.Errorf("it reads the colleague's folder: %s", status)
			}
		})
	}
}

func TestACopyThatCannotBeFiledIsSaid(t *testing.T) {
	r, ana := withAna(t)
	r.folder("Sent", imap.RightsIdentifier(r.address), "lra")
	r.ask(ana, "Hello.")
	eventually(t, "the doctor to say it", func() bool { return strings.Contains(r.doctor(), "cannot be copied to Sent") })
}

func TestCourierWithExim(t *testing.T) {
	t.Parallel()
	r := newRig(t, account{t, "courier@host.test", courier}, "--imap", "imaps://"+courier, "--smtp", "smtps://"+exim)
	ana, stranger := newAccount(t, "rsa.test"), newAccount(t, "ed.test")
	r.correo("allow", ana.address)
	stranger.send(letter{To: r.tagged("scout"), Body: "Buy now."})
	eventually(t, "the drop", func() bool { return r.drops()[gate.NotListed] > 0 })
	holds(t, r.ask(ana, "One."), "exim.host.test")
	r.await("INBOX.Sent", "One.")

	r.ask(ana, "Two.")
	r.await("INBOX.Sent", "Two.")
	if drops := r.drops(); len(drops) != 1 || drops[gate.NotListed] != 1 {
		t.Errorf("the drops are %v", drops)
	}
	holds(t, r.doctor(), "has not announced new mail")

	r.stop()
	r.start()
	r.ask(ana, "Three.")
	if answers := len(ana.mail("INBOX")); answers != 3 {
		t.Errorf("Ana has %d answers", answers)
	}
	r.with(func(client *imapclient.Client) error {
		status, err := client.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
		if err == nil && *status.NumUnseen != 4 {
			t.Errorf("%d of 4 mails are unread", *status.NumUnseen)
		}
		return err
	})
}
