package ui

import (
	"context"
	"testing"

	"correo/mail/account/signin"
	"correo/mail/control"
)

const gmail = "Connect agents@gmail.com imaps://imap.gmail.com:993 smtps://smtp.gmail.com:465 "

func TestWizardFromAddressToPairing(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.keys("agents enter")
		c.shows("is not an email address")
		c.keys("@gmail.com enter ctrl+o")
		c.shows("2-Step Verification", "ordinary password is not wanted")
		c.engine.refuse["Connect"] = &signin.AuthError{Host: "imap.gmail.com", Words: "bad credentials"}
		c.paste("abcd efgh\n")
		c.keys("enter")
		c.shows("bad credentials", "•••••••••", "replaces the old one")
		c.hides("abcd")
		c.refuse("Connect", "")
		c.keys("enter ctrl+t")
		c.shows("Trial is done.")
		c.keys("up up up right enter ctrl+y ctrl+p")
		const scout = "{name:scout,preset:claude,access:read,steer:true}"
		c.called(gmail + "abcd efgh; " + gmail + "abcd efgh; Trial " + scout + "; SetDefault none; AddAgent " + scout)
		c.copied("https://myaccount.google.com/apppasswords agents+scout@example.com k7mq2xw9fd")
		c.change(func(w *world) { w.Status.PairingRefused = "It was not signed." })
		c.shows("It was not signed.")
		c.change(func(w *world) { w.Status.Allow = []string{"ana@example.com"} })
		c.shows("Feed", "ana@example.com may write to agents+scout@example.com", "Mail ana@example.com when something breaks?")
		c.keys("2 y") // meant for the agents
		c.keys("A y")
		c.called(gmail + "abcd efgh; " + gmail + "abcd efgh; Trial " + scout + "; SetDefault none; AddAgent " + scout + "; Set alerts ana@example.com")
	})
}

func TestWizardShowsProgressAndCanBeCancelled(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.engine.connect = func(ctx context.Context) (control.Connected, error) {
			<-ctx.Done()
			return control.Connected{}, ctx.Err()
		}
		c.keys("agents@gmail.com enter pw enter enter")
		c.change(func(w *world) { w.Status.SignIn = control.SignIn{Reading: control.Worked, Sending: control.Trying} })
		c.shows("✓ Signing in to read", "Signing in to send…")
		c.keys("esc")
		c.called(gmail + "pw")
		c.shows("App password ••")
		c.hides("canceled")
		c.hides("Signing in")
	})
}

func TestWizardGoesOnWhenOnlyReadingWorks(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.engine.connect = func(context.Context) (control.Connected, error) {
			return control.Connected{SendError: "535 SMTP is off"}, nil
		}
		c.keys("agents@gmail.com enter pw enter")
		c.shows("Reading works.", "Sending does not: 535 SMTP is off")
		c.keys("enter")
		c.shows("Your first agent")
	})
}

func TestWizardTakesEditedServers(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.keys("agents@example.com enter pw ctrl+e ctrl+u http://x enter")
		c.shows("must begin imaps://")
		c.keys("ctrl+u mail.example.com:143 enter")
		c.shows("as you set them")
		c.keys("enter")
		c.called("Connect agents@example.com imap://mail.example.com:143 smtps://smtp.example.com:465 pw")
	})
}

func TestWizardSignsInWithOAuthWhereNoPasswordWorks(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		agreed := make(chan struct{})
		c.engine.connect = func(context.Context) (control.Connected, error) {
			<-agreed
			return control.Connected{}, nil
		}
		c.keys("agents@outlook.com enter my-client enter")
		c.shows("https://login.example.com/authorize", "Waiting for the browser")
		c.paste("http://localhost/?code=1")
		c.keys("enter")
		close(agreed)
		c.send(nil)
		c.called("BeginOAuth microsoft my-client false; Connect agents@outlook.com imaps://outlook.office365.com:993 smtp://smtp-mail.outlook.com:587 " +
			"my-client; PasteOAuth http://localhost/?code=1")
		c.shows("Your first agent")
	})
}

func TestWizardSignsInWithADeviceCode(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		agreed := make(chan struct{})
		c.engine.connect = func(context.Context) (control.Connected, error) {
			<-agreed
			return control.Connected{}, nil
		}
		c.keys("agents@outlook.com enter my-client tab tab right enter")
		c.shows("https://login.example.com/device", "WDJB-MJHT")
		close(agreed)
		c.send(nil)
		c.called("BeginOAuth microsoft my-client true; Connect agents@outlook.com imaps://outlook.office365.com:993 smtp://smtp-mail.outlook.com:587 my-client")
		c.shows("Your first agent")
	})
}

func TestWizardOffersTheDemo(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		if c.keys("down enter"); !c.quitted || !c.wantsDemo {
			t.Error("the console did not end for the demo")
		}
	})
}

// penPal is a demo's person whose every letter is answered at once.
type penPal struct {
	letters []control.Letter
	written chan control.Letter
}

func (*penPal) Address() string { return "you@example.com" }

func (p *penPal) Write(_ context.Context, l control.Letter) error {
	p.written <- l
	return nil
}

func (p *penPal) Letters(ctx context.Context, _ int) ([]control.Letter, error) {
	select {
	case l := <-p.written:
		p.letters = append(p.letters, l, control.Letter{
			ID: "a1", From: l.To, Subject: "Re: " + l.Subject, Text: "Got *" + l.Text + l.InReplyTo + "*", Received: true,
		})
		return p.letters, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func withDemo(o *Options) { o.Demo = &penPal{written: make(chan control.Letter, 1)} }

func TestDemoWritesReadsAndReplies(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("w Plans enter first enter")
		c.shows("agents+scout@example.com has answered")
		c.keys("4")
		c.shows("Re: Plans", "Got first")
		c.keys("r second- enter")
		c.shows("Got second-a1")
	}, withDemo)
}

func TestEscGoesBackAStep(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.keys("agents@gmail.com enter pw enter enter")
		c.change(func(*world) {})
		for _, step := range []string{"Say who may write", "Edit scout", "Sign in to", "Welcome to Correo", "choose Skip setup"} {
			c.shows(step)
			c.keys("esc")
		}
	})
}

func TestAMistypedDomainIsNotTakenForAWrongPassword(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.refuse("Connect", "imap.compnay.example was not found")
		c.keys("agents@compnay.example enter pw enter")
		c.shows("was not found", "If agents@compnay.example is mistyped")
		c.hides("type it again")
		c.keys("esc ctrl+u agents@gmial.com enter")
		c.shows("Did you mean gmail.com")
	})
}

func TestEmailLinesWorkOnTheWizardsFirstScreen(t *testing.T) {
	onConsole(t, emptyHome(), func(c *console) {
		c.keys("/email enter")
		c.shows("No mailbox is connected")
		c.keys("esc")
		c.shows("Welcome to Correo")
		c.keys("/email space agents@gmail.com enter /email space hunter2")
		c.hides("hunter2")
		c.keys("enter")
		c.called(gmail + "hunter2")
	})
}
