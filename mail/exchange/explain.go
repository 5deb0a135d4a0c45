package exchange

import (
	"bytes"
	"context"
	"net"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"correo/agents/base/remedy"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/gate"
	"correo/mail/message"
)

// Explanation is what the gate and the reader make of a saved message.
type Explanation struct {
	Admitted bool        `json:"admitted"`
	Reason   gate.Reason `json:"reason"`
	Detail   string      `json:"detail,omitempty"` // the tag that names no agent
	Why      string      `json:"why,omitempty"`
	From     string      `json:"from"`
	Agents   []string    `json:"agents"`
	Subject  string      `json:"subject"`
	// Text is the sender's new words, and Quoted the history and forwarded text.
	Text        string `json:"text"`
	Quoted      string `json:"quoted"`
	Attachments []File `json:"attachments"`
}

// File is an attachment, without its content.
type File struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

// Explain judges a saved message by the settings alone, and changes nothing. So
// it knows of no duplicates, threads or pairing phrase.
func Explain(ctx context.Context, c *config.Config, saved []byte) (Explanation, error) {
	x := Explanation{Agents: []string{}, Attachments: []File{}}
	raw, err := decodeSaved(saved)
	if err != nil {
		x.Reason, x.Why = gate.Malformed, err.Error()
		return x, nil
	}
	if m, err := message.Read(raw); err == nil {
		x.Subject, x.Text, x.Quoted = m.Subject, m.Text, m.Quoted()
		for _, a := range m.Attachments {
			x.Attachments = append(x.Attachments, File{a.Name, len(a.Data)})
		}
	}
	header, err := message.ReadHeader(raw)
	if err != nil {
		x.Reason, x.Why = gate.Malformed, err.Error()
		return x, nil
	}
	g := gate.Gate{Policy: settings.Policy(c), LookupTXT: func(name string) ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, keyTimeout)
		defer cancel()
		return net.DefaultResolver.LookupTXT(ctx, name)
	}}
	if tags := g.RunTags(header); len(tags) > 0 {
		x.Reason, x.Detail, x.Why = gate.NoAgent, tags[0], "Its tag belongs to a verification run, whose mail never starts a turn."
		return x, nil
	}
	v, err := g.Judge(&gate.Mail{Header: header, Size: int64(len(raw)), LastTry: true, Body: func() ([]byte, error) { return raw, nil }})
	x.Admitted, x.Reason, x.Detail, x.From = v.Reason == "", v.Reason, v.Tag, v.From.String()
	x.Why = strings.TrimSpace(v.Why)
	if x.Why == "" {
		x.Why = v.Reason.Meaning()
	}
	if x.Admitted {
		x.Agents = v.Agents
	}
	return x, err
}

// decodeSaved undoes what an editor adds to a message: a byte order mark or UTF-16, and blank lines on top.
func decodeSaved(saved []byte) ([]byte, error) {
	raw, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // decoders replace, and do not fail
	if bytes.ContainsRune(raw, '\r') && !bytes.ContainsRune(raw, '\n') {
		return nil, remedy.New("the mail's lines end in CR alone", "save it with LF or CRLF line ends")
	}
	return bytes.TrimLeft(raw, " \t\r\n"), nil
}
