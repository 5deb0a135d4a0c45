package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"correo/agents/base/textutil"
)

func (p *Proxy) serveHTTP(ctx context.Context, listener net.Listener) {
	silent := log.New(io.Discard, "", 0)
	transport := &http.Transport{
		Proxy: p.upstreamForPlain, DialContext: p.dialForPlain,
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
	}
	defer transport.CloseIdleConnections()
	plain := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, BufferPool: buffers{}, ErrorLog: silent,
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }, // which it would otherwise tidy
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, err) },
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: silent,
		BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				p.tunnel(ctx, w, r)
			} else {
				p.pass(w, r, plain)
			}
		}),
	}
	defer server.Close()
	_ = server.Serve(listener) // it returns when that is closed
}

// buffers are larger than the standard ones, with which a fast download spends its time in system calls.
type buffers struct{}

const bufferSize = 512 << 10

var spareBuffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (buffers) Get() []byte  { return spareBuffers.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { spareBuffers.Put((*[bufferSize]byte)(b)) }

// routeKey carries a plain request's [route] to the transport.
type routeKey struct{}

// pass sends a plain request on. A redirect goes back to the program, whose next request is checked like any other.
func (p *Proxy) pass(w http.ResponseWriter, r *http.Request, plain http.Handler) {
	host, err := HostOf(r.URL)
	if err != nil || r.URL.Scheme != "http" {
		http.Error(w, "This is Correo's proxy. It takes a whole http:// URL, or CONNECT for anything else.", http.StatusBadRequest)
		return
	}
	way, err := p.routeTo(host, "http")
	if err != nil {
		p.fail(w, err)
		return
	}
	plain.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
}

// upstreamForPlain leaves a request to the operator's proxy only where no address has to be checked.
func (p *Proxy) upstreamForPlain(r *http.Request) (*url.URL, error) {
	if way := r.Context().Value(routeKey{}).(route); way.trusted {
		return way.upstream, nil
	}
	return nil, nil
}

func (p *Proxy) dialForPlain(ctx context.Context, network, address string) (net.Conn, error) {
	way := ctx.Value(routeKey{}).(route)
	if way.trusted && way.upstream != nil {
		p.reached(way.host)
		return dialer.DialContext(ctx, network, address)
	}
	return p.dial(ctx, way)
}

func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer inside.Close()
	outside, err := p.connect(ctx, r.Host)
	if err != nil {
		// Most clients show only the status line of a failed CONNECT, so that has the words too.
		status, words := p.explain(err)
		fmt.Fprintf(inside, "HTTP/1.1 %d %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[2]s", status, words, len(words))
		return
	}
	_, _ = io.WriteString(inside, "HTTP/1.1 200 Connected\r\n\r\n") // a failure shows in the copying
	early := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
	splice(ctx, inside, io.MultiReader(early, inside), outside)
}

func (p *Proxy) connect(ctx context.Context, target string) (net.Conn, error) {
	host, err := parseHost(target)
	if err != nil || host.Port == 0 {
		return nil, errors.New("CONNECT needs a host's name or address, and a port")
	}
	way, err := p.routeTo(host, "https")
	if err != nil {
		return nil, err
	}
	return p.dial(ctx, way)
}

func (p *Proxy) fail(w http.ResponseWriter, err error) {
	status, words := p.explain(err)
	http.Error(w, words, status)
}

func (p *Proxy) explain(err error) (status int, words string) {
	if refused, ok := errors.AsType[*refusedError](err); ok {
		return http.StatusForbidden, strings.TrimSpace(refused.Error() + " " + p.Advice)
	}
	return http.StatusBadGateway, textutil.OneLine("Correo's proxy could not connect: " + err.Error())
}
