package sending

import (
	"correo/mail/account"
	"correo/mail/account/signin"
	"correo/mail/carrier"
	"correo/mail/config"
	"correo/mail/config/settings"
)

// Source builds the carrier that the settings name. It is safe for concurrent use.
type Source struct {
	settings    *settings.Live
	credentials *account.Credentials
	smtp        carrier.SMTPPool
}

// NewSource returns a source that has no connection yet.
func NewSource(live *settings.Live, credentials *account.Credentials) *Source {
	return &Source{settings: live, credentials: credentials}
}

// Carrier returns the carrier as it is set at this moment.
func (c *Source) Carrier() (carrier.Carrier, error) {
	s := c.settings.Get()
	if !s.SendsBySMTP() {
		return c.HTTPCarrier(s.CarrierConfig())
	}
	server, err := c.credentials.Account(s.Mailbox, signin.SMTP)
	if err != nil {
		return nil, err
	}
	return c.smtp.Carrier(server), nil
}

// HTTPCarrier checks a carrier's settings and builds it.
func (c *Source) HTTPCarrier(chosen config.Carrier) (carrier.Carrier, error) {
	return carrier.New(carrier.Config{
		Name: chosen.Name, Domain: chosen.Domain, Region: chosen.Region, URL: chosen.URL,
		Key: func() (string, error) { return c.credentials.Key(chosen.Key) },
	})
}

// Close drops the connection that waits for the next mail.
func (c *Source) Close() { c.smtp.Close() }
