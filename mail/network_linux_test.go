package mail

import (
	"fmt"
	"net/http"
	"testing"

	"correo/agents/sandbox/proxy/proxytest"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

func TestASenderOpensAHostForOneConversation(t *testing.T) {
	if !proxytest.InOwnNetwork(t, proxytest.Public+" packages.example\n127.0.0.1 inside.example") {
		return
	}
	proxytest.Serve(t, ":80", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the package ") }))
	r := newRig(t, mailtest.Loopback(t))
	r.edit(func(c *config.Config) {
		c.Agents[0].Network = config.NetworkAsk
		c.Agents[0].Command = sh(`curl -sf packages.example inside.example 10.0.0.7; grep -v Correo`)
	})
	first := r.ask(letter{Subject: "Install"})
	holds(t, first.Plain, "these hosts were refused", "`packages.example`", "`10.0.0.7`, which only the operator", "reply /open", "!the package")
	holds(t, first.HTML, "!<a ")
	for words, want := range map[string]string{
		"/open":                             "You can open `packages.example`",
		"/open other.example":               "no host that was refused",
		"/open *.example":                   "no host that was refused",
		"/open packages.example if it's ok": "`if` is no host",
		"/open 10.0.0.7":                    "only the operator can allow it",
	} {
		holds(t, r.ask(first.Answer(words)).Plain, "Nothing was opened", want)
	}
	holds(t, r.ask(letter{Subject: "Elsewhere", Body: "/open packages.example"}).Plain, "Nothing was opened")

	second := r.ask(first.Answer("/open Packages.Example<http://packages.example/>, inside.example\nThen test it."))
	holds(t, second.Plain, "the package", "I have opened", "Then test it.", "`inside.example`, which only the operator", "!`packages.example`")
	r.restart()
	holds(t, r.ask(second.Answer("Again.")).Plain, "the package")
	holds(t, r.ask(letter{Subject: "Another"}).Plain, "!the package")

	must(r.Deny(r.ctx, mailtest.Ana))(t)
	bos := r.ask(from(mailtest.Bo, second.Answer("And for me.")))
	holds(t, bos.Plain, "!the package")
	must(r.AllowHost(r.ctx, control.AgentHost{Agent: "scout", Host: "packages.example"}))(t)
	holds(t, r.ask(from(mailtest.Bo, bos.Answer("Now."))).Plain, "the package")

	r.scoutRuns(sh("curl -sf model.example"))
	holds(t, r.ask(letter{From: mailtest.Bo}).Plain, "stopped with an error", "`model.example`")
	holds(t, r.ask(letter{From: mailtest.Bo, To: "agents+clerk@plane.test", Body: "/open model.example"}).Plain, "clerk in", "/open model.example")
}

func TestOpenFindsTheAgentThatWasRefused(t *testing.T) {
	if !proxytest.InOwnNetwork(t, proxytest.Public+" packages.example") {
		return
	}
	proxytest.Serve(t, ":80", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the package") }))
	r := newRig(t, mailtest.Loopback(t))
	r.edit(func(c *config.Config) {
		c.Agents[0].Network, c.Agents[1].Network = config.NetworkAsk, config.NetworkAsk
		c.Agents[1].Command = sh("curl -sf packages.example; echo .")
	})
	const both = "agents+scout@plane.test, agents+clerk@plane.test"
	r.Send(letter{To: both, Subject: "Install"})
	reply := r.mailWith(mailtest.Ana, "hosts were refused").Answer("/open “packages.example”!")
	reply.To = both
	r.Send(reply)
	r.mailWith(mailtest.Ana, "the package")
}

func TestAHostInADraftIsNotShownOrOpened(t *testing.T) {
	if !proxytest.InOwnNetwork(t, "") {
		return
	}
	r := newRig(t, mailtest.Loopback(t))
	r.edit(func(c *config.Config) {
		c.Agents[0].Network, c.Agents[0].Reviewer = config.NetworkAsk, mailtest.Bo
		c.Agents[0].Command = sh("curl -sf unreviewed.example; echo Done.")
	})
	request := r.Send(letter{Subject: "Install"})
	draft := r.mailWith(mailtest.Bo, "`unreviewed.example`")
	holds(t, r.ask(followUp(request, "/open")).Plain, "none here that you can open")
	holds(t, r.ask(from(mailtest.Bo, draft.Answer("/open unreviewed.example"))).Plain, "the draft still waits")
	r.Send(from(mailtest.Bo, draft.Answer("send")))
	answer := r.mailWith(mailtest.Ana, "Done.")
	holds(t, r.ask(answer.Answer("/open")).Plain, "You can open `unreviewed.example`")
}

func TestARefusedHostIsNamedWhereNoAnswerIsMailed(t *testing.T) {
	if !proxytest.InOwnNetwork(t, "") {
		return
	}
	r := newRig(t, mailtest.Loopback(t))
	r.edit(func(c *config.Config) { c.Agents[0].Network = config.NetworkListed })
	_, err := r.Trial(r.ctx, config.Agent{Name: "scout", Network: config.NetworkListed, Command: sh("curl -sf model.example")})
	holds(t, fmt.Sprint(err), "was refused model.example", "correo agent allow-host scout")

	monitor := standup(mailtest.Ana)
	monitor.Check = sh("curl -sf feed.example | grep new; true")
	must(r.AddSchedule(r.ctx, monitor))(t)
	holds(t, r.runSchedule().Cause, "its check was refused feed.example")
}
