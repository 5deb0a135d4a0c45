package sending

import (
	"context"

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
func (c *Source) Carrier() (carrier.Carrier, error) { return c.carrierOf(c.settings.Get()) }

func (c *Source) carrierOf(s *settings.Snapshot) (carrier.Carrier, error) {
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
	return newHTTPCarrier(chosen, func() (string, error) { return c.credentials.Key(chosen.Key) })
}

func newHTTPCarrier(chosen config.Carrier, key func() (string, error)) (carrier.Carrier, error) {
	return carrier.New(carrier.Config{Name: chosen.Name, Domain: chosen.Domain, Region: chosen.Region, URL: chosen.URL, Key: key})
}

// Try checks the carrier of settings that are not in force, with a key that is not stored. An empty key is the stored one.
func (c *Source) Try(ctx context.Context, s *settings.Snapshot, key string) error {
	var way carrier.Carrier
	var err error
	if key == "" || s.SendsBySMTP() {
		way, err = c.carrierOf(s)
	} else {
		way, err = newHTTPCarrier(s.CarrierConfig(), func() (string, error) { return key, nil })
	}
	if err != nil {
		return err
	}
	_, err = way.Check(ctx)
	return err
}

// Close drops the connection that waits for the next mail.
func (c *Source) Close() { c.smtp.Close() }
