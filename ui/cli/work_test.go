package cli

import (
	"testing"

	"correo/agents/history"
	"correo/agents/inbox"
	"correo/mail/control"
)

func TestANoticeIsNotTakenForTheAnswer(t *testing.T) {
	notice := control.Line{Line: history.Line{Message: inbox.Message{ID: 2, InReplyTo: 1, Status: inbox.Cancelled, Notice: true}}}
	for state, want := range map[history.TurnState]struct{ ended, failed bool }{
		history.TurnRunning:  {false, false}, // it failed between the two reads
		history.TurnFailed:   {true, true},
		history.TurnAnswered: {true, false}, // a pull agent closed it without a word
	} {
		request := control.Line{Line: history.Line{Message: inbox.Message{ID: 1}, Turn: &history.Turn{State: state}}}
		_, ended, err := outcomeIn([]control.Line{request, notice}, 1, "scout")
		if ended != want.ended || (err != nil) != want.failed {
			t.Errorf("while it is %s: ended = %v, err = %v", state, ended, err)
		}
	}
}
