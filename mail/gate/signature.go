package gate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-msgauth/dkim"

	"correo/mail/message"
)

// maxSignatures bounds the look-ups that one message can cause.
const maxSignatures = 8

// signature is what a DKIM-Signature header claims, verified or not.
type signature struct {
	domain, selector string
	fields           []string
	partial          bool // l=: anyone may add to the body
}

func signaturesOf(h message.Header) (all []signature) {
	for _, value := range h.Values("DKIM-Signature") {
		var s signature
		for tag := range strings.SplitSeq(strings.ToLower(strings.Join(strings.Fields(value), "")), ";") {
			switch name, value, _ := strings.Cut(tag, "="); name {
			case "d":
				s.domain = domainOf(value)
			case "s":
				s.selector = value
			case "h":
				s.fields = strings.Split(value, ":")
			case "l":
				s.partial = true
			}
		}
		all = append(all, s)
	}
	return all
}

// isForwarder knows Cloudflare's selectors. It signs whatever it forwards as the
// receiving domain, so its signature would vouch for a forged coworker.
func isForwarder(selector string) bool { return strings.HasPrefix(strings.ToLower(selector), "cf20") }

func (s signature) unusable() bool { return s.partial || isForwarder(s.selector) }

func (s signature) covers(field string) bool { return slices.Contains(s.fields, field) }

func (s signature) keyName() string { return s.selector + "._domainkey." + s.domain }

// ErrDNS means that a signature could not be checked yet. Judge the message again later.
var ErrDNS = errors.New("the sender's DKIM key could not be looked up")

// verify checks the candidates against the raw message (RFC 6376 §6). It returns
// those that hold, or else why the last one did not.
func verify(raw []byte, all, candidates []signature, lookup func(string) ([]string, error)) (passed []signature, failure string, err error) {
	wanted := func(name string) bool {
		return slices.ContainsFunc(candidates, func(s signature) bool { return strings.EqualFold(s.keyName(), name) })
	}
	checks, err := dkim.VerifyWithOptions(bytes.NewReader(raw), &dkim.VerifyOptions{
		MaxVerifications: maxSignatures,
		LookupTXT: func(name string) ([]string, error) {
			if !wanted(name) {
				return nil, errors.ErrUnsupported
			}
			return lookup(name)
		},
	})
	if err != nil && !errors.Is(err, dkim.ErrTooManySignatures) {
		return nil, err.Error(), nil
	}
	var unavailable error
	failure = "it is buried under too many others"
	for i, check := range checks[:min(len(checks), len(all))] {
		switch claimed := all[i]; {
		case claimed.unusable() || !wanted(claimed.keyName()):
		case check.Err == nil && wanted(claimed.selector+"._domainkey."+check.Domain):
			// What counts is what the verifier read, should the two parsers ever differ.
			claimed.fields = strings.Split(strings.ToLower(strings.Join(check.HeaderKeys, ":")), ":")
			passed = append(passed, claimed)
		case dkim.IsTempFail(check.Err):
			unavailable = fmt.Errorf("%w (%s)", ErrDNS, claimed.keyName())
		case check.Err != nil:
			failure = strings.TrimPrefix(check.Err.Error(), "dkim: ")
		}
	}
	if passed != nil {
		return passed, "", nil
	}
	return nil, failure, unavailable
}
