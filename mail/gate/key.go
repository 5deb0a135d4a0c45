package gate

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"

	"correo/mail/address"
)

// Key is the same for every copy of a proven message. Keys are stored, so how
// they are made must not change.
type Key [16]byte

// keys tell a message by its Message-ID and, where that is missing or unsigned
// and so could be changed in a replay, by what it says.
func (g *Gate) keys(m *Mail, from address.Address, signed proof) (keys []Key, err error) {
	h := m.Header
	id, dates := h.SignedMessageID(), h.Values("Date")
	if id != "" {
		keys = append(keys, keyOf(fmt.Appendf(nil, "%q %q", from, id)))
	}
	if id != "" && (signed.id || len(dates) == 0) {
		return keys, nil
	}
	content := sha256.New()
	fmt.Fprintf(content, "%q %q %q %q ", from, dates[max(len(dates)-1, 0):], h.KeySubject(), specs(recipients(h, "To")))
	if m.Size <= g.MaxBytes {
		raw, err := m.raw()
		if err != nil {
			return nil, err
		}
		writeCanonicalBody(content, raw)
	}
	return append(keys, Key(content.Sum(nil))), nil
}

func keyOf(text []byte) Key {
	sum := sha256.Sum256(text)
	return Key(sum[:])
}

func specs(all []recipient) (addresses []string) {
	for _, r := range all {
		addresses = append(addresses, r.String())
	}
	return addresses
}

// writeCanonicalBody hashes a message's body without white space, which a replay can change
// and leave the signature whole (RFC 6376 §3.4.4). It goes by lines, since a body may be large.
func writeCanonicalBody(sum hash.Hash, raw []byte) {
	_, rest, _ := bytes.Cut(raw, []byte("\n"))
	inBody := false
	for line := range bytes.Lines(rest) {
		line = bytes.ReplaceAll(line, []byte("\r"), nil)
		if !inBody {
			inBody = string(line) == "\n"
			continue
		}
		sum.Write(bytes.Map(func(r rune) rune {
			if r == ' ' || r == '\t' || r == '\n' {
				return -1
			}
			return r
		}, line))
	}
}
