package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	xproxy "golang.org/x/net/proxy"
)

// dialVia connects to a target, through the operator's own proxy if there is one.
func dialVia(ctx context.Context, upstream *url.URL, target Host) (net.Conn, error) {
	switch {
	case upstream == nil:
		return dialer.DialContext(ctx, "tcp", target.String())
	case strings.HasPrefix(upstream.Scheme, "socks5"):
		socks, err := xproxy.FromURL(upstream, &dialer)
		if err != nil {
			return nil, err
		}
		return socks.(xproxy.ContextDialer).DialContext(ctx, "tcp", target.String())
	}
	conn, err := dialUpstream(ctx, upstream)
	if err != nil {
		return nil, fmt.Errorf("reach the operator's proxy: %w", err)
	}
	if err := askToConnect(conn, upstream.User, target); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func dialUpstream(ctx context.Context, upstream *url.URL) (net.Conn, error) {
	host, err := HostOf(upstream)
	if err != nil {
		return nil, fmt.Errorf("its URL %w", err)
	}
	if upstream.Scheme == "https" {
		return (&tls.Dialer{NetDialer: &dialer}).DialContext(ctx, "tcp", host.String())
	}
	return dialer.DialContext(ctx, "tcp", host.String())
}

func askToConnect(conn net.Conn, user *url.Userinfo, target Host) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := conn.SetDeadline(time.Now().Add(dialer.Timeout)); err != nil {
		return err
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// A byte at a time, since what follows the header belongs to the tunnel.
	response, err := http.ReadResponse(bufio.NewReader(oneByte{conn}), request) //nolint:bodyclose // its body is that tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the operator's proxy answered %s", response.Status)
	}
	return conn.SetDeadline(time.Time{})
}

type oneByte struct{ io.Reader }

func (r oneByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
