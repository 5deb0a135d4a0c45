package tool

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/sandbox"
	"correo/agents/sandbox/proxy"
)

// Network is what a tool needs to reach, where a turn's network is limited.
type Network struct {
	// Hosts are its makers' own, for the model and for renewing a sign-in.
	Hosts []string
	// Endpoints are the variables and keys with which the operator can give it another.
	Endpoints []string
	// Settings returns the files that hold such keys. None is one that a private turn can change.
	Settings func(*Setup) []string
	// More returns the hosts that follow from the operator's other choices.
	More func(*Setup, Choices) []string
	// Telemetry is what it calls of its own accord, and does without.
	Telemetry []string
}

// Choices are what the operator has set for a tool, in its environment and its files.
type Choices struct {
	env  sandbox.Env
	text string
}

var commentLine = lazyregexp.New(`(?m)^\s*(#|//).*$`)

// HostsFor returns the hosts that the tool needs, as the operator has set it up.
func (n Network) HostsFor(s *Setup) proxy.Hosts {
	choices := Choices{env: s.Sandbox.Env}
	if n.Settings != nil {
		choices.text = commentLine().ReplaceAllString(readAll(n.Settings(s)), "")
	}
	if s.Model != "" { // it may name a provider
		choices.text += "\nmodel = " + s.Model
	}
	hosts := proxy.ParseAll(n.Hosts...)
	if n.More != nil {
		hosts = append(hosts, proxy.ParseAll(n.More(s, choices)...)...)
	}
	for _, key := range n.Endpoints {
		for _, value := range choices.all(key) {
			hosts = append(hosts, endpointIn(value)...)
		}
	}
	return hosts
}

func readAll(paths []string) (text string) {
	for _, path := range paths {
		data, _ := os.ReadFile(path) // the operator has few of them
		text += string(data) + "\n"
	}
	return text
}

var fromVariable = lazyregexp.New(`\{env:(\w+)\}`)

// all returns the values of a variable or key. JSON, TOML, YAML and .env all write one alike enough.
func (c Choices) all(key string) (values []string) {
	if value := c.env.Get(key); value != "" {
		values = append(values, value)
	}
	assigned := regexp.MustCompile(`(?:^|[\s{,."'])` + regexp.QuoteMeta(key) + `["']?\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|([^\s,}]+))`)
	for _, match := range assigned.FindAllStringSubmatch(c.text, -1) {
		value := match[1] + match[2] + match[3]
		values = append(values, fromVariable().ReplaceAllStringFunc(value, func(reference string) string {
			return c.env.Get(fromVariable().FindStringSubmatch(reference)[1])
		}))
	}
	return values
}

// first returns the first value of any of some keys, or "".
func (c Choices) first(keys ...string) string {
	for _, key := range keys {
		if values := c.all(key); len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

func (c Choices) isOn(key string) bool {
	return !slices.Contains([]string{"", "0", "false"}, c.first(key))
}

func endpointIn(value string) proxy.Hosts {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	endpoint, err := url.Parse(value)
	if err != nil {
		return nil
	}
	host, err := proxy.HostOf(endpoint)
	if err != nil {
		return nil
	}
	return proxy.ParseAll(host.String())
}

func bedrockHosts(c Choices) []string {
	region := cmp.Or(c.first("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1")
	hosts := []string{"sts.amazonaws.com"}
	for _, service := range []string{"bedrock-runtime", "bedrock", "sts", "oidc", "portal.sso"} {
		hosts = append(hosts, service+"."+region+".amazonaws.com")
	}
	return hosts
}

func vertexHosts(c Choices) []string {
	hosts := []string{"aiplatform.googleapis.com", "oauth2.googleapis.com"}
	if region := c.first("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION", "GOOGLE_VERTEX_LOCATION"); region != "" {
		hosts = append(hosts, region+"-aiplatform.googleapis.com")
	}
	return hosts
}
