package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/remedy"
)

// Some calls rightly take minutes, so none has a deadline. Instead, the engine
// must answer pings while a call is open. Together these stay under ten seconds.
const (
	pingEvery   = 3 * time.Second
	pingTimeout = 5 * time.Second
)

// Version asks the engine for its version. It does not wait for one that is suspended.
func (c Client) Version(ctx context.Context) (version string, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	res, err := c.exchange(ctx, ping)
	return res.Version, err == nil
}

// No engine knows this action, and its refusal is answer enough.
var ping = callRequest{Action: "Ping"}

// watch returns when ctx ends or a ping goes unanswered.
func (c Client) watch(ctx context.Context) error {
	for {
		waiting, cancel := context.WithTimeout(ctx, pingTimeout)
		_, _ = c.exchange(waiting, ping) // only silence matters
		late := waiting.Err()
		cancel()
		if late != nil && ctx.Err() == nil {
			return c.unresponsive(ctx)
		}
		if err := backoff.Sleep(ctx, pingEvery); err != nil {
			return err
		}
	}
}

func (c Client) unresponsive(ctx context.Context) error {
	step := "bring it back with `fg`"
	if conn, err := c.dial(ctx); err == nil {
		defer conn.Close()
		if pid, _ := peer(conn.(*net.UnixConn)); pid != 0 {
			step += fmt.Sprintf(" or `kill -CONT %d`", pid)
		}
	}
	return remedy.Wrap(errors.New("the engine does not answer, most likely because it is suspended (ctrl+z), and mail waits meanwhile"), "%s", step)
}
