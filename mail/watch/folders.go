package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

const inbox = "INBOX"

// role is what a folder is for.
type role int

const (
	ordinary role = iota
	junk
	sent
	ignored // archives, drafts and the bin: never read, whatever an agent is called
)

type folder struct {
	name      string
	delimiter string
	tag       string // the last part of the name, in lower case
	role      role
}

// roles knows folders by their attribute (RFC 6154), or else by their usual names.
var roles = []struct {
	role  role
	attrs []imap.MailboxAttr
	names []string
}{
	{junk, []imap.MailboxAttr{imap.MailboxAttrJunk}, []string{"junk", "spam", "junk email", "junk e-mail", "junk mail", "bulk", "bulk mail"}},
	{sent, []imap.MailboxAttr{imap.MailboxAttrSent}, []string{"sent", "sent items", "sent mail", "sent messages"}},
	{
		ignored,
		[]imap.MailboxAttr{imap.MailboxAttrAll, imap.MailboxAttrArchive, imap.MailboxAttrDrafts, imap.MailboxAttrTrash},
		[]string{"archive", "drafts", "trash", "deleted items", "deleted messages"},
	},
}

// folders lists each of its own folders but the inbox. Those that the server has marked
// with their role come first.
func (s *session) folders() ([]folder, error) {
	var listed []*imap.ListData
	err := s.run("list the folders", func() (err error) {
		caps := s.client.Caps()
		options := &imap.ListOptions{ReturnSpecialUse: caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended)}
		listed, err = s.client.List("", "*", options).Collect()
		return err
	})
	var marked, rest []folder
	for _, data := range listed {
		has := func(attr imap.MailboxAttr) bool { return slices.Contains(data.Attrs, attr) }
		if !s.readable(data) {
			continue
		}
		f := folder{
			name: data.Mailbox, delimiter: string(data.Delim),
			tag: strings.ToLower(data.Mailbox[strings.LastIndex(data.Mailbox, string(data.Delim))+1:]),
		}
		group := &rest
		for _, r := range roles {
			if slices.ContainsFunc(r.attrs, has) {
				f.role, group = r.role, &marked
				break
			} else if slices.Contains(r.names, f.tag) {
				f.role = r.role
			}
		}
		*group = append(*group, f)
	}
	all := slices.Concat(marked, rest)
	// Mail programs delete a folder by moving it into the bin.
	for i, f := range all {
		if f.role == ordinary && slices.ContainsFunc(all, func(parent folder) bool {
			return parent.role != ordinary && strings.HasPrefix(f.name, parent.name+parent.delimiter)
		}) {
			all[i].role = ignored
		}
	}
	return all, err
}

const (
	manyFolders = 20 // fewer are as cheap to list as to ask after
	relistAfter = 15 * time.Minute
)

// recentFolders is [session.folders], except that a long list is fetched again only
// now and then, or when a folder has appeared that has one of the tags in its name.
func (s *session) recentFolders(tags []string) (_ []folder, err error) {
	stale := len(s.listed) < manyFolders || time.Since(s.listedAt) > relistAfter
	if !stale {
		if stale, err = s.hasNewFolder(tags); err != nil && !declined(err) {
			return nil, err
		}
	}
	if stale || err != nil {
		if s.listed, err = s.folders(); err != nil {
			return nil, err
		}
		s.listedAt = time.Now()
	}
	return s.listed, nil
}

func (s *session) hasNewFolder(tags []string) (found bool, err error) {
	err = s.run("look for new folders", func() (err error) {
		commands := make([]*imapclient.ListCommand, len(tags))
		for i, tag := range tags {
			commands[i] = s.client.List("", "*"+tag+"*", nil)
		}
		for _, command := range commands {
			listed, failed := command.Collect()
			err = cmp.Or(err, failed)
			found = found || slices.ContainsFunc(listed, func(data *imap.ListData) bool {
				return s.readable(data) && !slices.ContainsFunc(s.listed, func(f folder) bool { return f.name == data.Mailbox })
			})
		}
		return err
	})
	return found, err
}

// readable reports whether a listed name is one of the account's own folders that opens, other than the inbox.
func (s *session) readable(data *imap.ListData) bool {
	return !strings.EqualFold(data.Mailbox, inbox) && s.namespaces.owns(data.Mailbox) &&
		!slices.Contains(data.Attrs, imap.MailboxAttrNoSelect) && !slices.Contains(data.Attrs, imap.MailboxAttrNonExistent)
}

// positions asks where each folder ends, all in one round trip. A folder that
// has gone since it was listed is left out.
func (s *session) positions(folders []folder) (map[string]cursor, error) {
	ends := make(map[string]cursor, len(folders))
	return ends, s.run("look at the folders", func() error {
		commands := make([]*imapclient.StatusCommand, len(folders))
		for i, f := range folders {
			commands[i] = s.client.Status(f.name, &imap.StatusOptions{UIDNext: true, UIDValidity: true})
		}
		for i, command := range commands {
			if data, err := command.Wait(); err == nil {
				ends[folders[i].name] = cursor{validity: data.UIDValidity, last: data.UIDNext - 1}
			} else if !declined(err) {
				return err
			}
		}
		return nil
	})
}
