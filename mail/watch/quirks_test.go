package watch

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"correo/mail/mailtest"
)

func TestOnlyTheAccountsOwnFoldersCount(t *testing.T) {
	in := func(prefix string, delimiter rune) []imap.NamespaceDescriptor {
		return []imap.NamespaceDescriptor{{Prefix: prefix, Delim: delimiter}}
	}
	classic := namespaces{Personal: in("INBOX.", '.'), Other: in("user.", '.'), Shared: in("", '.')}
	modern := namespaces{Personal: in("", '/'), Other: in("Other Users/", '/'), Shared: in("Shared/", '/')}
	for _, c := range []struct {
		namespaces
		folder string
		own    bool
	}{
		{classic, "INBOX.Sent", true}, {classic, "user.bo.Sent", false}, {classic, "Sent", false},
		{modern, "Sent", true}, {modern, "Shared notes", true}, {modern, "Other Users/bo/Sent", false}, {modern, "Shared", false},
		{namespaces{}, "user.bo.Sent", true},
	} {
		if c.owns(c.folder) != c.own {
			t.Errorf("%+v", c)
		}
	}
}

func TestAServerThatLosesTheCommandAfterDONEIsWaitedFor(t *testing.T) {
	r := newRig(t, mailtest.Loopback(t))
	r.options.Intervals.Silence = 400 * time.Millisecond
	var afterDone, lost atomic.Bool
	r.proxy.SetRule(func(l *mailtest.Line) {
		if l.FromClient && afterDone.Swap(l.Text == "DONE\r\n") && !lost.Swap(true) {
			l.Text = ""
		}
	})
	r.launch()
	r.proxy.Commands.Await(t, "IDLE", func(line string) bool { return strings.Contains(line, "IDLE") })
	r.Send(letter{Subject: "one"})
	r.want("one")
	r.stop()
	if !lost.Load() || !r.quirks.losesCommands {
		t.Errorf("after %q, it knows %+v", r.proxy.Commands.All(), r.quirks)
	}
}

func TestAnIDLEThatAnnouncesNothingIsPolled(t *testing.T) {
	r := newRig(t, mailtest.Loopback(t))
	r.options.Intervals.Sweep = 100 * time.Millisecond
	r.proxy.SetRule(func(l *mailtest.Line) {
		if strings.HasSuffix(l.Text, " EXISTS\r\n") {
			l.Text = ""
		}
	})
	r.start()
	for i := 0; !r.Health().Polling; i++ {
		r.Send(letter{Subject: fmt.Sprint(i)})
		r.await(fmt.Sprint(i))
		if i == 10 {
			t.Fatal("it still trusts IDLE")
		}
	}
}

func TestASenderIsFoundWhereSearchKnowsOnlyDisplayNames(t *testing.T) {
	r := newRig(t, mailtest.Loopback(t)).start()
	r.Send(letter{Subject: "one"})
	r.Send(letter{Subject: "two", From: mailtest.Bo})
	r.want("one", "two")
	r.proxy.SetRule(func(l *mailtest.Line) {
		if l.FromClient && strings.Contains(l.Text, "SEARCH") {
			l.Text = strings.ReplaceAll(l.Text, mailtest.Bo, "no such name")
		}
	})
	var found []string
	mailtest.Must(t, r.Find(t.Context(), []string{mailtest.Bo}, func(m *Message, _ SeenState) error {
		found = append(found, m.Header.Subject())
		return nil
	}))
	if !slices.Equal(found, []string{"two"}) {
		t.Errorf("it finds %q", found)
	}
}
