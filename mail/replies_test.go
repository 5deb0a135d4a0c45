package mail

import (
	"testing"

	"correo/mail/config"
	"correo/mail/mailtest"
)

func TestTheWordsBelowAYesReachTheAgent(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	r.Send(r.ask(letter{Body: "delete"}).Answer("OK, go ahead.\n\nBut only on staging."))
	holds(t, r.mailWith(mailtest.Ana, "allowed, and ran 1").Plain, "only if it still fits", "But only on staging.")
}

func TestASignatureIsKnownFromEarlierMail(t *testing.T) {
	const signature = "\nAna Ruiz\nAccounts, Example Ltd"
	r := quick(t)
	r.scoutRuns(careful)
	r.Send(r.ask(letter{Body: "Please delete them." + signature}).Answer("Yes" + signature))
	done := r.mailWith(mailtest.Ana, "allowed, and ran 1")
	holds(t, r.ask(done.Answer("/stop"+signature)).Plain, "Nothing was running", "!rest of your mail")

	for range 2 { // however often it is written
		asked := r.ask(letter{Body: "delete"})
		holds(t, r.ask(asked.Answer("yes\nonly on staging")).Plain, "refused, and ran 1")
	}
}

func TestWordsThatAreNotUsedAreNamed(t *testing.T) {
	r := quick(t)
	for _, body := range []string{"/stop\n\nUse staging.", "/status Use staging.", "/retry\n\nUse staging.", "/help\nUse staging."} {
		holds(t, r.ask(letter{Body: body}).Plain, "from `Use staging.` on, was not used")
	}
	r.scoutRuns(sh("echo Drafted."), func(a *config.Agent) { a.Reviewer = mailtest.Bo })
	r.Send(letter{})
	send := r.mailWith(mailtest.Bo, "Drafted.").Answer("Send\n\nBut make it shorter.")
	holds(t, r.ask(from(mailtest.Bo, send)).Plain, "The draft is sent", "`But make it shorter.` on, was not used")
}

func TestAStopThatHasLostItsThreadSaysWhatIsOpen(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient)
	r.Send(letter{Subject: "Branches", Body: "Delete the old ones, forever."})
	r.working(1)
	bos := r.Send(letter{From: mailtest.Bo, Subject: "Secret plans"})
	holds(t, r.ask(letter{Subject: "Lost", Body: "/stop"}).Plain, "Open in other threads", "`Branches`", "/stop all", "!Secret")
	holds(t, r.ask(letter{Subject: "Lost again", Body: "/stop all"}).Plain, "Stopped:", "old ones", "!Secret", "!next request")
	holds(t, r.ReplyTo(bos).Plain, "scout in")
}
