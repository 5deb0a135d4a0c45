package ui

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// clientPages say where an operator registers a client, and of which kind.
var clientPages = map[string]struct{ url, how string }{
	"google": {
		"https://console.cloud.google.com/apis/credentials",
		"Register a Desktop client here, and publish its consent screen: while that is in testing, sign-ins last a week.",
	},
	"microsoft": {"https://entra.microsoft.com", "Under App registrations here, add a public client with the redirect http://localhost."},
}

func (w *wizard) askOAuth() {
	client := w.mailbox.OAuth
	client.Provider = cmp.Or(client.Provider, w.found.Provider.OAuth)
	page := clientPages[client.Provider]
	microsoft := func() bool { return client.Provider == "microsoft" }
	id := (&widget.Input{Label: "Client id", Required: true}).With(client.ClientID)
	secret := &widget.Input{Label: "Client secret", Required: true, Field: widget.Field{Secret: true}, When: func() bool { return !microsoft() }}
	tenant := (&widget.Input{Label: "Tenant", Field: widget.Field{Placeholder: "common"}, When: microsoft}).With(client.Tenant)
	way := &widget.Input{Label: "Sign in by", Options: []string{"browser", "device code"}, When: microsoft}

	s := &formDialog{title: "Sign in to " + w.found.Provider.Name + " with OAuth", verb: "sign in"}
	s.intro = func(width int) []string {
		return widget.Paragraphs(w.describeServers(width, "sign-in"), append(widget.Wrap(theme.Text, page.how, width), drawLink(page.url, width)...))
	}
	s.more = append(w.m.linkActions(page.url), bind("ctrl+e", "servers", w.editServers), bind("esc", "back", do(w.askAddress)))
	s.form.Inputs = []*widget.Input{id, secret, tenant, way,
		{Label: "Use a password instead", Press: do(w.askPassword), When: func() bool { return !w.found.Provider.NoPassword }}}
	s.submit = func() tea.Cmd {
		client.ClientID, client.Tenant = id.Text(), tenant.Text()
		w.mailbox.OAuth = client
		start := control.OAuthStart{Address: w.mailbox.Address, Client: client, ClientSecret: secret.Text(), Device: way.Chosen == 1}
		return attempt(s, "Starting the sign-in…", with(w.m.Operator.BeginOAuth, start), func(prompt control.OAuthPrompt) tea.Cmd {
			return w.awaitBrowser(prompt, s)
		})
	}
	w.show(signInStep, s)
}

// awaitBrowser connects as soon as the operator has agreed in the browser.
func (w *wizard) awaitBrowser(prompt control.OAuthPrompt, previous *formDialog) tea.Cmd {
	landed := &widget.Input{
		Label: "Ended at", Field: widget.Field{Secret: true}, When: func() bool { return prompt.Code == "" },
		Hint: "If the browser is on another machine, its last page will not load. Paste that page's address here.",
	}
	s := &formDialog{title: previous.title, verb: "use address", typesWhileBusy: true, form: widget.Form{Inputs: []*widget.Input{landed}}}
	s.intro = func(width int) []string {
		ask := []widget.Span{{Text: "Open this page and agree."}}
		if prompt.Code != "" {
			ask = []widget.Span{{Text: "Open this page on any device, and type the code "}, {Role: theme.Title, Text: prompt.Code}}
		}
		return append(widget.Flow(width, ask...), drawLink(prompt.URL, width)...)
	}
	s.more = append(w.m.linkActions(prompt.URL), bind("esc", "back", do(func() { w.show(signInStep, previous) })))
	s.submit = func() tea.Cmd {
		if landed.Text() == "" {
			return nil
		}
		return w.m.act(with(w.m.Operator.PasteOAuth, landed.Text()))
	}
	w.show(signInStep, s)
	connect := w.connect(s, "", "Press esc to start the sign-in again.")
	s.show(func(width int) []string {
		if w.m.status.SignIn.Reading == "" {
			return []string{theme.Spinner(w.m.frame) + " Waiting for the browser…"}
		}
		return w.progress(width)
	})
	return connect
}
