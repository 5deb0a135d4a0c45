package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"correo/agents/base/fileutil"
	"correo/secrets/atomicfile"
)

const (
	maxSignIn = 1 << 20 // bytes of a sign-in file
	syncEvery = 250 * time.Millisecond
)

// signInWrites keeps two turns from writing an original at once.
var signInWrites sync.Mutex

// signInCopy is a private turn's copy of a tool's sign-in file.
type signInCopy struct {
	path            string // of the original
	original, local []byte // as they were when last compared
	overtaken       bool   // the original has changed through someone else
}

// syncSignIns keeps the copies under throwaway in step with their originals until
// stop is called. It cannot wait for the turn's end: a refresh token works only
// once, and another turn, or the operator, may need its successor meanwhile.
func (s *Sandbox) syncSignIns(throwaway string, paths []string) (stop func(), err error) {
	root, err := os.OpenRoot(throwaway)
	if err != nil {
		return nil, err
	}
	var copies []*signInCopy
	for _, path := range paths {
		data, _ := fileutil.ReadRegular(root, path[1:], maxSignIn)
		copies = append(copies, &signInCopy{path: path, original: data, local: data})
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer root.Close()
		for last := false; !last && len(copies) > 0; {
			select {
			case <-time.After(syncEvery):
			case <-stopping:
				last = true
			}
			for _, c := range copies {
				if err := c.sync(root); err != nil {
					s.Warn(fmt.Sprintf("could not keep the renewed sign-in in %s: %v", c.path, err))
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		s.overtaken = slices.ContainsFunc(copies, func(c *signInCopy) bool { return c.overtaken })
	}, nil
}

// sync takes what the turn has renewed into the original, and then gives the turn what others have.
func (c *signInCopy) sync(root *os.Root) error {
	signInWrites.Lock()
	defer signInWrites.Unlock()
	original, err := os.ReadFile(c.path)
	if err != nil || !json.Valid(original) {
		return nil //nolint:nilerr // signed out, or caught in the middle of a write
	}
	changedElsewhere := !bytes.Equal(original, c.original)
	c.overtaken = c.overtaken || changedElsewhere
	local, err := fileutil.ReadRegular(root, c.path[1:], maxSignIn)
	if err != nil || !json.Valid(local) {
		return nil //nolint:nilerr // likewise
	}
	if !bytes.Equal(local, c.local) {
		c.local = local
		if renewed := withTokens(original, local); !bytes.Equal(renewed, original) {
			c.original = renewed
			return atomicfile.Write(c.path, renewed)
		}
	}
	if !changedElsewhere {
		return nil
	}
	c.local, c.original = original, original
	file, err := root.OpenFile(c.path[1:], os.O_WRONLY|os.O_TRUNC|fileutil.OpenWithoutWaiting, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(original)
	return err
}
