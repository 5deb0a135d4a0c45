package carrier

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/agents/base/remedy"
	"correo/mail/account/signin"
)

const (
	commandTimeout    = time.Minute
	submissionTimeout = 10 * time.Minute // for the reply to the end of DATA (RFC 5321 §4.5.3.2.6)
	quitTimeout       = time.Second
	staleTimeout      = 5 * time.Second
	slowestUpload     = 20 << 10 // bytes a second
)

// session is a connection that is encrypted and signed in.
type session struct {
	*smtp.Client
	conn       net.Conn
	secure     net.Conn // conn, or after STARTTLS what runs inside it
	credential signin.Credential
	kept       bool // from before this transaction
}

func signIn(ctx context.Context, account signin.Account) (*session, error) {
	credential, err := account.Credential(ctx)
	if _, refused := errors.AsType[*signin.AuthError](err); refused {
		return nil, &Error{Kind: Broken, Err: err}
	} else if err != nil {
		return nil, &Error{Kind: Unavailable, Err: err}
	}
	conn, err := account.Dial(ctx)
	if err != nil {
		return nil, &Error{Kind: Unavailable, Err: err}
	}
	c := &session{conn: conn, secure: conn, credential: credential}
	defer c.bound(ctx, commandTimeout)()
	if err := c.greet(account); err != nil {
		conn.Close()
		return nil, &Error{Kind: Unavailable, Err: account.Explain(err)}
	}
	if err := c.authenticate(account); err != nil {
		c.quit()
		return nil, err
	}
	return c, nil
}

// clientName is given in EHLO: the machine's own name is nobody's business. A strict
// server refuses "localhost", and must take an address literal (RFC 5321 §4.1.4).
const clientName = "[127.0.0.1]"

func (c *session) greet(account signin.Account) (err error) {
	if account.Server.StartTLS {
		if c.secure, err = startTLS(c.conn, account.TLS()); err != nil {
			return err
		}
	}
	c.Client = smtp.NewClient(c.secure)
	c.CommandTimeout = commandTimeout
	return c.Hello(clientName)
}

// startTLS is not left to the SMTP client, because a [transaction] must write
// inside TLS. Nothing that came in the clear is kept (RFC 3207 §4.2).
func startTLS(conn net.Conn, config *tls.Config) (net.Conn, error) {
	d := newDialogue(conn)
	if err := d.reply(commandTimeout, 220); err != nil {
		return nil, err
	}
	if err := d.ask(commandTimeout, command{"EHLO " + clientName, 250})[0]; err != nil {
		return nil, err
	}
	if err := d.ask(commandTimeout, command{"STARTTLS", 220})[0]; refused(err) {
		return nil, fmt.Errorf("the server does not accept STARTTLS: %s", tidy(err.Error()))
	} else if err != nil {
		return nil, err
	}
	secure := tls.Client(conn, config)
	return greetedConn{secure, io.MultiReader(strings.NewReader("220 ready\r\n"), secure)}, secure.Handshake()
}

// greetedConn begins with the greeting that a new client waits for, and that a server sends only once.
type greetedConn struct {
	net.Conn
	in io.Reader
}

func (c greetedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *session) offers(extension string) bool {
	offered, _ := c.Extension(extension)
	return offered
}

func (c *session) authenticate(account signin.Account) error {
	host := account.Server.Host
	mechanism := c.mechanism(account.Login)
	if mechanism == nil {
		_, offered := c.Extension("AUTH")
		return &Error{Kind: Broken, Err: remedy.Wrap(fmt.Errorf("sign in to %s: it offers no method that Correo has (%q)", host, tidy(offered)),
			"check that this is the submission server, on port 465 or 587")}
	}
	err := c.Auth(mechanism)
	if err == nil {
		return nil
	}
	failure := c.failedAt(atSignIn, err)
	if failure.code >= 500 && mentions(failure.words, "smtpclientauthentication is disabled") { // not the credential's fault
		return &Error{Kind: Broken, Err: remedy.Wrap(fmt.Errorf("sign in to %s: %s", host, failure.words),
			"have Authenticated SMTP switched on for this mailbox, or send through a carrier with `correo carrier set`")}
	} else if failure.code >= 500 {
		return &Error{Kind: Broken, Err: &signin.AuthError{Host: host, Words: failure.words}}
	}
	return &Error{Kind: Unavailable, Err: fmt.Errorf("sign in to %s: %s", host, failure.words)}
}

func (c *session) mechanism(login string) sasl.Client {
	switch {
	case c.credential.Bearer:
		return signin.XOAuth2(login, c.credential.Secret)
	case c.SupportsAuth(sasl.Plain):
		return sasl.NewPlainClient("", login, c.credential.Secret)
	case c.SupportsAuth(sasl.Login):
		return &loginAuth{login, c.credential.Secret}
	}
	return nil
}

// loginAuth answers LOGIN's two prompts in order. go-sasl's insists on their
// wording, which differs between servers.
type loginAuth []string

func (*loginAuth) Start() (string, []byte, error) { return sasl.Login, nil, nil }

func (a *loginAuth) Next([]byte) ([]byte, error) {
	if len(*a) == 0 {
		return nil, sasl.ErrUnexpectedServerChallenge
	}
	answer := (*a)[0]
	*a = (*a)[1:]
	return []byte(answer), nil
}

// bound cuts the connection when ctx or the time runs out, until release is called.
func (c *session) bound(ctx context.Context, limit time.Duration) (release func()) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	stop := context.AfterFunc(ctx, func() { c.conn.Close() })
	return func() {
		stop()
		cancel()
	}
}

func (c *session) quit() {
	defer c.bound(context.Background(), quitTimeout)()
	_ = c.Quit() // a courtesy: nothing hangs on it
	c.Close()
}
