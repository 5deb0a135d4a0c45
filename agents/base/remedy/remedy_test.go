package remedy

import (
	"errors"
	"fmt"
	"testing"
)

func TestSplitGoesByTypeAndNotByPunctuation(t *testing.T) {
	serverSaid := errors.New("550 no; go away")
	for err, want := range map[error][2]string{
		serverSaid: {"550 no; go away", ""},
		fmt.Errorf("send: %w (twice)", Wrap(serverSaid, "check the key")): {"send: 550 no; go away (twice)", "check the key"},
	} {
		if cause, step := Split(err); [2]string{cause, step} != want {
			t.Errorf("Split(%q) = %q, %q", err, cause, step)
		}
	}
}
