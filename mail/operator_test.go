package mail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/account"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/mailtest"
)

func TestOneEnginePerHomeBehindAPrivateSocket(t *testing.T) {
	r := quick(t, func(o *Options) { o.Home = config.HomeIn(filepath.Join(o.Home.State, strings.Repeat("deep", 30))) })
	if _, err := Open(r.ctx, r.options); !errors.Is(err, ErrLocked) {
		t.Errorf("a second Open = %v", err)
	}
	if info := must(os.Stat(r.Socket))(t); info.Mode().Perm() != 0o600 {
		t.Errorf("the socket's mode is %v", info.Mode())
	}
	r.stop()
	if _, err := r.Status(r.ctx); !errors.Is(err, control.ErrNoEngine) {
		t.Errorf("Status = %v", err)
	}
}

func TestAnEditByHandAppliesAndABrokenOneDoesNot(t *testing.T) {
	r := quick(t)
	path := r.options.Home.ConfigFile()
	good := strings.Replace(string(must(os.ReadFile(path))(t)), mailtest.Bo, "cy@example.org", 1)
	mailtest.Must(t, os.WriteFile(path, []byte(good), 0o600))
	r.Send(letter{From: mailtest.Bo})
	r.dropped(gate.NotListed, 1)

	for text, problem := range map[string]string{good + "alow: []\n": `did you mean "allow"`, "": "missing or empty"} {
		mailtest.Must(t, os.WriteFile(path, []byte(text), 0o600))
		holds(t, fmt.Sprint(must(r.Status(r.ctx))(t).Problems), problem, "last good")
		r.ask(letter{})
		if _, err := r.Allow(r.ctx, "dee@example.org"); err == nil || string(must(os.ReadFile(path))(t)) != text {
			t.Errorf("Allow = %v", err)
		}
	}
	mailtest.Must(t, os.WriteFile(path, []byte(good), 0o600))
	if problems := must(r.Status(r.ctx))(t).Problems; len(problems) != 0 {
		t.Errorf("problems = %v", problems)
	}
}

func TestAFollowerSeesAnEditByHand(t *testing.T) {
	r := quick(t)
	update := must(r.Next(r.ctx, feed.Cursor{}))(t)
	path := r.options.Home.ConfigFile()
	edited := strings.Replace(string(must(os.ReadFile(path))(t)), mailtest.Bo, "cy@example.org", 1)
	mailtest.Must(t, os.WriteFile(path, []byte(edited), 0o600))
	for !slices.ContainsFunc(update.Events, func(e feed.Event) bool { return strings.Contains(e.Text, "config.yaml changed") }) {
		update = must(r.Next(r.ctx, update.Cursor))(t)
	}
	holds(t, fmt.Sprint(update.Status.Allow), "cy@example.org")
}

func TestAStrangerIsAllowedAndJudgedAgainAfterARestart(t *testing.T) {
	r := quick(t)
	must(r.Deny(r.ctx, mailtest.Bo))(t)
	id := r.Send(letter{From: mailtest.Bo, Subject: "Let me in"})
	drop := r.dropped(gate.NotListed, 1)
	r.restart()
	r.says("dropped not on the list")
	must(r.Allow(r.ctx, drop.From))(t)
	r.settle(0)
	must(r.Rejudge(r.ctx, drop.ID))(t)
	r.ReplyTo(id)
}

func TestAResponderInAListedDomainIsStoppedByTheCaps(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) {
		c.Allow, c.Limits = config.Entries{"*@example.com"}, config.Limits{ThreadTurnsPerHour: 2, TurnsPerDay: 4}
	})
	// It answers whatever it gets, notices too, and marks nothing as automatic.
	reply := r.ask(letter{})
	for _, from := range []string{mailtest.Bo, mailtest.Ana} {
		next := reply.Answer("Thank you for your mail.")
		next.From = from
		reply = r.ask(next)
	}
	holds(t, reply.Plain, "limit")
	r.Send(reply.Answer("Thank you for your mail."))
	r.says("holds a request from ana@example.com")

	// In a new thread each time, it meets the daily limit.
	r.ask(letter{From: mailtest.Bo})
	r.ask(letter{From: mailtest.Bo})
	holds(t, r.ask(letter{From: mailtest.Bo}).Plain, "limit")
	if agent := r.settle(6).Agents[0]; agent.Held != 3 || agent.Today.Turns != 4 {
		t.Errorf("scout: %+v", agent.Status)
	}

	r.edit(func(c *config.Config) { c.Allow = config.Entries{mailtest.Bo} })
	holds(t, must(r.Deny(r.ctx, "*@example.com"))(t).Text, "cancelled 2 requests")
	holds(t, must(r.Release(r.ctx, work.Selection{}))(t).Text, "1 held request")
	r.settle(7)
}

