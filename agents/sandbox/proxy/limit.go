package proxy

import (
	"net"
	"sync"
)

// maxConnections keeps a turn from using up the engine's files.
const maxConnections = 512

// limitListener accepts a connection only when a slot is free. Unlike netutil's, its connections can be half closed.
type limitListener struct {
	net.Listener
	slots chan struct{}
	done  <-chan struct{}
}

func (l limitListener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.done:
		return nil, net.ErrClosed
	}
	free := sync.OnceFunc(func() { <-l.slots })
	conn, err := l.Listener.Accept()
	if err != nil {
		free()
		return nil, err
	}
	return limitedConn{conn.(*net.TCPConn), free}, nil
}

type limitedConn struct {
	*net.TCPConn
	free func()
}

func (c limitedConn) Close() error {
	defer c.free()
	return c.TCPConn.Close()
}
