package slash

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"correo/agents/base/textutil"
	"correo/mail/account/discover"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/control"
)

func (s *Session) email(c *Command, rest, agent string, status control.Status) {
	outcome := func(act func(context.Context) (control.Outcome, error)) {
		c.Run = func(ctx context.Context) (Answer, error) {
			o, err := act(ctx)
			return Answer{Text: o.Text}, err
		}
	}
	switch verb, entries := cut(rest); {
	case verb == "":
		c.Run = answer(Answer{Text: overview(agent, status)})
	case (verb == "allow" || verb == "deny") && entries == "":
		c.Run = refuse("name an address or a domain, as in /email " + verb + " ana@example.com")
	case verb == "allow":
		c.Confirm = BeforeAllowing(entries)
		c.Run = func(ctx context.Context) (Answer, error) {
			o, err := s.Operator.Allow(ctx, entries)
			return Answer{Text: o.Text, Allowed: entries}, err
		}
	case verb == "deny":
		outcome(func(ctx context.Context) (control.Outcome, error) { return s.Operator.Deny(ctx, entries) })
	case verb == "off":
		s.connecting, c.Confirm = discover.Result{}, BeforeDisconnecting(status.Mailbox.Address)
		outcome(s.Operator.Disconnect)
	case verb == "cancel":
		s.connecting = discover.Result{}
		c.Run = answer(Answer{Text: "No password is awaited, and nothing has changed."})
	default:
		a, err := address.Parse(rest)
		if err != nil { // so it stands where a password would
			c.Shown, c.Recall = "/email "+redacted, "/email "
			c.Run = refuse("that is not an address, and no password was asked for; give /email ADDRESS first, or see /help")
			return
		}
		s.connecting = discover.Result{Address: a.String()}
		c.Run = s.locate(a.String(), status.Mailbox.Mailbox)
	}
}

// BeforeAllowing is the question to ask when there are domains among the entries.
func BeforeAllowing(entries string) Question {
	list, _ := address.ParseList(entries) // the engine words the refusal of a bad one
	var domains []string
	for _, entry := range list {
		if entry.IsDomain() {
			domains = append(domains, entry.Domain)
		}
	}
	if len(domains) == 0 {
		return Question{}
	}
	return Question{
		Ask:    "Allow everyone at " + textutil.Few(domains) + "?",
		Detail: "Everyone there will be able to instruct every agent, and to spend turns.",
	}
}

// BeforeDisconnecting is the question to ask when a mailbox is connected.
func BeforeDisconnecting(mailbox string) Question {
	if mailbox == "" {
		return Question{}
	}
	return Question{Ask: "Disconnect " + mailbox + "?", Detail: "Mail stops for every agent, and the password is forgotten."}
}

// Locate finds the servers of an address. Those that config.yaml has for it, or
// for no address yet, are kept: servers are never rediscovered silently.
func Locate(ctx context.Context, finder discover.Finder, addr string, current config.Mailbox) (discover.Result, error) {
	found, err := finder.Find(ctx, addr)
	if err == nil && current.IMAP != "" && cmp.Or(current.Address, found.Address) == found.Address {
		found.IMAP, found.SMTP, found.Login, found.Source = current.IMAP, cmp.Or(current.SMTP, found.SMTP), current.Login, ""
	}
	return found, err
}

// Servers names both servers and how they were found.
func Servers(found discover.Result) string {
	return fmt.Sprintf("Reads from %s and sends through %s (%s).", hostOf(found.IMAP), hostOf(found.SMTP), cmp.Or(found.Source.Describe(), "as you set them"))
}

func hostOf(url string) string { return url[strings.LastIndex(url, "/")+1:] }

func (s *Session) locate(addr string, current config.Mailbox) func(context.Context) (Answer, error) {
	return func(ctx context.Context) (Answer, error) {
		found, err := Locate(ctx, s.Finder, addr, current)
		if err != nil {
			return Answer{}, err
		}
		p := found.Provider
		said := append([]string{Servers(found), p.Prerequisite}, p.Warnings...)
		next := "One password serves both. Give it with /email PASSWORD, or give up with /email cancel."
		if p.AppPassword {
			next = "One app password serves both; the ordinary one is not wanted. Give it with /email PASSWORD, or give up with /email cancel."
		}
		if p.NoPassword {
			next, found = "The mailbox row of the Config pane leads through that sign-in.", discover.Result{}
		}
		text := strings.Join(strings.Fields(strings.Join(append(said, next), " ")), " ")
		return Answer{Text: text, Link: p.PasswordPage, settle: func(s *Session) {
			if s.Awaiting() == addr {
				s.connecting = found
			}
		}}, nil
	}
}

func (s *Session) signIn(password, agent string, status control.Status) func(context.Context) (Answer, error) {
	found := s.connecting
	if found.IMAP == "" {
		return refuse("the servers are still being looked up, so the password went nowhere; give it again once they are named")
	}
	mailbox := config.Mailbox{Address: found.Address}
	if status.Mailbox.Address == found.Address {
		mailbox = status.Mailbox.Mailbox
	}
	mailbox.IMAP, mailbox.SMTP, mailbox.Login, mailbox.OAuth = found.IMAP, found.SMTP, found.Login, config.OAuth{}
	return func(ctx context.Context) (Answer, error) {
		connected, err := s.Operator.Connect(ctx, control.Connection{Mailbox: mailbox.WithProvider(found.Provider), Password: password, Default: agent})
		if err != nil {
			return Answer{}, fmt.Errorf("%w\nTry /email PASSWORD again, or give up with /email cancel", err)
		}
		return Answer{Text: connected.Text + "\n" + afterConnecting(connected), settle: func(s *Session) { s.connecting = discover.Result{} }}, nil
	}
}

// afterConnecting is what a new operator needs to know about who gets in.
func afterConnecting(connected control.Connected) string {
	text := "Mail from strangers stays unread, since whoever is read can instruct every agent and spend its turns. " +
		"/email allow takes an address, or a domain such as *@example.com."
	if connected.Phrase != "" {
		return "The pairing mail may already hold a request, which is then answered. " + text
	}
	return text
}

// overview says where things stand for one agent.
func overview(agent string, status control.Status) string {
	box := status.Mailbox
	if box.Address == "" {
		return "No mailbox is connected. Connect one with /email ADDRESS."
	}
	lines := []string{fmt.Sprintf("%s is connected at %s; reading: %s, sending: %s.", box.Address, hostOf(box.IMAP), box.State, status.Sending.State)}
	for _, trouble := range []string{box.Error, status.Sending.Error} {
		if trouble != "" {
			lines = append(lines, "The trouble: "+strings.TrimSuffix(trouble, ".")+".")
		}
	}
	routing := "Untagged mail goes to " + cmp.Or(status.DefaultAgent, "no one") + "."
	for _, a := range status.Agents {
		if a.Name == agent {
			routing = fmt.Sprintf("Mail to %s reaches %s. %s", a.Address, a.Name, routing)
		}
	}
	senders := "Who may write: " + textutil.Few(status.Allow) + "."
	if len(status.Allow) == 0 {
		senders = "No one may write yet: mail the phrase " + status.Phrase + " from your own account."
	}
	return strings.Join(append(lines, routing, "An answer comes in the sender's own thread, and replying to it continues the conversation.",
		senders, "/email allow ENTRY and /email deny ENTRY edit the list, and /email off disconnects."), "\n")
}
