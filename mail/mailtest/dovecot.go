package mailtest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"correo/agents/base/suite"
)

const dovecotConfig = `
base_dir = {dir}/run
state_dir = {dir}/run
log_path = {dir}/log
listen = 127.0.0.1
protocols = imap lmtp
default_internal_user = {internal}
default_internal_group = {group}
default_login_user = {login}
first_valid_uid = 1

ssl = required
ssl_cert = <{dir}/cert.pem
ssl_key = <{dir}/key.pem
auth_failure_delay = 0
passdb {
  driver = passwd-file
  args = {dir}/accounts
}
userdb {
  driver = static
  args = uid={owner} gid={gid} home={dir}/mail
}

!include {dir}/box.conf
mail_fsync = never
mail_max_userip_connections = 100
recipient_delimiter = +

service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 0
  }
  inet_listener imaps {
    port = {port}
  }
}
`

// dovecot is a private Dovecot 2.3, which takes deliveries over LMTP.
type dovecot struct {
	t        testing.TB
	dir      string
	addr     string
	box      string // the maildir
	uid, gid int    // of the mail's owner
	cmd      *exec.Cmd
	kill     func()
	exited   chan struct{}
}

// dovecotUsable says why the Dovecot on PATH cannot be used, if it cannot.
var dovecotUsable = sync.OnceValue(func() error {
	version, err := exec.Command("dovecot", "--version").Output()
	if err != nil {
		return err
	} else if !bytes.HasPrefix(version, []byte("2.3.")) {
		return fmt.Errorf("the configuration here is for Dovecot 2.3, and this is %s", version)
	}
	dir, err := exec.Command("doveconf", "-c", os.DevNull, "-h", "libexec_dir").Output()
	for _, program := range []string{"imap", "lmtp"} {
		if err == nil {
			_, err = os.Stat(filepath.Join(strings.TrimSpace(string(dir)), program))
		}
	}
	return err
})

