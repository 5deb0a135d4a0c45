package control

import (
	"encoding/json"
	"time"

	"correo/agents/turns"
	"correo/mail/config"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/health"
	"correo/mail/outbox"
)

// Status is the snapshot that screens draw and `correo status` prints. Its text
// may come from strangers, so clean it before it reaches a terminal.
type Status struct {
	Running bool      `json:"running"` // false when only the stored state was read
	Started time.Time `json:"started_at,omitzero"`

	ConfigFile string `json:"config_file"`
	// Health is the one list of problems, the gravest first. All is well when it is empty.
	Health []health.Problem `json:"health"`
	// Problems are the same in words, less those that Running, Mailbox and Sending show.
	Problems []string `json:"problems"`
	Secrets  string   `json:"secrets"` // "keyring" or "file"

	Mailbox MailboxStatus `json:"mailbox"`
	Sending SendingStatus `json:"sending"`
	SignIn  SignIn        `json:"sign_in,omitzero"`

	Allow []string `json:"allow"`
	// Phrase is set while the list is empty.
	Phrase string `json:"pairing_phrase"`
	// PairingRefused says why the last mail with the phrase was dropped.
	PairingRefused string `json:"pairing_refused,omitempty"`
	// PairingDrop is that mail's id among the drops, and PairingFix the setting that would let it in.
	PairingDrop int64    `json:"pairing_drop,omitempty"`
	PairingFix  gate.Fix `json:"pairing_cure,omitzero"`

	Alerts       string        `json:"alerts,omitempty"`
	DefaultAgent string        `json:"default_agent"` // "" when untagged mail is left alone
	Agents       []AgentStatus `json:"agents"`
	Paused       []string      `json:"paused"` // the names of those that start no turn
	Confinement  Confinement   `json:"confinement"`
	API          string        `json:"api"` // base URL of HTTP and MCP, "" when not listening
	// LocalAPI is the same in plain HTTP on loopback. It differs from API behind TLS or a busy port.
	LocalAPI string `json:"local_api"`
	// Intake is where `serve --embedded` takes SMTP.
	Intake string `json:"smtp_listen,omitempty"`

	// Counted since the engine started.
	Admitted int         `json:"admitted"`
	Answered int         `json:"answered"`
	Dropped  int         `json:"dropped"`
	Drops    []feed.Drop `json:"drops"`
	// Counted by day, through restarts.
	Today      feed.Today   `json:"today"`
	DropTotals []feed.Total `json:"drop_totals"`
	// Traffic has one entry for each of the last sixty minutes, oldest first.
	Traffic []feed.Minute `json:"traffic,omitempty"`
}

// Update is what has changed since a cursor: see [feed.Changes].
type Update struct {
	Cursor feed.Cursor  `json:"cursor"`
	Status Status       `json:"status"`
	Events []feed.Event `json:"events"`
	Reset  bool         `json:"reset"`
}

// MailboxState is how reading is doing.
type MailboxState string

// The states of reading.
const (
	Off        MailboxState = "off"
	Connecting MailboxState = "connecting"
	Watching   MailboxState = "watching"
	Failing    MailboxState = "failing"
)

// MailboxStatus is the mailbox's settings and the health of reading it.
type MailboxStatus struct {
	config.Mailbox
	State       MailboxState `json:"state"`
	Error       string       `json:"error,omitempty"`
	LastSuccess time.Time    `json:"last_success,omitzero"`
	RetryAt     time.Time    `json:"retry_at,omitzero"`
	Polling     bool         `json:"polling"` // the server has no IDLE, or that announces nothing
	Folders     []string     `json:"folders,omitempty"`
}

// SendingState is how sending is doing.
type SendingState string

// The states of sending.
const (
	SendingOff     SendingState = "off"
	SendingReady   SendingState = "ready"
	SendingFailing SendingState = "failing"
)

// SendingStatus is the carrier's settings and the health of sending.
type SendingStatus struct {
	// Carrier has its defaults filled in: Name "smtp", or the key's usual name.
	Carrier config.Carrier `json:"carrier"`
	HasKey  bool           `json:"has_key"`
	State   SendingState   `json:"state"`
	Error   string         `json:"error,omitempty"` // in the carrier's words
	Notes   []string       `json:"notes,omitempty"` // a send-only key, tracking left on
	// Counts is how many replies are in each state.
	Counts map[outbox.State]int `json:"counts"`
	// Replies is the latest few, and those that failed or bounced, newest first.
	Replies []outbox.Entry `json:"replies"`
}

// Step is how far one sign-in of Connect has come.
type Step string

// The zero Step has not begun.
const (
	Trying Step = "trying"
	Worked Step = "ok"
)

// SignIn is the progress of a Connect that is under way.
type SignIn struct {
	Reading Step `json:"reading"`
	Sending Step `json:"sending"`
}

// AgentStatus is one agent of config.yaml.
type AgentStatus struct {
	config.Agent
	Address string `json:"address"` // "" without a mailbox
	Default bool   `json:"default"`
	turns.Status
}

// Confinement says which protections a turn runs under.
type Confinement struct {
	Sandboxed     bool   `json:"sandboxed"`
	Detail        string `json:"detail"`
	Remedy        string `json:"remedy,omitempty"`
	LimitsNetwork bool   `json:"limits_network"`
}

// UnmarshalJSON also reads the status of an engine of the first release.
func (s *Status) UnmarshalJSON(data []byte) error {
	type plain Status
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	if s.Health == nil {
		s.Health = s.olderHealth()
	}
	return nil
}

// olderHealth makes the list of problems for an engine of the first release, which has none.
// An upgrade leaves such an engine running, and its faults must not pass for health.
func (s Status) olderHealth() (all []health.Problem) {
	add := func(stands bool, kind health.Kind, cause string) {
		if stands {
			all = append(all, health.Problem{Kind: kind, Cause: cause})
		}
	}
	add(s.Mailbox.State == Off, health.NoMailbox, "no mailbox is connected")
	add(s.Mailbox.State == Connecting, health.Connecting, "still connecting to the mailbox")
	add(s.Mailbox.State == Failing, health.Reading, "cannot read mail: "+s.Mailbox.Error)
	add(s.Sending.State == SendingFailing, health.Sending, "cannot send: "+s.Sending.Error)
	for _, problem := range s.Problems {
		add(true, health.Config, problem)
	}
	return all
}
