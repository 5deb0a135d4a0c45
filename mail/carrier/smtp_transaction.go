package carrier

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"time"

	"github.com/emersion/go-smtp"
)

const (
	// maxReplies bounds what a server may say in one exchange.
	maxReplies = 1 << 20
	// closing is the code with which a server ends the connection.
	closing = 421
)

// command is one line to a server, and the code that accepts it. A code of two
// digits stands for any that begins so.
type command struct {
	line     string
	accepted int
}

// dialogue is SMTP without go-smtp's client, which cannot pipeline.
type dialogue struct {
	conn net.Conn
	in   *textproto.Reader
	out  *textproto.Writer
}

func newDialogue(conn net.Conn) dialogue {
	return dialogue{conn, textproto.NewReader(bufio.NewReader(io.LimitReader(conn, maxReplies))), textproto.NewWriter(bufio.NewWriter(conn))}
}

// ask sends commands in one write, and returns the outcome of each. The first answer may take as long as timeout.
func (d dialogue) ask(timeout time.Duration, commands ...command) []error {
	for _, c := range commands {
		fmt.Fprint(d.out.W, c.line, "\r\n")
	}
	broken := d.out.W.Flush()
	outcomes := make([]error, len(commands))
	for i, c := range commands {
		outcomes[i] = broken
		if broken == nil {
			outcomes[i], timeout = d.reply(timeout, c.accepted), commandTimeout
		}
		if !refused(outcomes[i]) {
			broken = outcomes[i]
		}
	}
	return outcomes
}

// refused reports whether the server said no, on a connection that still works.
func refused(err error) bool {
	answer, ok := errors.AsType[*smtp.SMTPError](err)
	return ok && answer.Code != closing
}

func (d dialogue) reply(timeout time.Duration, accepted int) error {
	if err := d.conn.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	_, _, err := d.in.ReadResponse(accepted)
	no, ok := errors.AsType[*textproto.Error](err)
	if !ok {
		return err
	}
	answer := &smtp.SMTPError{Code: no.Code, Message: no.Msg}
	var n smtp.EnhancedCode
	if _, err := fmt.Sscanf(no.Msg, "%d.%d.%d ", &n[0], &n[1], &n[2]); err == nil {
		status, words, _ := strings.Cut(no.Msg, " ")
		answer.EnhancedCode, answer.Message = n, strings.ReplaceAll(words, "\n"+status, "") // each line repeats it (RFC 2034 §4)
	}
	return answer
}

// transaction is one mail, as a server takes it. No address in it holds a line break.
type transaction struct {
	from       string
	parameters string // of MAIL, each after a space
	recipients []string
	data       []byte
	// pipelined sends MAIL, every RCPT and DATA at once, which saves two round trips (RFC 2920).
	pipelined bool
	// firstTimeout is how long the first answer may take.
	firstTimeout time.Duration
}

// run returns why each recipient was refused, if any was. The first must be
// accepted. An error names the step that failed.
func (t transaction) run(conn net.Conn) (refusals []error, failed step, err error) {
	commands := []command{{"MAIL FROM:<" + envelope(t.from) + ">" + t.parameters, 250}}
	for _, to := range t.recipients {
		commands = append(commands, command{"RCPT TO:<" + envelope(to) + ">", 25})
	}
	commands = append(commands, command{"DATA", 354})
	last := len(commands) - 1

	d := newDialogue(conn)
	var outcomes []error
	if t.pipelined {
		outcomes = d.ask(t.firstTimeout, commands...)
	} else {
		outcomes = d.ask(t.firstTimeout, commands[0])
	}
	for i, c := range commands {
		if i == len(outcomes) {
			outcomes = append(outcomes, d.ask(commandTimeout, c)...)
		}
		if laterRecipient := 1 < i && i < last; outcomes[i] == nil || laterRecipient && refused(outcomes[i]) {
			continue
		}
		if t.pipelined && outcomes[last] == nil {
			conn.Close() // DATA was accepted, so this is the only way to abort without sending an empty mail
		}
		switch i {
		case 0:
			return nil, atSender, outcomes[i]
		case last:
			return nil, atData, outcomes[i]
		}
		return nil, atRecipient, outcomes[i]
	}

	body := d.out.DotWriter()
	if _, err := body.Write(t.data); err != nil {
		return nil, atData, err
	}
	if err := body.Close(); err != nil {
		return nil, atData, err
	}
	return outcomes[1:last], atData, d.reply(submissionTimeout, 250)
}
