//go:build contract

package contract

import (
	"fmt"
	"strings"
	"testing"

	"correo/agents/runner/tool"
	"correo/mail/mailtest"
)

const report = "## Prices\n\n- Tea costs ten pounds.\n- Nothing else is for sale."

func (j *journey) lacks(reply mailtest.Reply, parts ...string) {
	j.t.Helper()
	for _, part := range parts {
		if strings.Contains(reply.Plain, part) {
			j.t.Errorf("%q is in:\n%s", part, reply.Plain)
		}
	}
}

func TestTheReportIsMailedWithoutTheChatter(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Full)
		look := s.shell("cat price.txt")
		answer := j.write(mailtest.Letter{Subject: "Prices", Body: "Report on them."},
			look.after("Let me look at the prices."), s.shell("true").after(report), step{text: "Done, see above."})
		j.holds(answer, "Tea costs ten pounds.", "Done, see above.")
		j.lacks(answer, "Let me look")
	})
}

func TestAReportFromBeforeAQuestionIsMailedAfterIt(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Ask)
		save := s.asked("touch saved")
		asked := j.write(mailtest.Letter{Subject: "Prices", Body: "Report on them."}, save.after(report))
		answer := j.write(asked.Answer("yes"), s.again(save, step{text: "Done, see above."})...)
		j.holds(answer, "Tea costs ten pounds.", "Done, see above.")
		j.lacks(j.write(answer.Answer("Thanks.")), "Tea costs")
	})
}

func TestAnAnswerThatWasCutOffIsNotPassedForWhole(t *testing.T) {
	half := step{text: "The first of three reasons is", cutOff: true}
	check := func(r *rig) {
		answer := r.run(half).Answer
		wentOn := strings.Contains(answer, done.text)
		if !strings.Contains(answer, half.text) || !wentOn && !strings.Contains(answer, "cut short") {
			r.t.Errorf("the answer is %q", answer)
		}
	}
	// Gemini does not tell, and neither does opencode over ACP.
	eachTool(t, []subject{claude, opencode, pi}, func(t *testing.T, s subject) { check(newRig(t, s, tool.Read, true)) })
	check(newRig(t, goose, "", true).overACP())
}

func TestNoJustExplain(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Ask)
		other := s.asked("touch other")
		asked := j.write(mailtest.Letter{Subject: "Clean up", Body: "Do it."}, s.asked("rm price.txt"))
		asked = j.write(asked.Answer("No, just explain."), other.after(report))
		j.check("the model's first call has the words", strings.Contains(j.model.heardFirst(), "No, just explain."), true)
		j.holds(asked, "touch other")
		answer := j.write(asked.Answer("yes"), s.again(other)...)
		j.holds(answer, "Tea costs ten pounds.", done.text, "`other`")
		j.lacks(answer, "`price.txt` +")
	})
}

func TestARequestAfterAStoppedQuestionIsHeardFirstAndWhole(t *testing.T) {
	j := newJourney(t, claude, tool.Ask)
	for _, lines := range []int{0, 170, 1500} {
		asked := j.write(mailtest.Letter{Subject: fmt.Sprint("Clean up ", lines), Body: "Do it."}, claude.asked("rm price.txt"))
		stopped := j.write(asked.Answer("/stop"))
		padding := strings.Repeat("This is a long mail.\n", lines)
		j.holds(j.write(stopped.Answer(padding+"Tell me a joke.\n"+padding)), done.text, "no file is changed")
		j.check("the model's first call has the words", strings.Contains(j.model.heardFirst(), "Tell me a joke."), true)
	}
}

func TestEachOfTwoCallsAtOnceIsAskedAbout(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Ask)
		one, two := s.asked("touch one"), s.asked("touch two")
		both := one
		both.beside = []step{two}
		asked := j.write(mailtest.Letter{Subject: "Two files", Body: "Make them."}, both)
		j.holds(asked, "touch one")
		asked = j.write(asked.Answer("yes"), s.again(one, two)...)
		j.check("the model is told that the second was not refused", j.hears("nobody has refused them") || j.hears("Make it again after"), true)
		j.holds(asked, "touch two")
		answer := j.write(asked.Answer("yes"), s.again(two)...)
		j.holds(answer, "`touch one` succeeded", "`touch two` succeeded")
		j.lacks(answer, "refused")
	})
}
