package gittest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"correo/agents/base/suite"
)

// Password is what [Repo.OverHTTP] asks for.
const Password = "open-sesame-7"

// OverHTTP serves a bare repository on loopback to whoever has [Password], and returns its address.
func (r Repo) OverHTTP() string {
	git, err := exec.LookPath("git")
	r.must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=olive",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	}))
	r.t.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(r.Dir)
}

// OverSSH serves a bare repository on loopback to the holder of one key. It returns its address, and the ssh command that has that key.
func (r Repo) OverSSH() (url, sshCommand string) {
	suite.Need(r.t, "ssh")
	hostKey, _ := r.newKey()
	userKey, userPEM := r.newKey()
	settings := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	settings.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serveSSH(conn, settings)
		}
	}()

	keys := r.t.TempDir()
	r.must(os.WriteFile(filepath.Join(keys, "id"), userPEM, 0o600))
	r.must(os.WriteFile(filepath.Join(keys, "hosts"), []byte(knownhosts.Line([]string{listener.Addr().String()}, hostKey.PublicKey())+"\n"), 0o600))
	return "ssh://git@" + listener.Addr().String() + "/shop.git",
		fmt.Sprintf("ssh -F /dev/null -o IdentitiesOnly=yes -o IdentityAgent=none -i '%[1]s/id' -o UserKnownHostsFile='%[1]s/hosts'", keys)
}

func (r Repo) newKey() (ssh.Signer, []byte) {
	_, key, err := ed25519.GenerateKey(nil)
	r.must(err)
	signer, err := ssh.NewSignerFromKey(key)
	r.must(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	r.must(err)
	return signer, pem.EncodeToMemory(block)
}

func (r Repo) serveSSH(conn net.Conn, settings *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		session, requests, err := opening.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var asked struct{ Command string }
			isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
			_ = request.Reply(isCommand, nil) // the client then gives up
			if isCommand {
				r.runGitFor(session, asked.Command)
			}
		}
	}
}

// runGitFor runs git-upload-pack or git-receive-pack, always on this repository.
func (r Repo) runGitFor(session ssh.Channel, command string) {
	defer session.Close()
	service := "upload-pack"
	if strings.HasPrefix(command, "git-receive-pack") {
		service = "receive-pack"
	}
	cmd := exec.Command("git", service, r.Dir)
	cmd.Stdout, cmd.Stderr = session, session.Stderr()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, session)
	}()
	var status struct{ Status uint32 }
	if cmd.Run() != nil {
		status.Status = 1
	}
	_, _ = session.SendRequest("exit-status", false, ssh.Marshal(status))
}
