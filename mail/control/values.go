package control

import (
	"correo/agents/directory"
	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/outbox"
)

// Outcome says in plain sentences what now holds and how to undo it.
type Outcome struct {
	Text string `json:"message"`
}

// Connection is a mailbox to connect.
type Connection struct {
	// Mailbox needs only an Address; servers left empty are discovered. Aliases
	// and the like carry over when the same address is connected again.
	Mailbox config.Mailbox `json:"mailbox"`
	// Password is taken as pasted. Empty means the sign-in begun by BeginOAuth
	// if Mailbox.OAuth is set, and otherwise the stored password.
	Password string `json:"password"`
	// Default, if set, becomes the default agent once the mailbox is connected.
	Default string `json:"default,omitempty"`
}

// Connected is the result of Connect.
type Connected struct {
	Outcome
	Address string `json:"address"`
	IMAP    string `json:"imap"`
	SMTP    string `json:"smtp"`
	// SendError holds the server's words when only reading works.
	SendError string `json:"send_error,omitempty"`
	Secrets   string `json:"secrets"` // "keyring" or "file"
	Phrase    string `json:"pairing_phrase"`
}

// OAuthStart begins a sign-in with the operator's own client.
type OAuthStart struct {
	Address      string       `json:"address"`
	Client       config.OAuth `json:"client"`
	ClientSecret string       `json:"client_secret"` // Google's desktop clients have one
	Device       bool         `json:"device"`        // a code to type elsewhere; Microsoft only
}

// OAuthPrompt is the page to open, and with a device sign-in the code to type there.
type OAuthPrompt struct {
	URL  string `json:"url"`
	Code string `json:"code,omitempty"`
}

// AgentAdded is the result of AddAgent.
type AgentAdded struct {
	Outcome
	Name    string `json:"name"`
	Address string `json:"address"`
	Token   string `json:"token,omitempty"` // a pull agent's, shown this once
	Setup   string `json:"setup,omitempty"` // lines to paste into MCP clients
}

// Preset is a coding tool that can be an agent.
type Preset struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Installed bool   `json:"installed"`
}

// Prompt is the operator's own request to an agent.
type Prompt struct {
	Agent  string `json:"agent"`
	Text   string `json:"text"`
	Thread string `json:"thread,omitempty"` // empty begins a conversation
	// Input is given to the agent as data, under the text.
	Input string `json:"input,omitempty"`
	// MailTo, if set, get the answer as a new mail under Subject. The limits then apply.
	MailTo  []string `json:"mail_to,omitempty"`
	Subject string   `json:"subject,omitempty"`
}

// Asked is the result of Ask.
type Asked struct {
	Outcome
	Thread string `json:"thread"`
	Turn   int64  `json:"turn"`
}

// CarrierChoice is a carrier and, optionally, the value of its key.
type CarrierChoice struct {
	Carrier config.Carrier `json:"carrier"` // Name "smtp" or "" is the mailbox's own server
	Key     string         `json:"key_value"`
	// IfWorking checks it first, and changes nothing if that fails.
	IfWorking bool `json:"if_working,omitempty"`
}

// CarrierSet is the result of SetCarrier.
type CarrierSet struct {
	Outcome
	Working bool `json:"working"`
}

// Secret is a key and the name that config.yaml knows it by.
type Secret struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Check is one of the doctor's findings.
type Check struct {
	Name   string      `json:"name"`
	Result CheckResult `json:"result"`
	Detail string      `json:"detail"`
	Remedy string      `json:"remedy,omitempty"`
}

// CheckResult is how a check came out.
type CheckResult string

// A warning is worth knowing; a failure stops mail.
const (
	Pass CheckResult = "ok"
	Warn CheckResult = "warning"
	Fail CheckResult = "failed"
)

// Backup asks for a copy of the home in a new folder.
type Backup struct {
	Dir     string `json:"dir"` // absolute
	Secrets bool   `json:"secrets"`
}

// Variable is a secret's name, and its place: "keyring", "file", or "" if it is not stored.
type Variable struct {
	Name  string `json:"name"`
	Place string `json:"place"`
}

// Thread names one conversation.
type Thread struct {
	Agent  string `json:"agent"`
	Thread string `json:"thread"`
}

// Line is one message of a conversation and, if it was mailed, what became of it.
type Line struct {
	history.Line
	Cc       []string      `json:"cc,omitempty"` // of a mail that came in
	Delivery *outbox.Entry `json:"delivery,omitempty"`
}

// Key is a new key, shown this once.
type Key struct {
	Outcome
	ID    string `json:"id"`
	Value string `json:"key"`
	API   string `json:"api"`
}

// Enrolled is a process's place in the directory, and where to use its token.
type Enrolled struct {
	directory.Enrolled
	API string `json:"api"`
}

// Assignment is a new value for a setting. An empty one is its default.
type Assignment struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// AgentHost is an entry for an agent's hosts.
type AgentHost struct {
	Agent string `json:"agent"`
	Host  string `json:"host"`
}
