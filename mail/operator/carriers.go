package operator

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"correo/agents/base/remedy"
	"correo/mail/account"
	"correo/mail/carrier"
	"correo/mail/carrier/sending"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/secrets"
)

// Carriers chooses how replies leave, and stores keys.
type Carriers struct {
	settings    *settings.Live
	credentials *account.Credentials
	secrets     *secrets.Store
	sending     *sending.Monitor
	outbox      *outbox.Outbox
	feed        *feed.Feed
}

// NewCarriers joins those actions to their parts.
func NewCarriers(
	live *settings.Live, credentials *account.Credentials, store *secrets.Store, monitor *sending.Monitor, queue *outbox.Outbox,
	events *feed.Feed,
) *Carriers {
	return &Carriers{live, credentials, store, monitor, queue, events}
}

func (o *Carriers) SetCarrier(ctx context.Context, choice control.CarrierChoice) (control.CarrierSet, error) {
	if choice.IfWorking {
		if err := o.tryChoice(ctx, choice); err != nil {
			return control.CarrierSet{}, fmt.Errorf("%w. Nothing has changed", err)
		}
	}
	var keyName string
	s, err := o.settings.ChangeWith(ctx, func(c *config.Config) error {
		c.Carrier = choice.Carrier
		if name := strings.ToLower(c.Carrier.Name); name == "" || name == carrier.NameSMTP {
			c.Carrier = config.Carrier{}
			return nil
		}
		if err := c.Check(); err != nil {
			return err
		}
		way := (&settings.Snapshot{Config: c}).CarrierConfig()
		keyName, way.Domain = way.Key, cmp.Or(way.Domain, "example.com") // it may be given later
		_, err := o.sending.HTTPCarrier(way)
		return err
	}, func() (err error) {
		if key := strings.TrimSpace(choice.Key); key != "" && keyName != "" {
			_, err = o.secrets.Set(keyName, key)
		}
		return err
	})
	if err != nil {
		return control.CarrierSet{}, err
	}
	way, text := s.CarrierConfig(), "Replies leave through the mailbox's own server."
	if !s.SendsBySMTP() {
		text = fmt.Sprintf("Replies leave through %s, from %s, with the key %s. To undo that, choose smtp.",
			way.Name, cmp.Or(way.Domain, "a domain yet to be set"), way.Key)
	}
	finding, working := o.tryCarrier(ctx)
	return control.CarrierSet{Outcome: said("%s %s", text, finding), Working: working}, nil
}

// tryChoice checks a carrier that is not saved.
func (o *Carriers) tryChoice(ctx context.Context, choice control.CarrierChoice) error {
	s := *o.settings.Fresh(ctx)
	s.Config = &config.Config{Mailbox: s.Mailbox, Carrier: choice.Carrier}
	if err := s.Check(); err != nil {
		return err
	}
	return o.sending.Try(ctx, &s, strings.TrimSpace(choice.Key))
}

// tryCarrier checks the carrier after a change, and words the result.
func (o *Carriers) tryCarrier(ctx context.Context) (finding string, working bool) {
	report, err := o.sending.Check(ctx)
	o.outbox.RetryNow()
	if err != nil {
		return fmt.Sprintf("It does not work yet, so replies will wait: %v.", err), false
	}
	return strings.Join(append([]string{"It passed its check."}, report.Warnings...), " "), true
}

func (o *Carriers) SetSecret(ctx context.Context, secret control.Secret) (control.Outcome, error) {
	value := strings.TrimSpace(secret.Value)
	if err := config.CheckSecretName(secret.Name); err != nil {
		return control.Outcome{}, err
	} else if value == "" {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("the value of %s is empty", secret.Name), "paste the key")
	}
	place, err := o.secrets.Set(secret.Name, value)
	outcome, err := done(o.feed, err, "%s is saved in %s, and is used from now on.", secret.Name, o.credentials.PlaceName(place))
	if err == nil && secret.Name == o.settings.Fresh(ctx).CarrierConfig().Key {
		finding, _ := o.tryCarrier(ctx)
		outcome.Text += " " + finding
	}
	return outcome, err
}
