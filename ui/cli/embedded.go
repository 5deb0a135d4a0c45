package cli

import (
	"github.com/spf13/cobra"

	"correo/mail/embedded"
)

// embeddedFlags are the flags of `serve --embedded`.
type embeddedFlags struct {
	embedded.Options
	wanted bool
}

func (e *embeddedFlags) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&e.wanted, "embedded", false, "use a mailbox in memory, for verification runs in CI")
	f.StringVar(&e.Listen, "smtp-listen", "127.0.0.1:2525", "where the embedded mailbox takes SMTP")
	f.BoolVar(&e.StartTLS, "smtp-starttls", false,
		"offer STARTTLS there, with a self-signed certificate that is written to "+embedded.CertificateFile+" in the home")
	f.StringVar(&e.Keys.Cert, "smtp-cert", "", "offer STARTTLS with the certificate in this PEM `file`")
	f.StringVar(&e.Keys.Key, "smtp-key", "", "the PEM `file` of that certificate's key")
	f.StringVar(&e.KeepFailed, "keep-failed", "", "save the mail of failed runs in this `folder`")
	f.StringVar(&e.KeepAll, "keep-all", "", "save the mail of every run in this `folder`")
	f.StringVar(&e.Domain, "domain", "", "the `domain` of the runs' addresses, such as correo.example (default correo.test)")
	cmd.MarkFlagsRequiredTogether("smtp-cert", "smtp-key")
}

// start returns the embedded mailbox, or nil if none is wanted.
func (e *embeddedFlags) start(cmd *cobra.Command) (*embedded.Mailbox, error) {
	if e.wanted {
		return embedded.Start(e.Options)
	}
	for _, name := range []string{"smtp-listen", "smtp-starttls", "smtp-cert", "keep-failed", "keep-all", "domain"} {
		if cmd.Flags().Changed(name) {
			return nil, wrongCall("--%s goes with --embedded", name)
		}
	}
	return nil, nil
}
