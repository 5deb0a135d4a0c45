package watch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/emersion/go-imap/v2/imapclient"

	"correo/agents/base/lazyregexp"
)

// maxResponse bounds what is held of one response, apart from a message's literals.
const maxResponse = 64 << 20

var errLongResponse = errors.New("the server's response is too long")

// repairedConn stands between a server and the IMAP client, which closes the
// connection at the first response that it cannot parse. Literals, and so all
// mail, pass through untouched.
type repairedConn struct {
	net.Conn
	in      *bufio.Reader
	pending []byte // read, and not yet passed on
	literal int    // bytes of a literal that are still to come
	midway  bool   // the next line continues a response
	// saidBye is set once the server has announced that it is closing the connection.
	saidBye atomic.Bool
}

func newRepairedConn(conn net.Conn, greeting string) *repairedConn {
	return &repairedConn{Conn: conn, in: bufio.NewReaderSize(conn, 32<<10), pending: []byte(greeting)}
}

func (c *repairedConn) Read(p []byte) (n int, err error) {
	for len(c.pending) == 0 {
		if c.literal > 0 {
			n, err = c.in.Read(p[:min(len(p), c.literal)])
			c.literal -= n
			return n, err
		}
		if c.pending, err = c.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

var (
	// dispensable matches responses without which mail can still be read: an ID
	// that holds NIL, say, or a folder whose name is not modified UTF-7.
	dispensable = lazyregexp.New(`(?i)^\* (?:ID|LIST|NAMESPACE|STATUS) `)
	// exchangeDiagnosis matches `OK [Error="…" …]`, which is no response code.
	exchangeDiagnosis = lazyregexp.New(`^(\S+ (?:OK|NO|BAD) )\[(\w+=)`)
)

// next returns the next line to pass on, which is empty if it was left out.
func (c *repairedConn) next() ([]byte, error) {
	if c.saidBye.Load() {
		return nil, io.EOF
	}
	line, err := c.appendLine(nil)
	if err != nil {
		return nil, err
	}
	numbered := len(line) > 2 && line[0] == '*' && '0' <= line[2] && line[2] <= '9'
	switch {
	case c.midway, numbered:
		c.literal, c.midway = literalSize(line)
	case dispensable().Match(line):
		if line, err = c.appendLiterals(line); err != nil || !parses(line) {
			return nil, err
		}
	default:
		c.saidBye.Store(bytes.HasPrefix(line, []byte("* BYE")))
		line = exchangeDiagnosis().ReplaceAll(line, []byte("$1($2"))
	}
	return line, nil
}

func (c *repairedConn) appendLine(response []byte) ([]byte, error) {
	for len(response) < maxResponse {
		piece, err := c.in.ReadSlice('\n')
		response = append(response, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return response, err
		}
	}
	return nil, errLongResponse
}

// appendLiterals completes a response whose first line has been read.
func (c *repairedConn) appendLiterals(response []byte) ([]byte, error) {
	for size, more := literalSize(response); more; {
		literal, err := io.ReadAll(io.LimitReader(c.in, int64(min(size, maxResponse))))
		if err != nil {
			return nil, err
		}
		lineStart := len(response) + len(literal)
		if response, err = c.appendLine(append(response, literal...)); err != nil {
			return nil, err
		}
		size, more = literalSize(response[lineStart:]) // the literal itself may end like an announcement
	}
	return response, nil
}

// literalSize reads the {n} with which a line announces a literal.
func literalSize(line []byte) (size int, announced bool) {
	rest, ok := bytes.CutSuffix(bytes.TrimRight(line, "\r\n"), []byte("}"))
	open := bytes.LastIndexByte(rest, '{')
	if !ok || open < 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(string(rest[open+1:]), 10, 31)
	return int(n), err == nil
}

// parses tries a response on a client of its own.
func parses(response []byte) bool {
	ours, theirs := net.Pipe()
	client := imapclient.New(theirs, nil)
	_, _ = ours.Write(append([]byte("* OK [CAPABILITY IMAP4rev1] ready\r\n"), response...)) // it fails if the client has given up
	ours.Close()
	<-client.Closed()
	return client.Close() == nil
}
