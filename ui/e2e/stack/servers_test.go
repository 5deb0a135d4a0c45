//go:build stack

package stack

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"correo/mail/mailtest"
)

const (
	password = "secret"

	cyrus        = "imap.host.test:993"
	cyrusClassic = "imap.host.test:1993" // whose folders live under "INBOX."
	courier      = "imap.host.test:2993"
	postfix      = "smtp.host.test:465"
	exim         = "smtp.host.test:2465"
	mx           = "mx.host.test:25"
)

func TestMain(m *testing.M) {
	if name, _ := os.Hostname(); name != "mx.host.test" {
		fmt.Println("run this through .ci/stack")
		os.Exit(2)
	}
	go func() {
		site := func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "/etc/stack/autoconfig.xml") }
		panic(http.ListenAndServeTLS("192.0.2.10:443", "/etc/stack/server.pem", "/etc/stack/server.key", http.HandlerFunc(site)))
	}()
	os.Exit(m.Run())
}

// eventually polls, since these servers announce nothing to a test.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	giveUp := time.After(time.Minute)
	for again := time.Tick(100 * time.Millisecond); !done(); {
		select {
		case <-again:
		case <-giveUp:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func run(t *testing.T, stdin string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// account is a mailbox on one of the IMAP servers.
type account struct {
	t       *testing.T
	address string
	server  string
}

// passwordFiles keeps two tests from writing them at once.
var passwordFiles sync.Mutex

func uniqueName() string { return strings.Map(digitToLetter, strings.ToLower(rand.Text()[:8])) }

func digitToLetter(r rune) rune {
	if r < 'a' {
		return 'a' + r - '0'
	}
	return r
}

// newAccount makes a mailbox at Cyrus.
func newAccount(t *testing.T, domain string) account {
	name := uniqueName()
	passwordFiles.Lock()
	defer passwordFiles.Unlock()
	run(t, password, "saslpasswd2", "-p", "-c", "-u", domain, name)
	a := account{t, name + "@" + domain, cyrus}
	account{t, "cyrus", cyrus}.with(func(admin *imapclient.Client) error { return admin.Create("user/"+a.address, nil).Wait() })
	return a
}

func (a account) tagged(tag string) string { return strings.Replace(a.address, "@", "+"+tag+"@", 1) }

// with signs in for one piece of work.
func (a account) with(work func(*imapclient.Client) error) {
	a.t.Helper()
	var conn net.Conn
	eventually(a.t, a.server, func() bool {
		var err error
		conn, err = tls.Dial("tcp", a.server, nil)
		return err == nil
	})
	client := imapclient.New(conn, nil)
	defer client.Close()
	mailtest.Must(a.t, client.Login(a.address, password).Wait())
	mailtest.Must(a.t, work(client))
}

// mail returns all that a folder holds, which is nothing if it does not exist.
func (a account) mail(folder string) (all []string) {
	a.t.Helper()
	a.with(func(client *imapclient.Client) error {
		opened, err := client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
		if err != nil || opened.NumMessages == 0 {
			return nil //nolint:nilerr // it has not been made yet
		}
		whole := &imap.FetchItemBodySection{Peek: true}
		fetched, err := client.Fetch(imap.SeqSet{{Start: 1}}, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{whole}}).Collect()
		for _, m := range fetched {
			all = append(all, string(m.FindBodySection(whole)))
		}
		return err
	})
	return all
}

// await returns the first mail in a folder that holds a text.
func (a account) await(folder, text string) (found string) {
	a.t.Helper()
	eventually(a.t, fmt.Sprintf("%q in %s of %s", text, folder, a.address), func() bool {
		for _, found = range a.mail(folder) {
			if strings.Contains(found, text) {
				return true
			}
		}
		return false
	})
	return found
}

// folder makes one, and gives someone rights to it.
func (a account) folder(name string, other imap.RightsIdentifier, rights string) {
	a.t.Helper()
	a.with(func(client *imapclient.Client) error {
		if err := client.Create(name, nil).Wait(); err != nil {
			return err
		}
		return client.SetACL(name, other, imap.RightModificationReplace, imap.RightSet(rights)).Wait()
	})
}
