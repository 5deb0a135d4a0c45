package reply

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/idna"

	"correo/agents/base/textutil"
)

const maxAddress = 254 // RFC 5321 §4.5.3.1.3

const mimeVersion = "MIME-Version"

// fields returns the mail's header, top to bottom.
func (m Mail) fields() ([]Field, error) {
	switch {
	case !validID(m.MessageID):
		return nil, fmt.Errorf("%q is not a message id", m.MessageID)
	case len(m.To) == 0:
		return nil, errors.New("it has no recipient")
	case m.Date.IsZero():
		return nil, errors.New("it has no date")
	}
	fields := []Field{{"Date", m.Date.Format(time.RFC1123Z)}}
	for _, field := range []struct {
		name, display string
		addresses     []string
	}{
		{"From", m.FromName, []string{m.From}},
		{"Reply-To", m.FromName, []string{cmp.Or(m.ReplyTo, m.From)}},
		{"To", "", m.To},
		{"Cc", "", m.Cc},
	} {
		value, err := addressList(textutil.OneLine(field.display), field.addresses)
		if err != nil {
			return nil, fmt.Errorf("in %s, %w", field.name, err)
		} else if value != "" {
			fields = append(fields, Field{field.name, value})
		}
	}
	return slices.Concat(fields, []Field{{"Subject", encodeSubject(m.ReplySubject())}}, m.Headers(), []Field{{mimeVersion, "1.0"}}), nil
}

// encodeSubject encodes more than the standard library does, which passes all
// ASCII through: also a word too long for a line, and text that looks encoded.
// It encodes nothing else, since spam filters count that against a mail.
func encodeSubject(subject string) string {
	unfit := func(word string) bool {
		return len(word) > maxUnfolded || strings.Contains(word, "=?") || !isASCII(word)
	}
	if !slices.ContainsFunc(strings.Fields(subject), unfit) {
		return subject
	}
	var words []string
	for runes := range slices.Chunk([]rune(subject), 11) { // at most 44 bytes, which keeps a word within RFC 2047's 75
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(runes)))+"?=")
	}
	return strings.Join(words, " ")
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// addressList writes addresses, refusing any that is not exactly one.
func addressList(name string, addresses []string) (string, error) {
	written := make([]string, len(addresses))
	for i, address := range addresses {
		parsed, err := mail.ParseAddress("<" + address + ">")
		if err != nil || len(address) > maxAddress || strings.ContainsFunc(address, unicode.IsControl) {
			return "", fmt.Errorf("%q is not an email address", address)
		}
		at := strings.LastIndexByte(parsed.Address, '@') + 1
		if ascii, err := idna.Lookup.ToASCII(parsed.Address[at:]); err == nil && !isASCII(parsed.Address[at:]) {
			parsed.Address = parsed.Address[:at] + ascii
		}
		parsed.Name = name
		written[i] = parsed.String()
		if name == "" {
			written[i] = strings.Trim(written[i], "<>")
		}
	}
	return strings.Join(written, ", "), nil
}
