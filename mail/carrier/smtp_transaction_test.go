package carrier

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

// converse runs a transaction against a server that gives these replies in order.
// It returns what the client sent, with one entry for each time that it waited.
func converse(t transaction, replies ...string) (flights []string, refusals []error, failed step, err error) {
	client, server := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in := bufio.NewReader(server)
		for _, err := in.Peek(1); err == nil; _, err = in.Peek(1) {
			flight, _ := in.Peek(in.Buffered())
			flights = append(flights, strings.ReplaceAll(string(flight), "\r\n", "|"))
			commands := strings.Count(string(flight), "\r\n")
			if strings.HasSuffix(string(flight), "\r\n.\r\n") {
				commands = 1
			}
			_, _ = in.Discard(len(flight))
			fmt.Fprint(server, strings.Join(replies[:commands], "\r\n"), "\r\n")
			replies = replies[commands:]
		}
	}()
	t.from, t.recipients, t.data = "agents@example.com", []string{"ana@example.net", "bo@example.net"}, []byte(".hello\r\n")
	t.firstTimeout = commandTimeout
	refusals, failed, err = t.run(client)
	client.Close()
	<-done
	return flights, refusals, failed, err
}

func TestCommandsArePipelinedOnlyWhereThatIsOffered(t *testing.T) {
	commands := []string{"MAIL FROM:<agents@example.com>|", "RCPT TO:<ana@example.net>|", "RCPT TO:<bo@example.net>|", "DATA|"}
	for pipelined, want := range map[bool][]string{false: commands, true: {strings.Join(commands, "")}} {
		flights, refusals, _, err := converse(transaction{pipelined: pipelined}, "250 ok", "251 ok", "550 no", "354 go on", "250 taken")
		want = slices.Concat(want, []string{"..hello|.|"})
		if err != nil || !slices.Equal(flights, want) {
			t.Errorf("pipelined %v: sent %q, %v; want %q", pipelined, flights, err, want)
		}
		if len(refusals) != 2 || refusals[0] != nil || !refused(refusals[1]) {
			t.Errorf("pipelined %v: refusals %v", pipelined, refusals)
		}
	}
}

func TestNoMailFollowsARefusal(t *testing.T) {
	for want, replies := range map[step][]string{
		atSender:    {"553 not yours", "503 need MAIL", "503 need MAIL", "503 need RCPT"},
		atRecipient: {"250 ok", "553 no such user", "250 ok", "354 go on"},
		atData:      {"250 ok", "250 ok", "250 ok", "553 not now"},
	} {
		for _, pipelined := range []bool{false, true} {
			flights, _, failed, err := converse(transaction{pipelined: pipelined}, replies...)
			if failed != want || new(session).failedAt(failed, err).code != 553 || strings.Contains(fmt.Sprint(flights), "hello") {
				t.Errorf("%q, pipelined %v: sent %q, and failed at step %d with %v", replies, pipelined, flights, failed, err)
			}
		}
	}
}

func TestARefusalOfSeveralLinesIsOneSentence(t *testing.T) {
	_, _, failed, err := converse(transaction{}, "550-5.4.5 Daily limit\r\n550 5.4.5 exceeded.")
	if got := new(session).failedAt(failed, err); got.words != "550 5.4.5 Daily limit exceeded." || !got.quotaSpent() {
		t.Errorf("got %+v", got)
	}
}

func TestARefusalThatAllMailWouldMeetHoldsTheQueue(t *testing.T) {
	for answer, want := range map[string]Kind{
		"550 5.2.251 Sender throttled due to continuous mailbox full errors":          Broken,
		"550 5.2.255 Sender throttled due to continuous errors":                       Broken,
		"550 5.4.6 Unusual sending activity detected. Please try after sometime.":     Broken,
		"504 5.5.2 <localhost>: Helo command rejected: need fully-qualified hostname": Broken,
		"550 Access denied - Invalid HELO name (See RFC2821 4.1.1.1)":                 Broken,
		"554 5.4.6 Routing loop detected":                                             Rejected,
		"550 5.1.1 <othelo@example.com>: no such user":                                Rejected,
		"550 5.2.2 Mailbox full":                                                      Rejected,
	} {
		_, _, _, err := converse(transaction{}, answer)
		if got := new(session).failedAt(atRecipient, err).kind(); got != want {
			t.Errorf("%s is of the kind %v; want %v", answer, got, want)
		}
	}
}
