package mail

import (
	"fmt"
	"strings"
	"testing"

	"correo/mail/config"
	"correo/mail/mailtest"
)

func TestTheWordsBesideAYesReachTheAgent(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	for i, body := range []string{"OK, go ahead.\n\nOnly on staging", "Only on staging:\n> rm -r old\nOK", "Yes\n\n-- \nAna\n\nOnly on staging"} {
		r.Send(r.ask(letter{Body: "delete"}).Answer(body))
		holds(t, r.mailWith(mailtest.Ana, fmt.Sprint("allowed, and ran ", i+1)).Plain, "only if it still fits", "Only on staging")
	}
	yes := r.ask(letter{Body: "delete"}).Answer("")
	list := withParts(base64Part("keep.txt", "text/plain", "a.log"))
	yes.Header, yes.Body = append(yes.Header, list.Header...), strings.Replace(list.Body, "Read these.", "Yes", 1)
	r.Send(yes)
	r.mailWith(mailtest.Ana, "scout has not got `keep.txt`")
	holds(t, r.mailWith(mailtest.Ana, "allowed, and ran 4").Plain, "you have not got `keep.txt`")
}

func TestARequestThatIsRepeatedAfterNewIsNoSignature(t *testing.T) {
	r := quick(t)
	first := r.ask(letter{Body: "Hi,\n\nSummarise the log."})
	holds(t, r.ask(first.Answer("/new\n\nSummarise the log.")).Plain, "scout in", "Summarise the log.")
}

func TestASignatureIsKnownFromEarlierMail(t *testing.T) {
	const signature = "\nAna Ruiz\nAccounts, Example Ltd"
	r := quick(t)
	r.scoutRuns(careful)
	r.Send(r.ask(letter{Body: "Please delete them." + signature}).Answer("Yes" + signature))
	done := r.mailWith(mailtest.Ana, "allowed, and ran 1")
	holds(t, r.ask(done.Answer("/stop"+signature)).Plain, "Nothing was running", "from `Ana Ruiz")
	r.ask(done.Answer("Thank you." + signature))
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

func TestTheWordsBesideAYesOutlastAMailThatOvertakesIt(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful, func(a *config.Agent) { a.Steer = true })
	asked := r.ask(letter{Body: "delete"})
	must(r.Pause(r.ctx, "scout"))(t)
	r.Send(asked.Answer("Yes\n\nOnly on staging."))
	r.Send(followUp(asked.Header.InReplyTo(), "And count them."))
	r.ask(letter{Body: "/status"}) // so both have been read
	must(r.Resume(r.ctx, "scout"))(t)
	r.mailWith(mailtest.Ana, "Only on staging.")
}
