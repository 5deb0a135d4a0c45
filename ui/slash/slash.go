// Package slash is the console's command line without its screen: what a line
// means, which part of it is a password, and how it can be completed.
//
// Whether text is a password depends on the command and on what was asked for
// last, never on how the text looks. A password reaches the engine and nothing else.
package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/mail/account/discover"
	"correo/mail/control"
)

const redacted = "••••••••"

// Help lists the commands, as Markdown.
const Help = "| Line | Does |\n|---|---|\n" +
	"| `/email` | says where things stand |\n" +
	"| `/email ADDRESS` | finds the servers of a mailbox to connect |\n" +
	"| `/email PASSWORD` | then signs in; `/email cancel` gives up |\n" +
	"| `/email allow ENTRY` | lets an address or `*@domain` write |\n" +
	"| `/email deny ENTRY` | takes it off the list |\n" +
	"| `/email off` | disconnects, for every agent, and forgets the password |\n" +
	"| `/agent NAME` | selects the agent to talk to |\n" +
	"| `/new` | begins a new conversation with it |\n" +
	"| `help`, `q` | list these lines, or quit; a `/` or `:` before them changes nothing |\n" +
	"| anything else | is matched against the actions, settings, people and agents; the last match asks that agent |\n"

// Session remembers what one console has been asked. Only a [Command]'s Run may
// be called from another goroutine.
type Session struct {
	Operator control.Operator
	Finder   discover.Finder
	// connecting is the mailbox whose password comes next. Its servers are empty
	// while they are being looked up.
	connecting discover.Result
	threads    map[string]string // by agent
}

// Command is a line that has been understood.
type Command struct {
	Shown  string // for the transcript, with any password redacted
	Recall string // for the history, with any password left out
	// Confirm, if set, is what the operator must agree to first.
	Confirm Question
	Run     func(context.Context) (Answer, error)
}

// Question is asked before something that widens trust or cannot be undone.
type Question struct{ Ask, Detail string }

// Answer is what a command has to say. Hand it to [Session.Settle].
type Answer struct {
	Text     string
	Markdown bool
	Link     string
	Quit     bool
	Allowed  string // entries that are now on the list
	Select   string // an agent to talk to from now on
	Thread   string // where an agent's answer will come
	settle   func(*Session)
}

// Settle records what an answer changes for the lines that follow.
func (s *Session) Settle(a Answer) {
	if a.settle != nil {
		a.settle(s)
	}
}

// Awaiting is the address whose password the next line is taken for, if any.
func (s *Session) Awaiting() string { return s.connecting.Address }

// Forget gives up the password that is awaited.
func (s *Session) Forget() { s.connecting = discover.Result{} }

// Takes reports whether a line is a slash command or a password, and so for no palette to match.
func (s *Session) Takes(line string) bool {
	return s.Awaiting() != "" || strings.HasPrefix(strings.TrimSpace(line), "/") || isOneOf(line, quitWords) || isOneOf(line, helpWords)
}

// Parse reads a line meant for the given agent, which may be none.
func (s *Session) Parse(line, agent string, status control.Status) Command {
	c := Command{Shown: strings.TrimSpace(line), Recall: strings.TrimSpace(line)}
	if at := s.SecretFrom(line); at < len(line) {
		c.Shown, c.Recall = line[:at]+redacted, line[:at]
		c.Run = refuse("that may have been a password, so it went nowhere; to connect, give /email ADDRESS and then /email PASSWORD, or see /help")
		if s.takesPassword(line) {
			c.Run = s.signIn(line[at:], agent, status)
		}
		return c
	}
	switch name, rest := cut(line); {
	case isOneOf(line, quitWords):
		c.Run = answer(Answer{Quit: true})
	case isOneOf(line, helpWords):
		c.Run = answer(Answer{Text: Help, Markdown: true})
	case name == "/email":
		s.email(&c, rest, agent, status)
	case name == "/agent" && slices.Contains(agentNames(status), rest):
		c.Run = answer(Answer{Text: "The command line now talks to " + rest + ".", Select: rest})
	case name == "/agent":
		c.Run = refuse(fmt.Sprintf("there is no agent %q; tab completes their names", rest))
	case strings.HasPrefix(name, "/") && name != "/new":
		c.Run = refuse("there is no such command; /help lists them")
	case agent == "":
		c.Run = refuse("there is no agent to talk to yet; add one in the Agents pane")
	case name == "/new":
		delete(s.threads, agent)
		c.Run = answer(Answer{Text: "Your next line begins a new conversation with " + agent + "."})
	default:
		c.Run = s.ask(control.Prompt{Agent: agent, Text: c.Shown, Thread: s.threads[agent]})
	}
	return c
}

func (s *Session) ask(q control.Prompt) func(context.Context) (Answer, error) {
	return func(ctx context.Context) (Answer, error) {
		asked, err := s.Operator.Ask(ctx, q)
		if err != nil {
			return Answer{}, err
		}
		return Answer{Text: asked.Text, Thread: asked.Thread, settle: func(s *Session) {
			if s.threads == nil {
				s.threads = map[string]string{}
			}
			s.threads[q.Agent] = asked.Thread
		}}, nil
	}
}

// Complete returns the whole lines that begin with line.
func (s *Session) Complete(line string, status control.Status) []string {
	if s.SecretFrom(line) < len(line) || s.Awaiting() != "" {
		return nil
	}
	lines := []string{"/email ", "/agent ", "/new", "/help", "/quit"}
	add := func(prefix string, words ...string) {
		if strings.HasPrefix(line, prefix) {
			lines = nil
			for _, word := range words {
				lines = append(lines, prefix+word)
			}
		}
	}
	add("/agent ", agentNames(status)...)
	add("/email ", "allow ", "deny ", "off")
	add("/email deny ", status.Allow...)
	return slices.DeleteFunc(lines, func(whole string) bool { return whole == line || !strings.HasPrefix(whole, line) })
}

func agentNames(status control.Status) (names []string) {
	for _, a := range status.Agents {
		names = append(names, a.Name)
	}
	return names
}

// The words that people bring from vi and k9s. Alone on a line, they are never sent to an agent.
var (
	quitWords = []string{"q", "q!", "qa", "wq", "quit", "exit"}
	helpWords = []string{"h", "?", "help"}
)

func isOneOf(line string, words []string) bool {
	name, rest := cut(line)
	return rest == "" && slices.Contains(words, strings.TrimLeft(name, ":/"))
}

// cut parts the first word, in lower case, from the rest.
func cut(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(line), " ")
	return strings.ToLower(word), strings.TrimSpace(rest)
}

func answer(a Answer) func(context.Context) (Answer, error) {
	return func(context.Context) (Answer, error) { return a, nil }
}

func refuse(why string) func(context.Context) (Answer, error) {
	return func(context.Context) (Answer, error) { return Answer{}, errors.New(why) }
}
