package watch

import (
	"strings"

	"github.com/emersion/go-imap/v2"
)

// namespaces say which folders are the account's own, and which are others' that it may open (RFC 2342).
// With the zero value, all are its own.
type namespaces imap.NamespaceData

func (s *session) readNamespaces() error {
	if !s.client.Caps().Has(imap.CapNamespace) {
		return nil
	}
	data, err := s.client.Namespace().Wait()
	if err == nil {
		s.namespaces = namespaces(*data)
	}
	if declined(err) {
		return nil
	}
	return err
}

// owns goes by the longest prefix, since either kind of namespace may have an empty one.
func (n namespaces) owns(folder string) bool {
	return longestPrefix(n.Personal, folder) >= max(longestPrefix(n.Other, folder), longestPrefix(n.Shared, folder))
}

// longestPrefix is -1 if the folder lies in none of the namespaces.
func longestPrefix(among []imap.NamespaceDescriptor, folder string) int {
	longest := -1
	for _, namespace := range among {
		if strings.HasPrefix(folder+string(namespace.Delim), namespace.Prefix) {
			longest = max(longest, len(namespace.Prefix))
		}
	}
	return longest
}

// pathFor is where a new folder belongs.
func (n namespaces) pathFor(name string) string {
	if len(n.Personal) == 0 {
		return name
	}
	return n.Personal[0].Prefix + name
}
