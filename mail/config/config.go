// Package config reads and writes config.yaml, and says where a home's files are.
//
// The file is the operator's: it is read as people really save it, a fault is
// reported with its line and its fix, and a write is atomic and changes only
// the lines that it must, so comments and layout stay. It never holds a secret.
//
// Writes patch the file's own lines, because no YAML library's round trip keeps
// blank lines, list styles, or a comment's place in a list that has changed.
package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"correo/agents/base/remedy"
)

// NoAgent as default_agent leaves untagged mail unread.
const NoAgent = "none"

// DefaultListen is where agents find HTTP and MCP.
const DefaultListen = "127.0.0.1:7465"

// Config is config.yaml. Addresses and URLs are in their clean form once parsed.
type Config struct {
	Mailbox        Mailbox    `yaml:"mailbox,omitempty" json:"mailbox"`
	Carrier        Carrier    `yaml:"carrier,omitempty" json:"carrier"`
	Allow          Entries    `yaml:"allow,omitempty" json:"allow"`
	DefaultAgent   string     `yaml:"default_agent,omitempty" json:"default_agent"`
	Agents         []Agent    `yaml:"agents,omitempty" json:"agents"`
	Schedules      []Schedule `yaml:"schedules,omitempty" json:"schedules,omitempty"`
	Alerts         string     `yaml:"alerts,omitempty" json:"alerts,omitempty"` // the address that hears of problems
	Limits         Limits     `yaml:"limits,omitempty" json:"limits"`
	Listen         string     `yaml:"listen,omitempty" json:"listen"`
	ListenTLS      KeyPair    `yaml:"listen_tls,omitempty" json:"listen_tls"`
	ListenInsecure bool       `yaml:"listen_insecure,omitempty" json:"listen_insecure"`
	Metrics        string     `yaml:"metrics,omitempty" json:"metrics"`
}

// Mailbox is the one mailbox that serves every agent.
type Mailbox struct {
	Address          string  `yaml:"address,omitempty" json:"address"`
	IMAP             string  `yaml:"imap,omitempty" json:"imap"`
	SMTP             string  `yaml:"smtp,omitempty" json:"smtp"`
	Login            string  `yaml:"login,omitempty" json:"login,omitempty"`
	Authserv         string  `yaml:"authserv,omitempty" json:"authserv,omitempty"`
	Aliases          Entries `yaml:"aliases,omitempty" json:"aliases"`
	AcceptSPF        bool    `yaml:"accept_spf,omitempty" json:"accept_spf"`
	AcceptUnsignedTo bool    `yaml:"accept_unsigned_to,omitempty" json:"accept_unsigned_to"`
	AcceptInternal   bool    `yaml:"accept_internal,omitempty" json:"accept_internal"`
	InternalDomains  Words   `yaml:"internal_domains,omitempty,flow" json:"internal_domains,omitempty"`
	Signers          Signers `yaml:"signers,omitempty" json:"signers,omitempty"`
	CAFile           string  `yaml:"ca_file,omitempty" json:"ca_file,omitempty"`
	OAuth            OAuth   `yaml:"oauth,omitempty" json:"oauth,omitzero"`
}

// Signers names, for a domain, the tenant whose default key stands for it.
type Signers map[string]string

// OAuth is the operator's own client at Google or Microsoft.
type OAuth struct {
	Provider  string `yaml:"provider,omitempty" json:"provider"`
	ClientID  string `yaml:"client_id,omitempty" json:"client_id"`
	Tenant    string `yaml:"tenant,omitempty" json:"tenant,omitempty"`
	AuthURL   string `yaml:"auth_url,omitempty" json:"auth_url,omitempty"`
	TokenURL  string `yaml:"token_url,omitempty" json:"token_url,omitempty"`
	DeviceURL string `yaml:"device_url,omitempty" json:"device_url,omitempty"`
}

