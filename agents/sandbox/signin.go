package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
	"correo/secrets/atomicfile"
)

// maxSignIn bounds a sign-in file.
const maxSignIn = 1 << 20

// signInCopy is a private turn's copy of a tool's sign-in file.
type signInCopy struct {
	path            string // of the original
	original, local []byte // as they were when last compared
}

// syncSignIns keeps the copies under throwaway in step with their originals until
// stop is called. It cannot wait for the turn's end: a refresh token works only
// once, and another turn, or the operator, may need its successor meanwhile.
func syncSignIns(throwaway string, paths []string, warn func(string)) (stop func(), err error) {
	root, err := os.OpenRoot(throwaway)
	if err != nil {
		return nil, err
	}
	var copies []*signInCopy
	for _, path := range paths {
		data, _ := fileutil.ReadRegular(root, path[1:], maxSignIn)
		copies = append(copies, &signInCopy{path, data, data})
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer root.Close()
		for last := false; !last && len(copies) > 0; {
			select {
			case <-time.After(time.Second):
			case <-stopping:
				last = true
			}
			for _, c := range copies {
				if err := c.sync(root); err != nil {
					warn(fmt.Sprintf("could not keep the renewed sign-in in %s: %v", c.path, err))
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}, nil
}

func (c *signInCopy) sync(root *os.Root) error {
	local, localErr := fileutil.ReadRegular(root, c.path[1:], maxSignIn)
	original, originalErr := os.ReadFile(c.path)
	switch {
	case localErr != nil || originalErr != nil || !json.Valid(local) || !json.Valid(original):
		return nil // signed out, or caught in the middle of a write
	case !bytes.Equal(local, c.local):
		c.local, c.original = local, withTokens(original, local)
		return atomicfile.Write(c.path, c.original)
	case !bytes.Equal(original, c.original):
		c.local, c.original = original, original
		file, err := root.OpenFile(c.path[1:], os.O_WRONLY|os.O_TRUNC|fileutil.OpenWithoutWaiting, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.Write(original)
		return err
	}
	return nil
}

var tokenField = lazyregexp.New(`(?i)token$|^access$|refresh$|expir`)

// withTokens returns the original with the tokens and expiry times of renewed, and
// nothing else of it: pi's and opencode's sign-in files can also name commands.
func withTokens(original, renewed json.RawMessage) json.RawMessage {
	fields := loosejson.Decode[map[string]json.RawMessage](original)
	if fields == nil {
		return original
	}
	for name, value := range loosejson.Decode[map[string]json.RawMessage](renewed) {
		switch {
		case value[0] == '{' && fields[name] != nil:
			fields[name] = withTokens(fields[name], value)
		case value[0] != '{' && tokenField().MatchString(name) && !strings.HasPrefix(loosejson.Decode[string](value), "!"):
			fields[name] = value
		}
	}
	return loosejson.Encode(fields)
}
