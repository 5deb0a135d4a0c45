package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"correo/agents/base/remedy"
	"correo/agents/store"
	"correo/mail/account"
	"correo/mail/account/discover"
	"correo/mail/account/signin"
	"correo/mail/carrier"
	"correo/mail/carrier/sending"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/watch"
	"correo/secrets"
)

// Mailbox connects and disconnects the mailbox.
type Mailbox struct {
	settings    *settings.Live
	credentials *account.Credentials
	db          *store.DB
	finder      discover.Finder
	sending     *sending.Monitor
	feed        *feed.Feed
	reconnect   func() // signs in to IMAP afresh

	progress atomic.Pointer[control.SignIn]
}

// NewMailbox joins those actions to their parts.
func NewMailbox(
	live *settings.Live, credentials *account.Credentials, db *store.DB, finder discover.Finder, monitor *sending.Monitor, events *feed.Feed,
	reconnect func(),
) *Mailbox {
	return &Mailbox{settings: live, credentials: credentials, db: db, finder: finder, sending: monitor, feed: events, reconnect: reconnect}
}

var errEmbedded = remedy.New("this engine runs on the embedded provider", "restart it without --embedded to use a mailbox")

func (o *Mailbox) Connect(ctx context.Context, c control.Connection) (result control.Connected, err error) {
	if o.settings.Get().Embedded {
		return result, errEmbedded
	}
	old := o.settings.Fresh(ctx).Mailbox
	m, err := o.complete(ctx, c, old)
	if err != nil {
		return result, err
	}
	m = m.WithProvider(discover.Provider{})
	candidates, err := o.credentials.Candidates(ctx, c.Password, m, old)
	if err != nil {
		return result, err
	}
	defer o.showSignIn(control.SignIn{})
	o.showSignIn(control.SignIn{Reading: control.Trying})
	survey, worked, err := o.credentials.TryReading(ctx, m, candidates)
	if err != nil {
		return result, err
	}
	o.showSignIn(control.SignIn{Reading: control.Worked, Sending: control.Trying})
	sendErr := o.trySending(ctx, m, worked)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}

	var place secrets.Place
	var fresh bool
	s, err := o.settings.ChangeWith(ctx, func(next *config.Config) error {
		fresh = next.Mailbox.Address != m.Address
		next.Mailbox, next.DefaultAgent = m, cmp.Or(c.Default, next.DefaultAgent)
		return nil
	}, func() error {
		err := o.db.Write(ctx, func(tx *store.Tx) (err error) {
			// The same mailbox keeps its cursor, so mail that waited for a new password is answered.
			if fresh {
				err = watch.Forget(tx, m.Address)
			}
			return errors.Join(err, survey.Save(tx, m.Address))
		})
		if err == nil {
			place, err = worked.Save()
		}
		return err
	})
	if err != nil {
		return result, err
	}
	if old.SignsInLike(m) { // only the secret is new, which no setting shows
		o.reconnect()
		o.sending.Reset()
	}
	return o.connected(s, place, sendErr), nil
}

// complete fills in what the operator left out: from the mailbox as it was, and
// then by discovery.
func (o *Mailbox) complete(ctx context.Context, c control.Connection, old config.Mailbox) (config.Mailbox, error) {
	m := c.Mailbox
	if err := m.Clean(); err != nil {
		return m, err
	} else if m.Address == "" {
		return m, errors.New("name the mailbox's address, like agents@example.com")
	}
	if c.Password != "" {
		m.OAuth = config.OAuth{}
	} else if old.Address == m.Address {
		m.OAuth = cmp.Or(m.OAuth, old.OAuth)
	}
	m = m.Over(old)
	if m.IMAP != "" && m.SMTP != "" {
		return m, nil
	}
	found, err := o.finder.Find(ctx, m.Address)
	return m.WithServers(found.IMAP, found.SMTP, found.Login), err
}

func (o *Mailbox) showSignIn(progress control.SignIn) {
	o.progress.Store(&progress)
	o.feed.Touch()
}

func (o *Mailbox) trySending(ctx context.Context, m config.Mailbox, worked account.Candidate) error {
	if !o.settings.Get().SendsBySMTP() {
		_, err := o.sending.Check(ctx)
		return err
	}
	login, err := o.credentials.Account(m, signin.SMTP)
	if err != nil {
		return err
	}
	login.Credential = worked.Source
	_, err = new(carrier.SMTPPool).Carrier(login).Check(ctx)
	return err
}

func (o *Mailbox) connected(s *settings.Snapshot, place secrets.Place, sendErr error) control.Connected {
	m := s.Mailbox
	result := control.Connected{Address: m.Address, IMAP: m.IMAP, SMTP: m.SMTP, Secrets: string(place), Phrase: string(s.Gate.Phrase)}
	result.Text = "Connected " + m.Address + " for reading and sending."
	if sendErr != nil {
		result.SendError = sendErr.Error()
		result.Text = fmt.Sprintf("Connected %s for reading, but not for sending: %v. Answers will wait until that is fixed, or a carrier is chosen.",
			m.Address, sendErr)
	}
	result.Text += " Its secret is kept in " + o.credentials.PlaceName(place) + "."
	if s.Gate.Phrase != "" {
		to := m.Address
		if agent := s.Default(); agent != "" {
			to = s.AddressOf(agent)
		}
		result.Text += fmt.Sprintf(" Nobody may write yet: from another account, mail the phrase %s to %s, or allow an address.", s.Gate.Phrase, to)
	}
	result.Text += " To undo this, disconnect."
	return result
}

func (o *Mailbox) Disconnect(ctx context.Context) (control.Outcome, error) {
	if o.settings.Get().Embedded {
		return control.Outcome{}, errEmbedded
	}
	var was config.Mailbox
	_, err := o.settings.ChangeWith(ctx, func(c *config.Config) error {
		was, c.Mailbox = c.Mailbox, config.Mailbox{}
		return nil
	}, o.credentials.Forget)
	if err == nil { // should this fail, connecting again forgets the cursors
		_ = o.db.Write(ctx, func(tx *store.Tx) error { return watch.Forget(tx, was.Address) })
	}
	if was.Address == "" {
		return done(o.feed, err, "No mailbox was connected.")
	}
	outcome, err := done(o.feed, err, "Mail is off for every agent, and the password of %[1]s is forgotten. The list and the agents stay. "+
		"To undo this, connect %[1]s again; what arrives meanwhile is left alone.", was.Address)
	if extras := was.Extras(); extras != "" {
		outcome.Text += " These settings went with it: " + extras + "."
	}
	return outcome, err
}

// SignIn is the progress of the Connect that is under way.
func (o *Mailbox) SignIn() control.SignIn { return *cmp.Or(o.progress.Load(), &control.SignIn{}) }

func (o *Mailbox) BeginOAuth(ctx context.Context, start control.OAuthStart) (control.OAuthPrompt, error) {
	m := config.Mailbox{Address: start.Address, OAuth: start.Client}
	if err := m.Clean(); err != nil {
		return control.OAuthPrompt{}, err
	}
	flow, err := o.credentials.BeginOAuth(ctx, m.Over(o.settings.Fresh(ctx).Mailbox), start.ClientSecret, start.Device)
	if err != nil {
		return control.OAuthPrompt{}, err
	}
	return control.OAuthPrompt{URL: flow.URL, Code: flow.UserCode}, nil
}

func (o *Mailbox) PasteOAuth(_ context.Context, url string) (control.Outcome, error) {
	return done(o.feed, o.credentials.PasteOAuth(url), "That address holds the sign-in.")
}
