package exchange

import (
	"net/url"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/question"
	"correo/agents/sandbox/proxy"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/feed"
	"correo/mail/reply"
)

// askingAgents lists those of the mail's agents that have /open.
func (a *arrival) askingAgents() []string {
	return slices.DeleteFunc(slices.Clone(a.Agents), func(name string) bool {
		agent := a.settings.Agent(name)
		return agent == nil || agent.Network != config.NetworkAsk
	})
}

func (a *arrival) openHelp() string {
	if len(a.askingAgents()) == 0 {
		return ""
	}
	return "- /open HOST lets the agent reach a host that it was refused, in this conversation alone.\n"
}

// open carries out a /open. Unless done, the mail goes on as the request that has the agent try again.
func (e *Exchange) open(a *arrival) (done bool, err error) {
	if len(a.askingAgents()) == 0 { // to any other agent it is a word like the rest
		a.words.word = ""
		return false, nil
	}
	if a.beforeRestore {
		return true, e.tell(a, staleConsent)
	}
	q, err := a.repliedTo()
	if err != nil {
		return false, err
	}
	if q.Kind == question.Review {
		return true, e.tell(a, "Nothing was opened, and the draft still waits. Once you have sent it, its sender can open a host. "+
			"The operator can allow one now.")
	}
	conversations, refused, err := a.refusedHosts()
	if err != nil {
		return false, err
	}
	line, more, _ := strings.Cut(a.words.rest, "\n")
	hosts, objection := chooseHosts(line, refused)
	if objection != "" {
		return true, e.tell(a, "Nothing was opened. "+objection)
	}
	a.Agents = nil
	for _, c := range conversations {
		if err := e.openIn(a, c, hosts); err != nil {
			return false, err
		}
	}
	a.Message.Text = textutil.Paragraphs("I have opened "+textutil.And(hosts)+" for this conversation. Go on with what that held up.", strings.TrimSpace(more))
	return false, nil
}

// limitedConversation is one agent's side of a thread, and the hosts that it was refused there.
type limitedConversation struct {
	agent, id string
	refused   []proxy.Refusal
}

func (a *arrival) refusedHosts() (conversations []limitedConversation, all []proxy.Refusal, err error) {
	for _, agent := range a.askingAgents() {
		id, _, err := a.join(agent)
		if err != nil {
			return nil, nil, err
		}
		refused, err := work.RefusedHosts(a.tx, agent, id, a.settings.Agent(agent).Reviewed())
		if err != nil {
			return nil, nil, err
		}
		conversations = append(conversations, limitedConversation{agent, id, refused})
		all = append(all, refused...)
	}
	return conversations, all, nil
}

// openIn opens those of some hosts that an agent was refused. If there are any, the mail goes on to that agent.
func (e *Exchange) openIn(a *arrival, c limitedConversation, hosts []string) error {
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return !slices.ContainsFunc(c.refused, func(r proxy.Refusal) bool { return r.Host == host })
	})
	if len(hosts) == 0 {
		return nil
	}
	for _, host := range hosts {
		if err := work.OpenHost(a.tx, c.agent, c.id, host, a.From.String()); err != nil {
			return err
		}
	}
	a.Agents = append(a.Agents, c.agent)
	a.tx.AfterCommit(func() {
		e.feed.Say(feed.Info, "%s opened %s for one conversation with %s", a.From, textutil.Few(hosts), c.agent)
	})
	asked, err := work.OpenPermission(a.tx, c.agent, c.id)
	if err != nil || asked.ID == 0 {
		return err
	}
	return e.tell(a, "That is open now. "+c.agent+" goes on once its question in this thread is answered.")
}

// linkTarget is what some mail programs put after a name that they have made a link.
var linkTarget = lazyregexp.New(`<https?://[^>]*>|[\[(]https?://[^\])]*[\])]`)

// chooseHosts reads the names after /open. It opens none unless each was refused, so that no other words pass for a condition.
func chooseHosts(line string, refused []proxy.Refusal) (hosts []string, objection string) {
	for word := range strings.FieldsSeq(linkTarget().ReplaceAllString(line, " ")) {
		word = strings.Trim(word, "`'\"“”<>,;.!*")
		if word == "" || strings.EqualFold(word, "and") {
			continue
		}
		i := slices.IndexFunc(refused, func(r proxy.Refusal) bool { return r.Host == entryFor(word) })
		switch {
		case i < 0:
			return nil, reply.Literal(textutil.Truncate(word, 100)) + " is no host that was refused in this conversation. " + offerHosts(refused)
		case refused[i].Private:
			return nil, reply.Literal(refused[i].Host) + " is not known to be on the public internet, so only the operator can allow it."
		}
		hosts = append(hosts, refused[i].Host)
	}
	if len(hosts) == 0 {
		return nil, offerHosts(refused)
	}
	return hosts, ""
}

// entryFor is a host as a refusal names it, also where it is written as a link. It is "" for any other word.
func entryFor(word string) string {
	if link, err := url.Parse(word); err == nil && link.Host != "" {
		word = link.Host
	}
	host, _ := proxy.Parse(word)
	return host.Entry().String()
}

func offerHosts(refused []proxy.Refusal) string {
	var names []string
	for _, r := range proxy.WorthTelling(refused) {
		if name := reply.Literal(r.Host); !r.Private && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "There is none here that you can open."
	}
	return "Write /open and the name alone on one line. You can open " + textutil.Few(names) + "."
}