// Carrier is the way out for replies. Without a name it is the mailbox's own SMTP.
type Carrier struct {
	Name   string `yaml:"name,omitempty" json:"name"`
	Domain string `yaml:"domain,omitempty" json:"domain,omitempty"`
	Key    string `yaml:"key,omitempty" json:"key,omitempty"` // a secret's name, never its value
	Region string `yaml:"region,omitempty" json:"region,omitempty"`
	URL    string `yaml:"url,omitempty" json:"url,omitempty"`
}

// Agent is one agent, run by exactly one of Command, Preset, ACP, Model and Pull.
type Agent struct {
	Name         string      `yaml:"name" json:"name"`
	Command      Words       `yaml:"command,omitempty,flow" json:"command,omitempty"`
	Preset       string      `yaml:"preset,omitempty" json:"preset,omitempty"`
	ToolModel    string      `yaml:"tool_model,omitempty" json:"tool_model,omitempty"`
	ACP          Words       `yaml:"acp,omitempty,flow" json:"acp,omitempty"` // a command that speaks the Agent Client Protocol
	Model        Model       `yaml:"model,omitempty" json:"model,omitzero"`
	Pull         bool        `yaml:"pull,omitempty" json:"pull,omitempty"`
	Access       string      `yaml:"access,omitempty" json:"access,omitempty"`
	Dir          string      `yaml:"dir,omitempty" json:"dir,omitempty"`
	Workspace    string      `yaml:"workspace,omitempty" json:"workspace,omitempty"`
	Base         string      `yaml:"base,omitempty" json:"base,omitempty"`
	Setup        Words       `yaml:"setup,omitempty,flow" json:"setup,omitempty"`
	Push         string      `yaml:"push,omitempty" json:"push,omitempty"` // a remote of Dir
	Sandbox      string      `yaml:"sandbox,omitempty" json:"sandbox,omitempty"`
	SandboxRead  Words       `yaml:"sandbox_read,omitempty,flow" json:"sandbox_read,omitempty"`
	SandboxWrite Words       `yaml:"sandbox_write,omitempty,flow" json:"sandbox_write,omitempty"`
	Network      string      `yaml:"network,omitempty" json:"network,omitempty"`
	Hosts        Words       `yaml:"hosts,omitempty,flow" json:"hosts,omitempty"`
	Instructions string      `yaml:"instructions,omitempty" json:"instructions,omitempty"`
	Env          Words       `yaml:"env,omitempty,flow" json:"env,omitempty"` // names, never values
	Review       bool        `yaml:"review,omitempty" json:"review,omitempty"`
	Reviewer     string      `yaml:"reviewer,omitempty" json:"reviewer,omitempty"` // implies Review
	Parallel     int         `yaml:"parallel,omitempty" json:"parallel,omitempty"`
	Steer        bool        `yaml:"steer,omitempty" json:"steer,omitempty"`
	Verify       bool        `yaml:"verify,omitempty" json:"verify,omitempty"`
	Description  string      `yaml:"description,omitempty" json:"description,omitempty"`
	Capabilities Words       `yaml:"capabilities,omitempty,flow" json:"capabilities,omitempty"`
	Limits       AgentLimits `yaml:"limits,omitempty" json:"limits,omitzero"`
}

// The values of [Agent.Workspace]. Left out, it is dir.
const (
	WorkspaceDir   = "dir"   // every conversation works in the agent's dir
	WorkspaceClone = "clone" // each works in a clone of that
)

// Clones reports whether each of the agent's conversations has a clone.
func (a Agent) Clones() bool { return a.Workspace == WorkspaceClone }

// Reviewed reports whether its answers wait as drafts.
func (a Agent) Reviewed() bool { return a.Review || a.Reviewer != "" }

// DropWorkspace has it work in its dir.
func (a *Agent) DropWorkspace() { a.Workspace, a.Base, a.Setup, a.Push = "", "", nil, "" }

// The values of [Agent.Sandbox]. Left out, it is shared.
const (
	SandboxShared  = "shared"  // a turn sees the operator's files, but not Correo's
	SandboxPrivate = "private" // a turn sees an empty home
)