// Dovecot starts a server whose mailbox is in a real Dovecot, if that is on PATH.
func Dovecot(t testing.TB) *Server {
	t.Helper()
	suite.SkipOn(t, dovecotUsable())
	s := Loopback(t)
	// Not t.TempDir: socket paths must be short, and other users must get in.
	dir, err := os.MkdirTemp("", "dovecot")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	Must(t, os.Chmod(dir, 0o755))

	owner, err := user.Current()
	Must(t, err)
	internal, login := owner.Username, owner.Username
	if owner.Uid == "0" { // Dovecot will not touch mail as root
		owner, err = user.Lookup("nobody")
		Must(t, err)
		internal, login = "dovecot", "dovenull"
	}
	d := &dovecot{t: t, dir: dir, box: dir + "/mail/box"}
	d.uid, _ = strconv.Atoi(owner.Uid)
	d.gid, _ = strconv.Atoi(owner.Gid)
	Must(t, os.Mkdir(filepath.Join(dir, "mail"), 0o700))
	Must(t, os.Chown(filepath.Join(dir, "mail"), d.uid, d.gid))
	internalUser, err := user.Lookup(internal)
	Must(t, err)
	group, err := user.LookupGroupId(internalUser.Gid)
	Must(t, err)
	port := strconv.Itoa(QuietPort(t))
	d.addr = "127.0.0.1:" + port
	fill := strings.NewReplacer("{dir}", dir, "{internal}", internal, "{login}", login, "{group}", group.Name, "{owner}", owner.Uid, "{gid}",
		owner.Gid, "{port}", port)
	for name, data := range map[string][]byte{
		"dovecot.conf": []byte(fill.Replace(dovecotConfig)),
		"accounts":     []byte(Mailbox + ":{PLAIN}" + Password + "\n"),
		"cert.pem":     s.Cert.PEM,
		"key.pem":      s.Cert.KeyPEM,
	} {
		Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	d.start()
	t.Cleanup(d.stop)
	s.dovecot, s.IMAP = d, "imaps://"+d.addr
	return s
}

func (d *dovecot) start() {
	var stderr bytes.Buffer
	Must(d.t, os.WriteFile(filepath.Join(d.dir, "box.conf"), []byte("mail_location = maildir:"+d.box+"\n"), 0o644))
	d.cmd, d.exited = exec.Command("dovecot", "-F", "-c", filepath.Join(d.dir, "dovecot.conf")), make(chan struct{})
	d.cmd.Stderr, d.cmd.WaitDelay = &stderr, time.Millisecond
	d.kill = grouped(d.cmd)
	Must(d.t, d.cmd.Start())
	go func() {
		_ = d.cmd.Wait() // it is only ever stopped by a signal
		close(d.exited)
	}()
	for d.listening() < 2 {
		select {
		case <-d.exited:
			d.t.Fatalf("dovecot did not start: %s", &stderr)
		case <-time.After(knock):
		}
	}
}

// Dovecot does not say when it is ready or gone, so its sockets are tried this often.
const knock = 5 * time.Millisecond

// listening counts which of its two sockets take a connection.
func (d *dovecot) listening() (sockets int) {
	for network, addr := range map[string]string{"tcp": d.addr, "unix": filepath.Join(d.dir, "run", "lmtp")} {
		if conn, err := net.Dial(network, addr); err == nil {
			conn.Close()
			sockets++
		}
	}
	return sockets
}

// stop ends all of Dovecot. Asked politely, it would let busy sessions live on.
func (d *dovecot) stop() {
	d.kill()
	<-d.exited
	for began := time.Now(); d.listening() > 0; time.Sleep(knock) {
		if time.Since(began) > GiveUp {
			d.t.Fatal("dovecot did not stop")
		}
	}
}

func (d *dovecot) lmtp() *smtp.Client {
	conn, err := net.Dial("unix", filepath.Join(d.dir, "run", "lmtp"))
	Must(d.t, err)
	return smtp.NewClientLMTP(conn)
}

func (d *dovecot) deliver(from, to string, raw []byte) {
	d.t.Helper()
	client := d.lmtp()
	defer client.Close()
	Must(d.t, client.SendMail(from, []string{to}, bytes.NewReader(raw)))
}

// renumber moves the mail to a new maildir with no index.
func (d *dovecot) renumber(validity uint32) {
	d.stop()
	old := d.box
	d.box = fmt.Sprintf("%s/mail/box%d", d.dir, validity)
	for _, folder := range []string{"", "cur", "new", "tmp"} {
		Must(d.t, os.Mkdir(filepath.Join(d.box, folder), 0o700))
		Must(d.t, os.Chown(filepath.Join(d.box, folder), d.uid, d.gid))
	}
	for _, pattern := range []string{"new/*", "cur/*", ".[A-Za-z]*"} {
		paths, _ := filepath.Glob(filepath.Join(old, pattern))
		for _, path := range paths {
			Must(d.t, os.Rename(path, d.box+strings.TrimPrefix(path, old)))
		}
	}
	list := filepath.Join(d.box, "dovecot-uidlist")
	Must(d.t, os.WriteFile(list, fmt.Appendf(nil, "3 V%d N1 G%032x\n", validity, validity), 0o600))
	Must(d.t, os.Chown(list, d.uid, d.gid))
	d.start()
}

// Restart stops Dovecot and starts it again. The embedded provider would lose
// its mail, so it is left running.
func (s *Server) Restart() {
	if s.dovecot != nil {
		s.dovecot.stop()
		// A killed session may leave its lock, which Dovecot would wait minutes for.
		locks, _ := filepath.Glob(filepath.Join(s.dovecot.box, "*.lock"))
		for _, lock := range locks {
			Must(s.t, os.Remove(lock))
		}
		s.dovecot.start()
	}
}

// Flood delivers n messages to Dovecot, which indexes each as it comes.
func (s *Server) Flood(n int, raw func(i int) []byte) {
	client := s.dovecot.lmtp()
	defer client.Close()
	for i := range n {
		Must(s.t, client.SendMail("news@example.org", []string{Mailbox}, bytes.NewReader(raw(i))))
	}
}

// Plant puts n messages straight into Dovecot's maildir, where nothing has indexed them.
func (s *Server) Plant(n int, raw func(i int) []byte) { s.PlantIn("", n, raw) }

// PlantIn is Plant for a folder other than the inbox, which must exist.
func (s *Server) PlantIn(folder string, n int, raw func(i int) []byte) {
	if folder != "" {
		folder = "." + folder
	}
	for i := range n {
		data := raw(i)
		name := fmt.Sprintf("%d.M%06dP1.backlog,S=%[3]d,W=%[3]d:2,", time.Now().Unix(), i, len(data))
		path := filepath.Join(s.dovecot.box, folder, "cur", name)
		Must(s.t, os.WriteFile(path, data, 0o600))
		Must(s.t, os.Chown(path, s.dovecot.uid, s.dovecot.gid))
	}
}
