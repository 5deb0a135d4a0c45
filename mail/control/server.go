package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"correo/agents/base/remedy"
)

// A connection carries one call: a request, then its response. Closing it early
// cancels the call.
type (
	callRequest struct {
		Action   string          `json:"action"`
		Argument json.RawMessage `json:"argument"`
	}
	callResponse struct {
		Result        json.RawMessage `json:"result,omitempty"`
		Error         string          `json:"error,omitempty"`
		Remedy        string          `json:"remedy,omitempty"` // which Error also holds, for older clients
		SignInRefused bool            `json:"sign_in_refused,omitempty"`
		Version       string          `json:"version,omitempty"` // the engine's; the first release sends none
	}
)

const (
	maxArgument = 4 << 20
	maxRequest  = maxArgument + 1<<10
)

// ErrFromTurn is the refusal of a process that an agent started.
var ErrFromTurn = errors.New("refused: an agent cannot use the operator's controls")

// Server carries an [Operator] on a socket that only its user can open.
type Server struct {
	listener *net.UnixListener
	path     string
}

// Listen replaces any socket at path, so the caller must hold the home's lock.
func Listen(path string) (*Server, error) {
	_ = os.Remove(path) // left by an engine that was killed
	listener, err := viaShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
	})
	if err != nil {
		return nil, fmt.Errorf("open the control socket: %w", err)
	}
	s := &Server{listener, path}
	if err := os.Chmod(path, 0o600); err != nil {
		s.Close()
		return nil, fmt.Errorf("keep the control socket private: %w", err)
	}
	return s, nil
}

// viaShortPath reaches a socket in a deep folder through a passing link, since
// a socket's address holds only about a hundred bytes.
func viaShortPath[T any](path string, open func(string) (T, error)) (none T, err error) {
	if len(path) < 100 {
		return open(path)
	}
	dir, err := os.MkdirTemp("", "correo")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "h")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return open(filepath.Join(link, filepath.Base(path)))
}

// Close removes the socket.
func (s *Server) Close() {
	s.listener.Close()
	_ = os.Remove(s.path) // the listener removes it too, unless it came by a link
}

// Serve answers calls until ctx ends. Processes for which fromTurn is true are refused.
func (s *Server) Serve(ctx context.Context, version string, operator Operator, fromTurn func(pid int) bool) {
	defer context.AfterFunc(ctx, s.Close)()
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		conn, err := s.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		calls.Go(func() { answer(ctx, conn, version, operator, fromTurn) })
	}
}

func answer(ctx context.Context, conn *net.UnixConn, version string, operator Operator, fromTurn func(int) bool) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	pid, err := peer(conn)
	if err == nil && pid != 0 && fromTurn(pid) {
		err = ErrFromTurn
	}
	var req callRequest
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&req) != nil {
		return
	}
	// A caller that gave up, while this process was suspended, was told that nothing was done.
	if _, gone := io.WriteString(conn, "\n"); gone != nil {
		return
	}
	res := callResponse{Version: version}
	if err == nil {
		call, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		}()
		res.Result, err = dispatch(call, operator, req)
	}
	if err != nil {
		res.Error = err.Error()
		res.SignInRefused = IsSignInRefused(err)
		_, res.Remedy = remedy.Split(err)
	}
	if ctx.Err() == nil {
		_ = json.NewEncoder(conn).Encode(res) // the caller may have gone
	}
}
