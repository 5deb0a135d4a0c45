// Package demo stages Correo with no account and no network: the real engine, in
// a throwaway home, on the embedded provider. Only the agents and the other
// senders are scripted.
package demo

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"correo/mail"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/secrets"
)

const (
	mailbox = "agents@example.net"
	you     = "you@example.com"
	// Scout is the address of the first agent.
	Scout = "agents+scout@example.net"
)

// Stage is a running demo.
type Stage struct {
	Engine *mail.Engine
	You    *Person

	provider *loopback.Provider
	hasCoder bool
	undo     []func()
}

// Open sets the stage. Scripted agents run as script followed by their name;
// command, if there is one, takes scout's place.
func Open(ctx context.Context, version string, script, command []string) (_ *Stage, err error) {
	dir, err := os.MkdirTemp("", "correo-demo-")
	if err != nil {
		return nil, err
	}
	s := &Stage{undo: []func(){func() { os.RemoveAll(dir) }}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	password := rand.Text()
	s.You = &Person{password: rand.Text(), grown: make(chan struct{})}
	s.provider, err = loopback.Start(loopback.Options{
		Accounts:  []loopback.Account{{Address: mailbox, Password: password}, {Address: you, Password: s.You.password}},
		Delivered: s.You.receive,
	})
	if err != nil {
		return nil, err
	}
	s.undo, s.You.provider = append(s.undo, s.provider.Close), s.provider
	if err := s.startEngine(ctx, dir, version); err != nil {
		return nil, err
	}
	return s, s.configure(ctx, dir, password, s.agents(ctx, dir, script, command))
}

func (s *Stage) startEngine(ctx context.Context, dir, version string) (err error) {
	s.Engine, err = mail.Open(ctx, mail.Options{
		Home: config.HomeIn(dir), Secrets: secrets.File, Listen: "127.0.0.1:0", Version: version,
		LookupTXT: func(_ context.Context, name string) ([]string, error) { return s.provider.LookupTXT(name) },
	})
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	s.undo = append(s.undo, s.Engine.Close, stop)
	wait, err := s.Engine.Start(running)
	if err == nil {
		s.undo = append(s.undo, wait, stop)
	}
	return err
}

func scripted(script []string, name, what string) config.Agent {
	return config.Agent{
		Name: name, Command: append(slices.Clone(script), name), Description: "Scripted, with no model: " + what,
		Capabilities: []string{"scripted"},
	}
}

func (s *Stage) agents(ctx context.Context, dir string, script, command []string) []config.Agent {
	scout := scripted(script, "scout", "reports what it was sent.")
	if len(command) > 0 {
		scout = config.Agent{Name: "scout", Command: command, Description: "Your own agent."}
		scout.Dir, _ = os.Getwd() // without it, the agent gets a folder of its own
	}
	all := []config.Agent{scout, scripted(script, "clerk", "turns sentences into a checklist.")}
	agent, err := makeShop(ctx, dir, script)
	if err != nil { // there is no git that works
		return all
	}
	s.hasCoder = true
	return append(all, agent)
}

// configure does what an operator would, through the same actions.
func (s *Stage) configure(ctx context.Context, dir, password string, agents []config.Agent) error {
	ca := filepath.Join(dir, "provider.pem")
	if err := os.WriteFile(ca, s.provider.Cert.PEM, 0o600); err != nil {
		return err
	}
	for _, agent := range agents {
		if _, err := s.Engine.Operator.AddAgent(ctx, agent); err != nil {
			return err
		}
	}
	if _, err := s.Engine.Operator.Allow(ctx, you); err != nil {
		return err
	}
	_, err := s.Engine.Operator.Connect(ctx, control.Connection{Password: password, Mailbox: config.Mailbox{
		Address: mailbox, IMAP: s.provider.IMAP, SMTP: s.provider.SMTP, Authserv: loopback.Authserv, CAFile: ca,
	}})
	return err
}

// Close stops everything and deletes the home.
func (s *Stage) Close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}
