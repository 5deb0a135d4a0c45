// Package listen keeps the engine's HTTP listeners: the agents' API and the
// metrics. None leads to an operator's action, and one that cannot open never
// stops the mail.
package listen

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"correo/agents/base/remedy"
	"correo/mail/config"
	"correo/mail/health"
)

// Spec is where and how to listen. The zero Spec listens nowhere.
type Spec struct {
	Addr     string
	Keys     config.KeyPair
	Insecure bool // plain HTTP is allowed beyond loopback
}

func (s Spec) loopback() bool {
	host, _, _ := net.SplitHostPort(s.Addr)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

func (s Spec) url() string {
	switch {
	case s.Addr == "":
		return ""
	case s.Keys.Cert != "":
		return "https://" + s.Addr
	}
	return "http://" + s.Addr
}

var errCleartext = remedy.New("tokens would cross the network in the clear", "set listen_tls, or listen_insecure: true behind a proxy or a tunnel")

func (s Spec) listen() (net.Listener, error) {
	secure, err := s.security()
	switch {
	case err != nil:
		return nil, err
	case secure != nil:
		return tls.Listen("tcp", s.Addr, secure)
	}
	return net.Listen("tcp", s.Addr)
}

// security is nil where plain HTTP is allowed.
func (s Spec) security() (*tls.Config, error) {
	if s.Keys.Cert != "" {
		pair, err := tls.LoadX509KeyPair(s.Keys.Cert, s.Keys.Key)
		if err != nil {
			return nil, fmt.Errorf("read listen_tls: %w", err)
		}
		return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
	}
	if !s.loopback() && !s.Insecure {
		return nil, errCleartext
	}
	return nil, nil
}

// Options say where to listen and what to serve.
type Options struct {
	// Wanted is asked afresh at each Sync.
	Wanted func() (api Spec, metrics string)
	// API is told whether it is reached from beyond loopback.
	API      func(anyHost bool) http.Handler
	Problems *health.List
}

// Listeners are safe for concurrent use.
type Listeners struct {
	options Options
	serving sync.WaitGroup

	mu      sync.Mutex
	started bool
	measure http.Handler // serves the metrics
	api     listener
	local   listener // plain and on loopback, for turns and `correo mcp` when api is not
	metrics listener
}

type listener struct {
	wanted Spec
	bound  Spec // with the port that it got; zero unless it is open
	server *http.Server
}

// New returns listeners that are not open yet.
func New(o Options) *Listeners { return &Listeners{options: o} }

// Start opens the listeners.
func (l *Listeners) Start(metrics http.Handler) {
	l.mu.Lock()
	l.started, l.measure = true, metrics
	l.mu.Unlock()
	l.Sync()
}

// Try returns why a listener could not be opened in place of the one at an address. It leaves none open.
func Try(wanted Spec, replaces string) error {
	if _, err := wanted.security(); err != nil {
		return err
	}
	_, held, _ := net.SplitHostPort(replaces)
	host, port, _ := net.SplitHostPort(wanted.Addr)
	if port == held { // it is free once that one has closed, so only the host is tried
		port = "0"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return remedy.Wrap(fmt.Errorf("cannot listen on %s: %w", wanted.Addr, failure.Err), "choose another address")
	}
	if err != nil {
		return err
	}
	return listener.Close()
}

// Sync makes the listeners match what is wanted, and tries again any that could not open.
func (l *Listeners) Sync() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.started {
		return
	}
	public, metrics := l.options.Wanted()
	l.options.Problems.Set(health.API, l.open(&l.api, "listen", public, l.options.API))
	var local Spec
	if l.api.server == nil || !public.loopback() || public.Keys.Cert != "" || l.local.server != nil {
		local.Addr = "127.0.0.1:0"
	}
	_ = l.open(&l.local, "listen", local, l.options.API) // without it, turns only lack their colleagues
	// Metrics hold counts and agents' names, and no mail.
	l.options.Problems.Set(health.Metrics, l.open(&l.metrics, "metrics", Spec{Addr: metrics, Insecure: true}, func(bool) http.Handler { return l.measure }))
}

func (l *Listeners) open(one *listener, key string, wanted Spec, handler func(anyHost bool) http.Handler) error {
	if one.wanted == wanted && one.server != nil {
		return nil
	}
	one.close()
	one.wanted = wanted
	if wanted.Addr == "" {
		return nil
	}
	socket, err := wanted.listen()
	if err != nil {
		return fmt.Errorf("cannot serve on %s (%s in config.yaml), though mail goes on: %w", wanted.Addr, key, err)
	}
	server := &http.Server{
		Handler: handler(!wanted.loopback()), ErrorLog: log.New(io.Discard, "", 0),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 3 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	one.server, one.bound = server, wanted
	one.bound.Addr = socket.Addr().String()
	l.serving.Go(func() { _ = server.Serve(socket) }) // it ends only when closed
	return nil
}

func (one *listener) close() {
	if one.server != nil {
		one.server.Close()
	}
	one.server, one.bound = nil, Spec{}
}

// Close stops serving.
func (l *Listeners) Close() {
	defer l.serving.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.started = false
	l.api.close()
	l.local.close()
	l.metrics.close()
}

// Addresses are base URLs. One that is not being served is "".
type Addresses struct {
	API     string
	Local   string // the API in plain HTTP on loopback
	Metrics string
	Planned string // where the API is, or will be once it is served
}

// Addresses returns where the listeners are now.
func (l *Listeners) Addresses() Addresses {
	wanted, _ := l.options.Wanted()
	l.mu.Lock()
	defer l.mu.Unlock()
	return Addresses{
		API: l.api.bound.url(), Local: cmp.Or(l.local.bound, l.api.bound).url(), Metrics: l.metrics.bound.url(), Planned: cmp.Or(l.api.bound, wanted).url(),
	}
}
