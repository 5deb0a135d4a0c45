package mail

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// bookFor gives a person a booking that they have been told of, made by their latest request.
func (r *rig) bookFor(person string) {
	r.t.Helper()
	latest := must(work.From(r.ctx, r.engine.db, person, 1))(r.t)[0].ID
	must(r.engine.schedules.Book(r.ctx, latest, schedule.Booking{Cron: "0 8 29 2 *", Prompt: "Say what changed."}))(r.t)
	mailtest.Must(r.t, r.engine.db.Write(r.ctx, func(tx *store.Tx) error { return schedule.MarkAnnounced(tx, []int64{latest}) }))
}

// anaHasOneOfEach leaves Ana a booking, a draft from clerk, and a request that waits behind Bo's, which it returns.
func (r *rig) anaHasOneOfEach() (bosTurn int64) {
	r.scoutRuns(patient)
	r.edit(func(c *config.Config) { c.Agents[1].Review = true })
	r.Send(letter{To: "agents+clerk@plane.test", Body: "For review."})
	r.until("a draft", func(u control.Update) bool { return u.Status.Agents[1].Drafts == 1 })
	r.Send(letter{From: mailtest.Bo, Body: "forever"})
	r.working(1)
	r.Send(letter{Body: "In the queue."})
	status := r.until("a queue", func(u control.Update) bool { return u.Status.Agents[0].Queue == 1 })
	r.bookFor(mailtest.Ana)
	return status.Agents[0].Turn
}

func (r *rig) mistypeAna() {
	r.edit(func(c *config.Config) { c.Allow = config.Entries{"anna@example.com", mailtest.Bo} })
}

func (r *rig) problems() string { return fmt.Sprint(must(r.Status(r.ctx))(r.t).Health) }

func TestAMistypedAddressHoldsThatPersonsWork(t *testing.T) {
	r := quick(t)
	bosTurn := r.anaHasOneOfEach()
	r.mistypeAna()
	holds(t, r.problems(), "work is held for ana@example.com, who is not on the list: 1 request, 1 draft and 1 booking", "correo deny ana@example.com")

	must(r.CancelTurn(r.ctx, bosTurn))(t)
	r.says("holds a request from ana@example.com")
	holds(t, must(r.Release(r.ctx, work.Selection{}))(t).Text, "Nothing is held")
	must(r.SendDraft(r.ctx, must(r.Drafts(r.ctx))(t)[0].ID))(t)
	r.says("held, since its recipient is not on the list")
	r.restart()
	r.ask(letter{From: mailtest.Bo})
	for _, m := range r.Server.Replies.All() {
		if m.Recipient != mailtest.Bo {
			t.Errorf("someone who is off the list got:\n%s", m.Plain)
		}
	}

	must(r.Allow(r.ctx, mailtest.Ana))(t)
	r.mailWith(mailtest.Ana, "For review.")
	r.mailWith(mailtest.Ana, "In the queue.")
	if status, booked := r.settle(4), must(r.Schedules(r.ctx))(t); len(status.Health) > 0 || len(booked) != 1 {
		t.Errorf("problems: %v; bookings: %v", status.Health, booked)
	}
}

func TestOnlyDenyOrAWeekEndsAPersonsWork(t *testing.T) {
	t.Parallel()
	const all = "cancelled 1 request, 1 draft and 1 booking"
	deny := func(r *rig) { holds(r.t, must(r.Deny(r.ctx, mailtest.Ana))(r.t).Text, all) }
	for name, end := range map[string]func(*rig){
		"deny": deny,
		"deny after an edit": func(r *rig) {
			r.mistypeAna()
			holds(r.t, must(r.Deny(r.ctx, "anna@example.com"))(r.t).Text, "Nothing was waiting")
			deny(r)
		},
		"a week": func(r *rig) {
			r.mistypeAna()
			mailtest.Must(r.t, r.engine.prune(r.ctx, time.Now().AddDate(0, 0, 6)))
			holds(r.t, r.problems(), "1 request, 1 draft and 1 booking")
			mailtest.Must(r.t, r.engine.prune(r.ctx, time.Now().AddDate(0, 0, 8)))
			r.says(all)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := quick(t)
			bosTurn := r.anaHasOneOfEach()
			end(r)
			holds(t, r.problems(), "!ana@")
			must(r.Allow(r.ctx, mailtest.Ana))(t)
			must(r.CancelTurn(r.ctx, bosTurn))(t)
			if status, booked := r.settle(1), must(r.Schedules(r.ctx))(t); status.Agents[1].Drafts > 0 || len(booked) > 0 {
				t.Errorf("clerk: %+v; bookings: %v", status.Agents[1].Status, booked)
			}
		})
	}
}

func TestAMistypedAgentKeepsItsTokenAndItsBookings(t *testing.T) {
	r := quick(t)
	token := must(r.AddAgent(r.ctx, config.Agent{Name: "chat", Pull: true}))(t).Token
	tokenWorks := func() bool {
		_, err := r.engine.directory.Authenticate(token)
		return err == nil
	}
	rename := func(name string) { r.edit(func(c *config.Config) { c.Agents[2].Name = name }) }
	r.Send(letter{To: "agents+chat@plane.test"})
	r.says("in its inbox")
	r.bookFor(mailtest.Ana)

	rename("caht")
	r.restart()
	holds(t, r.problems(), "work is held for chat, which is not in config.yaml: 1 request and 1 booking")
	if tokenWorks() {
		t.Error("the token of an agent that is not in config.yaml works")
	}
	rename("chat")
	if !tokenWorks() {
		t.Error("the token was lost")
	}

	rename("caht")
	holds(t, must(r.RemoveAgent(r.ctx, "chat"))(t).Text, "cancelled 1 request and 1 booking")
	r.mailWith(mailtest.Ana, "this booking has ended")
	rename("chat")
	if tokenWorks() {
		t.Error("the token outlived its agent's removal")
	}
}

// files returns what is in a home, by path.
func files(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	mailtest.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[path] = string(must(os.ReadFile(path))(t))
		}
		return err
	}))
	return all
}

func TestADatabaseWithoutSettingsIsLeftAlone(t *testing.T) {
	r := quick(t)
	r.anaHasOneOfEach()
	r.stop()
	before := files(t, r.options.Home.State)
	elsewhere := r.options
	elsewhere.Home.Config = filepath.Join(t.TempDir(), "correo")
	for _, elsewhere.LookOnly = range []bool{true, false} {
		_, err := Open(r.ctx, elsewhere)
		holds(t, fmt.Sprint(err), elsewhere.Home.ConfigFile()+" is missing or empty", "nothing was changed", "XDG_CONFIG_HOME")
	}
	if _, err := os.Stat(elsewhere.Home.Config); err == nil || !maps.Equal(before, files(t, r.options.Home.State)) {
		t.Error("something was written")
	}
}