func TestADraftSurvivesARestartAndIsSentOnce(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Review = true })
	id := r.Send(letter{})
	r.says("waits for review")
	r.restart()
	r.settle(0)
	draft := must(r.Drafts(r.ctx))(t)[0]
	must(r.SendDraft(r.ctx, draft.ID))(t)
	if _, err := r.SendDraft(r.ctx, draft.ID); err == nil {
		t.Error("it was sent twice")
	}
	r.ReplyTo(id)
	r.settle(1)
}

func TestDisconnectForgetsAndANewPasswordLosesNothing(t *testing.T) {
	r := quick(t)
	r.stop()
	must(r.engine.secrets.Set(account.PasswordSecret, "revoked"))(t)
	waited := r.Send(letter{})
	r.start()
	failing := r.until("a refusal", func(u control.Update) bool { return u.Status.Mailbox.State == control.Failing })
	holds(t, failing.Mailbox.Error, "Authentication failed", "Connect the mailbox again", "!revoked")
	r.connect(r.mailbox())
	r.ReplyTo(waited)

	holds(t, must(r.Disconnect(r.ctx))(t).Text, "authserv: mx.loopback.test")
	if status := must(r.Status(r.ctx))(t); status.Mailbox.State != control.Off || status.Secrets != "" || len(status.Allow) != 2 {
		t.Errorf("status = %+v", status)
	}
	r.Send(letter{})
	r.connect(r.mailbox())
	r.ask(letter{})
	r.settle(2)
}

func TestThePasswordIsOnlyInTheSecretsFile(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Command = sh("env") })
	holds(t, r.ask(letter{}).Plain, "CORREO_SENDER="+mailtest.Ana, "!"+mailtest.Password)
	backup := filepath.Join(r.options.Home.State, "backup")
	must(r.Backup(r.ctx, control.Backup{Dir: backup}))(t)
	r.stop()
	mailtest.Must(t, filepath.WalkDir(r.options.Home.State, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), mailtest.Password) != (path == r.options.Home.Secrets()) {
			t.Errorf("the password and %s", path)
		}
		return err
	}))
}

func TestABackupIsAHome(t *testing.T) {
	r := quick(t)
	first, backup := r.ask(letter{}), filepath.Join(t.TempDir(), "copy")
	r.settle(1)
	must(r.Backup(r.ctx, control.Backup{Dir: backup, Secrets: true}))(t)
	if _, err := r.Backup(r.ctx, control.Backup{Dir: backup}); err == nil {
		t.Error("a backup was overwritten")
	}
	r.stop()
	r.options.Home = config.HomeIn(backup)
	r.start()
	holds(t, r.ask(first.Answer("More.")).Plain, threadOf(first))
	r.settle(2)
}

func TestPruningForgetsConversationsAndNotWhatWasAnswered(t *testing.T) {
	r := quick(t)
	r.ask(letter{ID: "once@example.com"})
	r.settle(1)
	r.says("reply to " + mailtest.Ana + " accepted") // the last line, which follows the commit that settle sees
	mailtest.Must(t, r.engine.prune(r.ctx, time.Now().AddDate(0, 0, 91)))
	update := must(r.Next(r.ctx, feed.Cursor{}))(t)
	if left := len(must(r.Conversations(r.ctx, "scout"))(t)) + len(update.Events) + len(update.Status.Sending.Replies); left != 0 {
		t.Errorf("%d things are left", left)
	}
	mailtest.Must(t, r.engine.feed.Save(r.ctx, r.engine.db))
	if columns := r.columnsWith(mailtest.Ana); len(columns) > 0 {
		t.Errorf("the sender's address is still in %v", columns)
	}
	r.Send(letter{ID: "once@example.com", Body: "A replay."})
	r.dropped(gate.Duplicate, 1)
}

// columnsWith searches the whole database for a text.
func (r *rig) columnsWith(text string) (found []string) {
	columns := must(store.All(r.ctx, r.engine.db, store.Column[string],
		`SELECT t.name || '.' || c.name FROM pragma_table_list AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'`))(r.t)
	for _, name := range columns {
		table, column, _ := strings.Cut(name, ".")
		query := fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM %q WHERE instr(%q, ?))`, table, column)
		if must(store.Column[bool](r.engine.db.QueryRowContext(r.ctx, query, text)))(r.t) {
			found = append(found, name)
		}
	}
	return found
}

func TestASleepOrAClockJumpIsSaid(t *testing.T) {
	r := quick(t)
	r.engine.noticeJump(r.ctx, 8*time.Hour)
	r.says("8h passed unseen")
	r.engine.noticeJump(r.ctx, -time.Hour)
	r.says("set back by 1h")
	r.ask(letter{})
}

func TestAFullDiskIsSaidAndLosesNothing(t *testing.T) {
	r := quick(t)
	limit := func(pages int) {
		mailtest.Must(t, r.engine.db.Write(r.ctx, func(tx *store.Tx) error {
			_, err := tx.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages))
			return err
		}))
	}
	r.settle(0)
	limit(1)
	id := r.Send(letter{Body: strings.Repeat("A long letter.\n", 5000)})
	r.says("the disk is full")
	limit(1 << 30)
	r.ReplyTo(id)
	r.settle(1)
}
