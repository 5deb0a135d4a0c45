// Package proxy is a turn's only way out of its sandbox. It lets plain HTTP and CONNECT through by
// host and port, and never opens TLS. A name that is refused is never looked up.
//
// Its listeners are made inside the turn's own network, and handed out to it. So it opens no port
// on this machine, and no other process can find it.
package proxy

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"sync"

	"correo/agents/base/textutil"
)

// Refusal is a host that a turn was kept from.
type Refusal struct {
	Host string `json:"host"` // as an entry would name it
	// Private marks one that is not known to be on the public internet. Only the operator can allow it.
	Private bool `json:"private,omitempty"`
	// Quiet marks one that a tool calls of its own accord, and does without.
	Quiet bool `json:"quiet,omitempty"`
}

// WorthTelling leaves out the quiet ones.
func WorthTelling(refusals []Refusal) []Refusal {
	return slices.DeleteFunc(slices.Clone(refusals), func(r Refusal) bool { return r.Quiet })
}

// Describe tells an operator which hosts an agent was refused, and how to allow one. It is "" if none is worth telling.
func Describe(agent string, refusals []Refusal) string {
	var names []string
	for _, refusal := range WorthTelling(refusals) {
		names = append(names, refusal.Host)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("was refused %s; to allow one, run `correo agent allow-host %s HOST`", textutil.Few(names), agent)
}

// Proxy serves one turn. Set it up before [Proxy.Serve].
type Proxy struct {
	Listed Hosts // by the operator, or for the tool
	Opened Hosts // by a sender
	Quiet  Hosts // whose refusal is not worth telling
	// Advice follows the reason for a refusal, and tells a model what to do.
	Advice string
	// Upstream returns the operator's own proxy for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Step hears once of each host that is reached or refused.
	Step func(line string)

	mu       sync.Mutex
	told     map[string]bool
	refusals []Refusal
}

// maxTold bounds the hosts that Correo remembers a turn to have reached, and those that it was refused.
const maxTold = 200

// Refusals lists the hosts that the turn was kept from, in order.
func (p *Proxy) Refusals() []Refusal {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refusals)
}

func (p *Proxy) tell(line string, refusal *Refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := len(p.told) - len(p.refusals)
	if refusal != nil {
		count = len(p.refusals)
	}
	if p.told[line] || count >= maxTold {
		return
	}
	if p.told == nil {
		p.told = map[string]bool{}
	}
	p.told[line] = true
	if refusal != nil {
		p.refusals = append(p.refusals, *refusal)
	}
	p.Step(line)
}

// Forwards returns the listed ports on this machine, by the addresses at which a turn must find them.
func (p *Proxy) Forwards() map[string]Host {
	forwards := map[string]Host{}
	for _, host := range p.Listed {
		switch {
		case host.Name == "localhost":
			forwards[Host{"127.0.0.1", host.Port}.String()] = host
			forwards[Host{"::1", host.Port}.String()] = host
		case host.isLoopback():
			forwards[host.String()] = host
		}
	}
	return forwards
}

// Serve serves until ctx ends, and then closes every connection. A listener at one of the
// [Proxy.Forwards] leads straight to that port. Any other speaks as a proxy.
func (p *Proxy) Serve(ctx context.Context, listeners []net.Listener) {
	var serving sync.WaitGroup
	defer serving.Wait()
	forwards := p.Forwards()
	slots := make(chan struct{}, maxConnections)
	for _, listener := range listeners {
		context.AfterFunc(ctx, func() { listener.Close() })
		limited := limitListener{listener, slots, ctx.Done()}
		if host, forwarded := forwards[listener.Addr().String()]; forwarded {
			serving.Go(func() { p.forward(ctx, limited, host) })
		} else {
			serving.Go(func() { p.serveHTTP(ctx, limited) })
		}
	}
}

func (p *Proxy) forward(ctx context.Context, listener net.Listener, to Host) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			if outside, err := dialer.DialContext(ctx, "tcp", to.String()); err == nil {
				p.reached(to)
				splice(ctx, inside, inside, outside)
			}
		}()
	}
}

// splice copies both ways until both have ended, or ctx has. from is what is left to read of inside.
func splice(ctx context.Context, inside net.Conn, from io.Reader, outside net.Conn) {
	closeBoth := func() {
		inside.Close()
		outside.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to net.Conn, from io.Reader) {
		_, err := io.Copy(to, from)
		half, ok := to.(interface{ CloseWrite() error })
		if err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	var sending sync.WaitGroup
	sending.Go(func() { pass(outside, from) })
	pass(inside, outside)
	sending.Wait()
}
