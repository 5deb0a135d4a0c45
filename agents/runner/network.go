package runner

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"correo/agents/runner/tool"
	"correo/agents/sandbox"
	"correo/agents/sandbox/proxy"
)

// Network is what an agent's turns may reach. With the zero value, that is everything.
type Network struct {
	Limited bool
	Asks    bool // a sender may open a host that was refused
	Hosts   []string
}

// limitNetwork puts the turn behind a proxy of its own. A tool adds its hosts to that.
func (j *job) limitNetwork() {
	network := j.spec.Network
	if !network.Limited {
		return
	}
	p := &proxy.Proxy{Listed: proxy.ParseAll(network.Hosts...), Upstream: j.upstream(), Step: j.log.Step, Advice: j.networkAdvice()}
	if network.Asks {
		p.Opened = proxy.ParseAll(j.turn.Opened...)
	}
	if api, err := url.Parse(j.turn.API); err == nil {
		p.Listed = append(p.Listed, proxy.ParseAll(api.Host)...)
	}
	j.Sandbox.Proxy = p
	j.turn.Prompt = "[Correo] Your network reaches only some hosts, through the proxy in HTTP_PROXY. It answers 403 for any other. " +
		"Your localhost is your own, but for the ports that the operator has listed. " + p.Advice + "\n" + j.turn.Prompt
}

func (j *job) networkAdvice() string {
	if j.spec.Network.Asks && j.turn.ByMail {
		return "Do not look for a way round. If you need a host, say so in your answer: the sender can reply /open HOST."
	}
	return "Do not look for a way round. If you need a host, say so in your answer: the operator can list it."
}

// upstream is the proxy that the agent's env names, or else the engine's own. Its password stays outside the sandbox.
func (j *job) upstream() func(*url.URL) (*url.URL, error) {
	setting := func(name string) string {
		lower := strings.ToLower(name)
		return cmp.Or(j.Sandbox.Env.Get(name), j.Sandbox.Env.Get(lower), os.Getenv(name), os.Getenv(lower))
	}
	all := setting("ALL_PROXY")
	settings := httpproxy.Config{HTTPProxy: cmp.Or(setting("HTTP_PROXY"), all), HTTPSProxy: cmp.Or(setting("HTTPS_PROXY"), all), NoProxy: setting("NO_PROXY")}
	return settings.ProxyFunc()
}

// allowTool lets a tool reach its model, and renew its sign-in.
func (j *job) allowTool(t tool.Tool) {
	if p := j.Sandbox.Proxy; p != nil {
		p.Listed = append(p.Listed, t.Network.HostsFor(j.Setup)...)
		p.Quiet = proxy.ParseAll(t.Network.Telemetry...)
	}
}

func (j *job) refusedHosts() []proxy.Refusal {
	if j.Sandbox.Proxy == nil {
		return nil
	}
	return j.Sandbox.Proxy.Refusals()
}

// setupSandbox is where a new clone's setup runs. That has the open network. So where the turns' is limited,
// it gets nothing that a turn could have written: no file of the conversation, no sandbox_write, and caches of its own.
func (j *job) setupSandbox() *sandbox.Sandbox {
	box := *j.Sandbox
	if box.Proxy != nil {
		box.Proxy = nil
		box.Mail = ""
		box.Write = nil
		box.Caches = filepath.Join(box.Own, "setup-caches")
	}
	return &box
}
