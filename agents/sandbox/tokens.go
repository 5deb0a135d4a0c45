package sandbox

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
)

var (
	tokenField = lazyregexp.New(`(?i)token$|^access$|refresh$|expir`)
	// expiryField holds when the access token ends, in milliseconds since 1970.
	expiryField = lazyregexp.New(`^(expiresAt|expires|expiry_date)$`)
)

// signInFields are one object of a sign-in file.
type signInFields map[string]json.RawMessage

// withTokens returns the original with the tokens and expiry times of renewed, and nothing else of it: pi's and
// opencode's sign-in files can also name commands. An empty or older sign-in leaves the original exactly as it is.
func withTokens(original, renewed json.RawMessage) json.RawMessage {
	fields := loosejson.Decode[signInFields](original)
	offered := loosejson.Decode[signInFields](renewed)
	if fields == nil || offered.blanks(fields) || offered.stamp().Before(fields.stamp()) {
		return original
	}
	changed := false
	for name, value := range offered {
		switch {
		case value[0] == '{' && fields[name] != nil:
			value = withTokens(fields[name], value)
		case value[0] == '{' || !tokenField().MatchString(name) || strings.HasPrefix(loosejson.Decode[string](value), "!"):
			continue
		}
		changed = changed || !bytes.Equal(fields[name], value)
		fields[name] = value
	}
	if !changed {
		return original
	}
	return loosejson.Encode(fields)
}

// blanks reports whether f has lost one of the other's tokens, as Claude Code's do when a renewal is refused.
func (f signInFields) blanks(other signInFields) bool {
	for name, value := range other {
		if tokenField().MatchString(name) && loosejson.Decode[string](value) != "" && loosejson.Decode[string](f[name]) == "" {
			return true
		}
	}
	return false
}

// stamp is a time that each renewal moves on. Codex notes the renewal itself, and the others when its token ends.
func (f signInFields) stamp() time.Time {
	for name, value := range f {
		if expiryField().MatchString(name) {
			return time.UnixMilli(int64(loosejson.Decode[float64](value)))
		}
	}
	return loosejson.Decode[time.Time](f["last_refresh"])
}

// latestExpiry is when the last access token in a sign-in file ends, or zero if it does not say.
func latestExpiry(signIn json.RawMessage) (latest time.Time) {
	for name, value := range loosejson.Decode[signInFields](signIn) {
		expiry := latestExpiry(value)
		if ms := loosejson.Decode[float64](value); ms > 0 && expiryField().MatchString(name) {
			expiry = time.UnixMilli(int64(ms))
		}
		if expiry.After(latest) {
			latest = expiry
		}
	}
	return latest
}
