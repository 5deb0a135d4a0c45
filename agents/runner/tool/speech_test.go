package tool

import (
	"strings"
	"testing"
)

func TestTheAnswerIsWhatWasWrittenForTheReader(t *testing.T) {
	const report = "## Result\n\n- one\n- two"
	long := strings.Repeat("Die Preise sind gestiegen. ", 12) + "Ende."
	for _, c := range []struct {
		said []string // with a call after each but the last
		want string
	}{
		{[]string{"Let me look.", report, "Done, see above."}, report + "\n\nDone, see above."},
		{[]string{report + "\n\nNow let me save that.", "Saved."}, report + "\n\nSaved."},
		{[]string{report, "I'll check the tests.", ""}, report},
		{[]string{"Ich schaue nach.", long, "Gespeichert."}, long + "\n\nGespeichert."},
		{[]string{"Checking the sums.", "The total is 42.", "Done, see above."}, "The total is 42.\n\nDone, see above."},
		{[]string{"The file is short.", "The total is 42."}, "The total is 42."},
		{[]string{"I'll do this:\n1. read\n2. fix", "Fixed the sum."}, "Fixed the sum."},
		{[]string{"That is it.\n\nLet me fix it.", "Fixed the sum."}, "Fixed the sum."},
		{[]string{"Let me look.", "Reading the notes.", "All done."}, "All done."},
		{[]string{report, report + "\n\nAnd three."}, report + "\n\nAnd three."},
		{[]string{"Let me summarize what I found:\n- one", "Saved."}, "Let me summarize what I found:\n- one\n\nSaved."},
		{[]string{"It is at 15:30.", "I have also booked it."}, "It is at 15:30.\n\nI have also booked it."},
		{[]string{"It is 42.", "Done. It is in notes.md."}, "It is 42.\n\nDone. It is in notes.md."},
		{[]string{"I see it.\n\nThe sum is off. Let me fix it:", "Fixed the sum."}, "Fixed the sum."},
		{[]string{report, NoReport}, NoReport},
		{[]string{"Let me look.", ""}, ""},
	} {
		var speech Speech
		for _, message := range c.said {
			speech.BeginCall()
			speech.Say(message)
		}
		if got := speech.Answer(); got != c.want {
			t.Errorf("%q gives %q; want %q", c.said, got, c.want)
		}
	}
}
