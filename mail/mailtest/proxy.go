package mailtest

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"sync"
)

// Line is one line on its way through a [Proxy]. A rule may change it.
type Line struct {
	Text       string // with its line ending; emptied, the line is swallowed
	FromClient bool
	Answer     string // sent back to whoever sent the line
	Cut        bool   // ends the connection, after the line has gone
}

// Proxy stands between Correo and a server, inside TLS, and lets a test play a
// provider's quirks and a network's faults.
type Proxy struct {
	URL string
	// Commands is every line that clients have sent.
	Commands Log[string]

	mu    sync.Mutex
	rule  func(*Line)
	down  bool
	links map[*link]struct{}
}

type link struct {
	client, server net.Conn
	stalled        bool
}

// Proxy starts a proxy for the server at url.
func (s *Server) Proxy(url string) *Proxy {
	target := s.Account(url).Server
	listener, err := tls.Listen("tcp", "127.0.0.1:0", s.Cert.Server())
	Must(s.t, err)
	p := &Proxy{URL: string(target.Protocol) + "s://" + listener.Addr().String(), links: map[*link]struct{}{}}
	var pumps sync.WaitGroup
	pumps.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := tls.Dial("tcp", target.Addr(), s.Cert.Client())
			if err != nil {
				client.Close()
				continue
			}
			l := &link{client: client, server: server}
			p.mu.Lock()
			p.links[l] = struct{}{}
			if p.down {
				l.close()
			}
			p.mu.Unlock()
			pumps.Go(func() { p.pump(l, client, server) })
			pumps.Go(func() { p.pump(l, server, client) })
		}
	})
	s.t.Cleanup(func() {
		listener.Close()
		p.SetDown(true)
		pumps.Wait()
	})
	return p
}

func (p *Proxy) pump(l *link, from, to net.Conn) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
		l.close()
	}()
	for reader := bufio.NewReader(from); ; {
		text, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		line := Line{Text: text, FromClient: from == l.client}
		if line.FromClient {
			p.Commands.Add(text)
		}
		p.mu.Lock()
		if l.stalled {
			line.Text = ""
		} else if p.rule != nil {
			p.rule(&line)
		}
		p.mu.Unlock()
		// A failed write shows as a failed read on one side or the other.
		_, _ = io.WriteString(to, line.Text)
		_, _ = io.WriteString(from, line.Answer)
		if line.Cut {
			return
		}
	}
}

func (l *link) close() {
	for _, conn := range []net.Conn{l.client, l.server} {
		conn.(*tls.Conn).NetConn().Close()
	}
}

// SetRule has every line shown to rule, one at a time.
func (p *Proxy) SetRule(rule func(*Line)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
}

// Stall silently stops forwarding on the connections that are open now.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.stalled = true
	}
}

// SetDown cuts every connection, and new ones too for as long as down is true.
func (p *Proxy) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
	for l := range p.links {
		l.close()
	}
}
