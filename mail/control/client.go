package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"correo/agents/base/remedy"
)

// Client is the [Operator] of the engine behind a socket. Each call dials
// afresh, so it outlives that engine's restart.
type Client struct{ Socket string }

var _ Operator = Client{}

// Answers reports whether an engine is listening.
func (c Client) Answers(ctx context.Context) bool {
	conn, err := c.dial(ctx)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (c Client) dial(ctx context.Context) (net.Conn, error) {
	return viaShortPath(c.Socket, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

func call[Result, Argument any](ctx context.Context, c Client, action string, argument Argument) (result Result, err error) {
	req := callRequest{Action: action}
	if req.Argument, err = json.Marshal(argument); err != nil {
		return result, err
	}
	if len(req.Argument) > maxArgument {
		return result, remedy.Wrap(fmt.Errorf("that is %.1f MB, and the engine takes at most %d MB in one request",
			float64(len(req.Argument))/(1<<20), maxArgument>>20), "send less, or name a file for the agent to read")
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer time.AfterFunc(pingEvery, func() { giveUp(c.watch(ctx)) }).Stop()
	res, err := c.exchange(ctx, req)
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case errors.Is(err, os.ErrPermission):
		return result, fmt.Errorf("reach the engine: %w", err)
	case err != nil:
		return result, ErrNoEngine
	case res.Error != "":
		return result, &remoteError{res.Error, res.Remedy, res.SignInRefused}
	}
	return result, json.Unmarshal(res.Result, &result)
}

func (c Client) exchange(ctx context.Context, req callRequest) (res callResponse, err error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return res, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return res, errors.Join(json.NewEncoder(conn).Encode(req), json.NewDecoder(conn).Decode(&res))
}

// none is the argument of an action that takes none.
type none struct{}
