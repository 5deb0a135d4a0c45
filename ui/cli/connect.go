package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/account/discover"
	"correo/mail/config"
	"correo/mail/control"
)

type connecting struct {
	mailbox       config.Mailbox
	passwordStdin bool
	secretStdin   bool
	device        bool
}

func (a *app) connect() *cobra.Command {
	var c connecting
	cmd := &cobra.Command{
		Use: "connect ADDRESS", Short: "Connect the mailbox that serves every agent", Args: cobra.ExactArgs(1),
		Long: "Find the mailbox's servers, test both sign-ins, and save. Mail that is already there is left alone.\n" +
			"A mailbox of its own is best, and you must write to it from another account.",
		Example: "  correo connect agents@example.com\n" +
			"  correo connect agents@example.com --imap imaps://mail.example.com --smtp smtp://mail.example.com:587\n" +
			"  pass show agents | correo connect agents@example.com --password-stdin\n" +
			"  correo connect agents@example.com --oauth microsoft --client-id ID --device",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			c.mailbox.Address = args[0]
			return c.run(cmd.Context(), a)
		}),
	}
	f, m := cmd.Flags(), &c.mailbox
	f.StringVar(&m.IMAP, "imap", "", "the IMAP server's `URL`: imaps:// for TLS, imap:// for STARTTLS")
	f.StringVar(&m.SMTP, "smtp", "", "the SMTP server's `URL`: smtps:// for TLS, smtp:// for STARTTLS")
	f.StringVar(&m.Login, "login", "", "the user `name`, if it is not the address")
	f.StringVar(&m.Authserv, "authserv", "", "believe Authentication-Results headers with this `id`")
	f.StringVar(&m.CAFile, "ca-file", "", "also trust the certificates in this PEM `file`")
	f.BoolVar(&c.passwordStdin, "password-stdin", false, "read the password from stdin")
	f.StringVar(&m.OAuth.Provider, "oauth", "", "sign in with OAuth at this `provider`: google or microsoft")
	f.StringVar(&m.OAuth.ClientID, "client-id", "", "the `id` of your own OAuth client")
	f.StringVar(&m.OAuth.Tenant, "tenant", "", "the Microsoft `tenant`, for a single-tenant client")
	f.BoolVar(&c.secretStdin, "client-secret-stdin", false, "read the OAuth client's secret from stdin's first line")
	f.BoolVar(&c.device, "device", false, "sign in with a code on another device (Microsoft)")
	cmd.MarkFlagsRequiredTogether("oauth", "client-id")
	cmd.MarkFlagsMutuallyExclusive("oauth", "password-stdin")
	return cmd
}

func (c *connecting) run(ctx context.Context, a *app) (err error) {
	m := &c.mailbox
	oauth := m.OAuth.Provider != ""
	if !oauth && !c.passwordStdin && !isTerminal(os.Stdin) {
		return wrongCall("there is no terminal to ask for the password on; pipe it in with --password-stdin")
	}
	if m.CAFile != "" {
		if m.CAFile, err = filepath.Abs(m.CAFile); err != nil {
			return err
		}
	}
	provider, err := c.locate(ctx)
	if err != nil {
		return err
	}
	connection := control.Connection{Mailbox: *m}
	if !oauth {
		if connection.Password, err = askPassword(ctx, provider); err != nil {
			return err
		}
	}
	return operate(ctx, func(op control.Operator) error {
		if oauth {
			if err := c.beginOAuth(ctx, op); err != nil {
				return err
			}
		}
		result, err := op.Connect(ctx, connection)
		if err != nil {
			return err
		}
		return output(a, result, func(p *page, r control.Connected) { showOutcome(p, r.Outcome) })
	})
}

// locate fills in the servers, and names them before any password goes to them.
func (c *connecting) locate(ctx context.Context) (provider discover.Provider, err error) {
	m := &c.mailbox
	if err := m.Clean(); err != nil {
		return provider, err
	}
	o, err := engineOptions()
	if err != nil {
		return provider, err
	}
	saved, err := config.Load(o.Home.ConfigFile())
	if err != nil {
		return provider, err
	}
	*m = m.Over(saved.Mailbox)
	if m.IMAP != "" && m.SMTP != "" {
		provider, _ = discover.ByHost(m.IMAPHost())
		return provider, nil
	}
	found, err := o.Finder.Find(ctx, m.Address)
	if err != nil {
		return provider, err
	}
	*m = m.WithServers(found.IMAP, found.SMTP, found.Login).WithProvider(found.Provider)
	aside("Reading from %s and sending by %s (%s). To use others, give --imap and --smtp.", m.IMAP, m.SMTP, found.Source.Describe())
	return found.Provider, nil
}

func askPassword(ctx context.Context, provider discover.Provider) (string, error) {
	if provider.NoPassword {
		return "", fmt.Errorf("%s takes no password; register a client of your own, and give --oauth %s --client-id ID", provider.Name, provider.OAuth)
	}
	for _, warning := range provider.Warnings {
		aside("%s", warning)
	}
	prompt := "Password"
	if provider.AppPassword {
		prompt = "App password (not the account's ordinary one)"
	}
	if provider.PasswordPage != "" && isTerminal(os.Stdin) {
		aside("%s", strings.TrimSpace("Make an app password at "+provider.PasswordPage+"\n"+provider.Prerequisite))
	}
	return readSecret(ctx, prompt)
}

func (c *connecting) beginOAuth(ctx context.Context, op control.Operator) (err error) {
	start := control.OAuthStart{Address: c.mailbox.Address, Client: c.mailbox.OAuth, Device: c.device}
	lines := bufio.NewScanner(os.Stdin)
	if isTerminal(os.Stdin) && (c.secretStdin || start.Client.Provider == "google") {
		start.ClientSecret, err = readSecret(ctx, "Client secret")
	} else if c.secretStdin && lines.Scan() {
		start.ClientSecret = lines.Text()
	}
	if err != nil {
		return err
	}
	prompt, err := op.BeginOAuth(ctx, start)
	if err != nil {
		return err
	}
	if prompt.Code != "" {
		aside("On any device, open %s and enter the code %s", prompt.URL, prompt.Code)
		return nil
	}
	aside("Open this page and sign in:\n\n  %s\n\nIf the browser is on another machine, it ends at a page that does not load: paste that page's address here.",
		prompt.URL)
	go func() {
		for lines.Scan() {
			_, err := op.PasteOAuth(ctx, lines.Text())
			if err == nil || ctx.Err() != nil {
				return
			}
			aside("%v", err)
		}
	}()
	return nil
}

func (a *app) disconnect() *cobra.Command {
	return &cobra.Command{
		Use: "disconnect", Short: "Stop mail for every agent, and forget the password", Args: cobra.NoArgs,
		RunE: a.tell(func(ctx context.Context, op control.Operator, _ []string) (control.Outcome, error) {
			return op.Disconnect(ctx)
		}),
	}
}
