package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/account/discover"
	"correo/mail/account/signin"
	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/slash"
	"correo/ui/widget"
)

// describeServers names the servers and whatever is difficult about the provider.
func (w *wizard) describeServers(width int, serves string) []string {
	role := theme.Text
	if w.found.Source == discover.Guess {
		role = theme.Warning
	}
	var warnings []string
	_, domain, _ := strings.Cut(w.found.Address, "@")
	if meant := discover.Resembles(domain); meant != "" { // before a password goes to whoever has the slip
		warnings = widget.Item(markWarning(), theme.Warning, "Did you mean "+meant+", and not "+domain+"? Esc goes back to the address.", width)
	}
	for _, warning := range w.found.Provider.Warnings {
		warnings = append(warnings, widget.Item(markWarning(), theme.Warning, warning, width)...)
	}
	return widget.Paragraphs(widget.Wrap(role, slash.Servers(w.found)+" One "+serves+" serves both.", width), warnings)
}

func (w *wizard) askPassword() {
	p := w.found.Provider
	password := &widget.Input{Label: "Password", Required: true, Field: widget.Field{Secret: true}}
	advice := []widget.Span{{Text: "If the provider offers app passwords, use one and not your ordinary password. "}}
	if p.AppPassword {
		password.Label = "App password"
		advice = []widget.Span{{Text: "Make an app password on this page. "}, {Role: theme.Strong, Text: "Your ordinary password is not wanted. "}}
	}
	if w.m.status.Mailbox.Address == w.mailbox.Address {
		password.Required, password.Placeholder = false, "empty keeps the stored one"
	}
	s := &formDialog{title: "Sign in to " + p.Name, verb: "sign in"}
	s.intro = func(width int) []string {
		how := widget.Flow(width, append(advice, widget.Span{Text: p.Prerequisite})...)
		return widget.Paragraphs(w.describeServers(width, "password"), append(how, drawLink(p.PasswordPage, width)...))
	}
	if p.PasswordPage != "" {
		s.more = w.m.linkActions(p.PasswordPage)
	}
	s.more = append(s.more, bind("ctrl+e", "servers", w.editServers), bind("esc", "back", do(w.askAddress)))
	s.form.Inputs = []*widget.Input{
		password,
		{Label: "Edit the servers", Press: w.editServers},
		{Label: "Sign in with OAuth instead", Press: do(w.askOAuth), When: func() bool { return p.OAuth != "" }},
	}
	s.submit = func() tea.Cmd {
		w.mailbox.OAuth = config.OAuth{}
		return w.connect(s, password.Value(), "Paste or type it again, which replaces the old one, or press ctrl+e to check the servers.")
	}
	w.show(signInStep, s)
}

func (w *wizard) editServers() tea.Cmd {
	imap := (&widget.Input{Label: "IMAP", Required: true, Hint: "imaps://host:port, or imap:// for STARTTLS"}).With(w.found.IMAP)
	smtp := (&widget.Input{Label: "SMTP", Required: true, Hint: "smtps://host:port, or smtp:// for STARTTLS"}).With(w.found.SMTP)
	login := (&widget.Input{Label: "Login", Field: widget.Field{Placeholder: "the address"}}).With(w.found.Login)
	ca := (&widget.Input{
		Label: "CA file", Field: widget.Field{Placeholder: "the system's roots"}, Hint: "For a private certificate, such as Proton Bridge's.",
	}).With(w.mailbox.CAFile)
	authserv := (&widget.Input{
		Label: "Provider's stamp", Field: widget.Field{Placeholder: "none"},
		Hint: "The name under which your server records its checks of a sender, first in its Authentication-Results line.",
	}).With(w.mailbox.Authserv)
	s := &formDialog{
		m: w.m, title: "Servers of " + w.mailbox.Address, verb: "use these",
		form: widget.Form{Inputs: []*widget.Input{imap, smtp, login, ca, authserv}},
	}
	s.submit = do(func() {
		in, inErr := signin.ParseServer(signin.IMAP, imap.Text())
		out, outErr := signin.ParseServer(signin.SMTP, smtp.Text())
		if err := cmp.Or(inErr, outErr); err != nil {
			s.fail(err.Error())
			return
		}
		w.found.IMAP, w.found.SMTP, w.found.Login, w.found.Source = in.String(), out.String(), login.Text(), ""
		w.mailbox.CAFile, w.mailbox.Authserv = ca.Text(), authserv.Text()
		w.m.close(s)
		w.form.cancel()
		w.form.form.Focus(nil)
	})
	return w.m.open(s)
}

// connect tests both sign-ins. If only sending fails, the operator chooses
// between trying again and going on.
func (w *wizard) connect(s *formDialog, password, nextStep string) tea.Cmd {
	w.mailbox.IMAP, w.mailbox.SMTP, w.mailbox.Login = w.found.IMAP, w.found.SMTP, w.found.Login
	connection := control.Connection{Mailbox: w.mailbox.WithProvider(w.found.Provider), Password: password}
	firstRun := w.m.status.Mailbox.Address == "" && len(w.m.status.Allow) == 0
	cmd := attempt(s, "", func(ctx context.Context) (control.Connected, error) {
		connected, err := w.m.Operator.Connect(ctx, connection)
		if err != nil {
			err = explainSignIn(err, connection.Mailbox, nextStep)
		} else if firstRun {
			// The mailbox is connected whether or not this is saved.
			_, _ = w.m.Operator.SetPreferences(ctx, control.Preferences{NoteAfter: config.Duration(5 * time.Minute)})
		}
		return connected, err
	}, func(connected control.Connected) tea.Cmd {
		w.m.line.record(notice{markGood(), connected.Text, theme.Text}.draw)
		kept := map[string]string{"keyring": "in the keyring", "file": "in a private file"}[connected.Secrets]
		w.done = []string{connected.Address + " is connected, its secret " + kept + "."}
		if connected.SendError == "" {
			return w.askAgent()
		}
		w.offerReadingOnly(s, connected.SendError)
		return nil
	})
	s.show(w.progress)
	return cmd
}

// explainSignIn blames the credential only if a server has seen it.
func explainSignIn(err error, mailbox config.Mailbox, afterRefusal string) error {
	if control.IsSignInRefused(err) || mailbox.UsesOAuth() {
		return fmt.Errorf("%w\n%s", err, afterRefusal)
	}
	return fmt.Errorf("%w\nNo server has turned the password down. If %s is mistyped, press esc; ctrl+e edits the servers", err, mailbox.Address)
}

func (w *wizard) offerReadingOnly(s *formDialog, refusal string) {
	const label = "Go on, and choose a carrier later"
	goOn := &widget.Input{Label: label, Press: w.askAgent}
	s.form.Inputs = slices.DeleteFunc(s.form.Inputs, func(in *widget.Input) bool { return in.Label == label })
	s.form.Inputs = slices.Insert(s.form.Inputs, 1, goOn)
	s.form.Focus(goOn)
	s.show(func(width int) []string {
		return append([]string{markGood() + "Reading works."}, widget.Item(markBad(), theme.Bad, "Sending does not: "+refusal, width)...)
	})
}

func (w *wizard) progress(int) []string {
	line := func(step control.Step, what string) string {
		switch step {
		case control.Worked:
			return markGood() + what
		case control.Trying:
			return theme.Spinner(w.m.frame) + " " + what + "…"
		}
		return theme.Muted.Render(theme.Off + " " + what)
	}
	steps := w.m.status.SignIn
	return []string{line(cmp.Or(steps.Reading, control.Trying), "Signing in to read"), line(steps.Sending, "Signing in to send")}
}