// The values of [Agent.Network]. Left out, it is open.
const (
	NetworkOpen   = "open"
	NetworkListed = "listed" // a turn reaches only its hosts, and its tool's own
	NetworkAsk    = "ask"    // and those that a sender opens
)

// LimitsNetwork reports whether its turns are behind a proxy.
func (a Agent) LimitsNetwork() bool { return a.Network == NetworkListed || a.Network == NetworkAsk }

// Model is an OpenAI-compatible chat endpoint.
type Model struct {
	URL  string `yaml:"url,omitempty" json:"url"`
	Name string `yaml:"name,omitempty" json:"name"`
	Key  string `yaml:"key,omitempty" json:"key,omitempty"` // a secret's name
}

// AgentLimits are one agent's own. Zero leaves the common limit, or none.
type AgentLimits struct {
	TurnsPerDay        int      `yaml:"turns_per_day,omitempty" json:"turns_per_day,omitempty"`
	ThreadTurnsPerHour int      `yaml:"thread_turns_per_hour,omitempty" json:"thread_turns_per_hour,omitempty"`
	TurnTimeout        Duration `yaml:"turn_timeout,omitempty" json:"turn_timeout,omitempty"`
	CostPerDay         float64  `yaml:"cost_per_day,omitempty" json:"cost_per_day,omitempty"`
	TokensPerDay       int      `yaml:"tokens_per_day,omitempty" json:"tokens_per_day,omitempty"`
}

// Limits bind all agents together. Zero means the default.
type Limits struct {
	TurnsPerDay        int      `yaml:"turns_per_day,omitempty" json:"turns_per_day"`
	ThreadTurnsPerHour int      `yaml:"thread_turns_per_hour,omitempty" json:"thread_turns_per_hour"`
	TurnTimeout        Duration `yaml:"turn_timeout,omitempty" json:"turn_timeout"`
	MessageMB          int      `yaml:"message_mb,omitempty" json:"message_mb"`
	VerifyTimeout      Duration `yaml:"verify_timeout,omitempty" json:"verify_timeout"`
	KeepDays           int      `yaml:"keep_days,omitempty" json:"keep_days"`
	NoteAfter          Duration `yaml:"note_after,omitempty" json:"note_after,omitempty"` // zero sends no note
}

// KeyPair names the PEM files of a TLS server.
type KeyPair struct {
	Cert string `yaml:"cert,omitempty" json:"cert,omitempty"`
	Key  string `yaml:"key,omitempty" json:"key,omitempty"`
}

// InForce fills in the defaults.
func (l Limits) InForce() Limits {
	return Limits{
		TurnsPerDay:        cmp.Or(l.TurnsPerDay, 200),
		ThreadTurnsPerHour: cmp.Or(l.ThreadTurnsPerHour, 20),
		TurnTimeout:        cmp.Or(l.TurnTimeout, Duration(15*time.Minute)),
		MessageMB:          cmp.Or(l.MessageMB, 25),
		VerifyTimeout:      cmp.Or(l.VerifyTimeout, Duration(10*time.Minute)),
		KeepDays:           cmp.Or(l.KeepDays, 90),
		NoteAfter:          l.NoteAfter,
	}
}

// Default is the agent that gets untagged mail, or "" if none does.
func (c *Config) Default() string {
	switch {
	case c.DefaultAgent == NoAgent || len(c.Agents) == 0:
		return ""
	case c.DefaultAgent == "":
		return c.Agents[0].Name
	}
	return c.DefaultAgent
}

// Agent returns the agent of that name, or nil.
func (c *Config) Agent(name string) *Agent {
	if i := slices.IndexFunc(c.Agents, func(a Agent) bool { return a.Name == name }); i >= 0 {
		return &c.Agents[i]
	}
	return nil
}

// NoSuchAgent is the error for a name that is no agent's.
func NoSuchAgent(name string) error {
	return remedy.Wrap(fmt.Errorf("there is no agent %q", name), "`correo agent ls` lists them")
}
