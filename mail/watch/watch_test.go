package watch

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"correo/agents/base/timing"
	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/mail/account/signin"
	"correo/mail/mailtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait on servers
	goleak.VerifyTestMain(m)
}

type letter = mailtest.Letter

// rig is a watcher behind a proxy. Its judge downloads Ana's mail and no other.
type rig struct {
	*Watcher
	*mailtest.Server
	t        *testing.T
	proxy    *mailtest.Proxy
	account  signin.Account
	options  Options
	stop     func()
	read     func(raw string)
	judged   mailtest.Log[string] // subjects, once committed
	health   mailtest.Log[Health]
	deferred mailtest.Log[error]
	history  mailtest.Log[int]
}

func newRig(t *testing.T, s *mailtest.Server) *rig {
	r := &rig{Server: s, t: t, proxy: s.Proxy(s.IMAP)}
	r.account = s.Account(r.proxy.URL)
	r.options = Options{
		DB: storetest.Open(t, Schema, StuckSchema), Mailbox: mailtest.Mailbox, Account: func() (signin.Account, error) { return r.account, nil },
		Fields: func(context.Context) []string { return []string{"Subject"} }, Wanted: func(tag string) bool { return tag == "scout" },
		NewJudge: func(context.Context) Judge { return r.judge }, Changed: r.health.Add, History: r.history.Add,
		Deferred:  func(err error, _ int) { r.deferred.Add(err) },
		Intervals: timing.Intervals{Sweep: time.Hour, Poll: 20 * time.Millisecond, Retry: 5 * time.Millisecond},
	}
	return r
}

func (r *rig) judge(m *Message) (Outcome, error) {
	subject := m.Header.Subject()
	if m.Header.Get("From") == mailtest.Ana {
		if err := m.Complete(); err != nil {
			return Outcome{}, err
		}
		if raw, err := m.Body(); err != nil {
			return Outcome{}, err
		} else if r.read != nil {
			r.read(string(raw))
		}
	}
	if m.Junk {
		return r.note(subject+" (junk)", Unseen), nil
	} else if m.Barred {
		subject += " (seen)"
	}
	return r.note(subject, Barred), nil
}

func (r *rig) note(text string, memo SeenState) Outcome {
	return Outcome{Seen: memo, Commit: func(tx *store.Tx) error {
		tx.AfterCommit(func() { r.judged.Add(text) })
		return nil
	}}
}

func (r *rig) launch() *rig {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	w := New(r.options)
	running.Go(func() { w.Run(ctx) })
	r.Watcher, r.stop = w, func() { cancel(); running.Wait() }
	r.t.Cleanup(r.stop)
	return r
}

func (r *rig) start() *rig {
	mailtest.Must(r.t, r.launch().Sweep(r.t.Context()))
	return r
}

func (r *rig) await(subject string) {
	r.t.Helper()
	r.judged.Await(r.t, subject, func(s string) bool { return s == subject })
}

// want checks, after one more sweep, that exactly these were judged.
func (r *rig) want(subjects ...string) {
	r.t.Helper()
	for _, subject := range subjects {
		r.await(subject)
	}
	mailtest.Must(r.t, r.Sweep(r.t.Context()))
	if got := r.judged.All(); !slices.Equal(got, subjects) {
		r.t.Errorf("judged %q; want %q", got, subjects)
	}
}

func (r *rig) sent(command string) int {
	return r.proxy.Commands.Count(func(line string) bool { return strings.Contains(line, command) })
}

func (r *rig) failure(part string) Health {
	return r.health.Await(r.t, part, func(h Health) bool { return h.Err != nil && strings.Contains(h.Err.Error(), part) })
}

func TestIdleReadsNewMailOnOneConnectionAndChangesNothing(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s).start()
		r.Send(letter{Subject: "one"})
		r.await("one")
		r.Send(letter{Subject: "news", From: "news@example.org"})
		r.want("one", "news")
		if r.sent("AUTHENTICATE") != 1 || r.sent("BODY.PEEK[]") != 1 || r.sent("BODY[")+r.sent(" SELECT ")+r.sent(" STORE ") != 0 {
			t.Errorf("commands: %q", r.proxy.Commands.All())
		}
		for _, m := range r.Folder("INBOX") {
			if slices.Contains(m.Flags, `\Seen`) {
				t.Error("a message was marked as read")
			}
		}
	})
}

func TestAnnouncedMailIsFetchedWithoutWaitingForASearch(t *testing.T) {
	t.Parallel()
	r := newRig(t, mailtest.Loopback(t)).launch()
	r.proxy.Commands.Await(t, "IDLE", func(line string) bool { return strings.Contains(line, " IDLE") })
	r.proxy.SetRule(func(l *mailtest.Line) {
		if l.FromClient && strings.Contains(l.Text, " SEARCH ") {
			l.Text = "" // so it is never answered
		}
	})
	r.Send(letter{Subject: "one"})
	if r.await("one"); r.sent("AUTHENTICATE") != 1 {
		t.Errorf("commands: %q", r.proxy.Commands.All())
	}
}

func TestOldMailIsNeverNewAgain(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		s.Put("INBOX", time.Now(), make([]letter, 60)...)
		s.Put("Archive", time.Now(), letter{Subject: "archived just before"})
		r := newRig(t, s).start()
		r.Send(letter{Subject: "one"})
		r.await("one")

		r.stop()
		r.Send(letter{Subject: "while renumbering"})
		r.Renumber()
		r.start().want("one", "while renumbering")

		r.Put("Archive", time.Now().AddDate(0, -1, 0), letter{Subject: "ancient"})
		r.Move("INBOX", "Archive")
		r.Move("Archive", "INBOX")
		r.Send(letter{Subject: "two"})
		r.await("two")
		if got := r.judged.All()[2:]; !slices.Equal(slices.Sorted(slices.Values(got)), []string{"one (seen)", "two", "while renumbering (seen)"}) {
			t.Errorf("after the move, judged %q", got)
		}
		if len(r.history.All()) == 0 {
			t.Error("old mail was passed over without a word")
		}
	})
}

func TestABacklogIsFetchedInBatchesOfAFewFields(t *testing.T) {
	t.Parallel()
	r := newRig(t, mailtest.Loopback(t)).start()
	r.stop()
	stranger := letter{From: "eve@example.org"}.Bytes()
	for range batchSize + 100 {
		mailtest.Must(t, r.File(mailtest.Mailbox, "INBOX", time.Now(), stranger))
	}
	r.Put("INBOX", time.Now().AddDate(-1, 0, 0), letter{Subject: "moved in with the flood"})
	if r.start(); len(r.judged.All()) != batchSize+100 || r.sent("HEADER.FIELDS") != 2 || r.sent("FETCH") != 3 || len(r.history.All()) != 1 {
		t.Errorf("%d judged in %d fetches, and %v were history", len(r.judged.All()), r.sent("FETCH"), r.history.All())
	}
}

func TestFoldersNamedAfterAgentsAndJunk(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s).start()
		r.Put("Holidays", time.Now(), letter{Subject: "private"})
		r.Put("Trash", time.Now())
		r.Put("Trash"+r.Delimiter()+"scout", time.Now(), letter{Subject: "deleted"})
		r.Put("Scout", time.Now(), letter{Subject: "filed"})
		mailtest.Must(t, r.Sweep(t.Context()))
		r.Put("Junk", time.Now(), letter{Subject: "lost"})
		mailtest.Must(t, r.Sweep(t.Context()))
		r.Move("Junk", "INBOX")
		r.want("filed", "lost (junk)", "lost")
	})
}

func TestManyFoldersAreListedOnlyWhenAWantedOneAppears(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		client := s.Client(nil)
		for i := range manyFolders {
			mailtest.Must(t, client.Create(fmt.Sprint("Project ", i), nil).Wait())
		}
		r := newRig(t, s)
		r.options.Intervals.Sweep, r.options.Tags = 20*time.Millisecond, func() []string { return []string{"scout"} }
		r.start()
		fullLists := func() int { return r.sent(`LIST "" "*"`) }
		before, asked := fullLists(), r.sent("*scout*")
		r.proxy.Commands.Await(t, "three sweeps", func(string) bool { return r.sent("*scout*") >= asked+3 })
		if before == 0 || fullLists() != before {
			t.Errorf("commands: %q", r.proxy.Commands.All())
		}
		r.Put("scout", time.Now(), letter{Subject: "filed"})
		r.await("filed")
	})
}

func TestASlowCopyDoesNotHoldUpReading(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s).start()
		r.proxy.SetRule(func(l *mailtest.Line) {
			if l.FromClient && strings.Contains(l.Text, "slow@plane.test") {
				l.Text = "" // its search is never answered
			}
		})
		copied := make(chan error, 1)
		go func() { copied <- r.SaveSent(t.Context(), "slow@plane.test", letter{}.Bytes()) }()
		r.proxy.Commands.Await(t, "the search", func(line string) bool { return strings.Contains(line, "slow@plane.test") })
		r.Send(letter{Subject: "meanwhile"})
		if r.await("meanwhile"); len(copied) > 0 {
			t.Errorf("mail was read only after the copy ended: %v", <-copied)
		}
	})
}

func TestSentHoldsOneCopy(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s).start()
		for _, id := range []string{"a@plane.test", "a@plane.test", "b@plane.test"} {
			mailtest.Must(t, r.SaveSent(t.Context(), id, letter{ID: id}.Bytes()))
		}
		r.Send(letter{Subject: "after"})
		if r.want("after"); len(r.Folder("Sent")) != 2 {
			t.Errorf("Sent holds %d", len(r.Folder("Sent")))
		}
	})
}

func TestOneBadMessageHoldsUpNoOther(t *testing.T) {
	answer := func(response string) func(*mailtest.Line) {
		return func(l *mailtest.Line) { l.Text, l.Answer = "", strings.Fields(l.Text)[0]+response }
	}
	for name, fault := range map[string]func(*mailtest.Line){
		"OK and no body":       answer(" OK done\r\n"),
		"a NO":                 answer(" NO try later\r\n"),
		"a dropped connection": func(l *mailtest.Line) { l.Text, l.Cut = "", true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, mailtest.Loopback(t)).start()
			r.proxy.SetRule(func(l *mailtest.Line) {
				if strings.Contains(l.Text, "FETCH 1 (UID BODY.PEEK[])") {
					fault(l)
				}
			})
			r.Send(letter{Subject: "bad"})
			r.Send(letter{Subject: "good"})
			r.await("good")
			_ = r.deferred.Await(t, "a visible error", func(err error) bool { return strings.Contains(err.Error(), "message 1 of INBOX") })
			r.proxy.SetRule(nil)
			r.await("bad") // by the timer, since the mailbox stays quiet
			if got := r.judged.All(); len(got) != 2 {
				t.Errorf("judged %q", got)
			}
		})
	}
}

func TestAMessageCutOffByTheConnectionIsNotJudged(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"BODY[HEADER] {", "Delivered-To:", "BODY[] {", "First line"} {
		r := newRig(t, mailtest.Loopback(t)).start()
		var cut atomic.Bool
		r.proxy.SetRule(func(l *mailtest.Line) { l.Cut = strings.Contains(l.Text, last) && !cut.Swap(true) })
		r.Send(letter{Subject: "whole", Body: "First line\nSecond line\n"})
		if got := r.judged.Await(t, "an outcome", func(string) bool { return true }); got != "whole" || !cut.Load() {
			t.Errorf("cut after %q, it was judged as %q", last, got)
		}
		if r.sent("AUTHENTICATE") != 2 {
			t.Errorf("cut after %q, it was not fetched over a new connection", last)
		}
	}
}

func TestADeferralOutlastsAFolderThatDoesNotOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t, mailtest.Loopback(t)).start()
	var tried bool
	r.proxy.SetRule(func(l *mailtest.Line) {
		if body := strings.Contains(l.Text, "BODY.PEEK[]"); body || tried && strings.Contains(l.Text, `EXAMINE "scout"`) {
			tried, l.Text, l.Answer = true, "", strings.Fields(l.Text)[0]+" NO [UNAVAILABLE] later\r\n"
		}
	})
	r.Put("scout", time.Now(), letter{Subject: "one"})
	mailtest.Must(t, r.Sweep(t.Context()))
	_ = r.deferred.Await(t, "the folder", func(err error) bool { return strings.Contains(err.Error(), "does not open") })
	r.proxy.SetRule(nil)
	r.want("one")
}

func TestAFaultInTakingInAMessageIsUndoneAndDefersItAlone(t *testing.T) {
	t.Parallel()
	halfDone := func(then func() error) Outcome {
		return Outcome{Seen: Seen, Commit: func(tx *store.Tx) error {
			tx.AfterCommit(func() { t.Error("a step that failed had an effect") })
			if _, err := tx.Exec(`CREATE TABLE half_done (id)`); err != nil {
				return err
			}
			return then()
		}}
	}
	for name, fault := range map[string]func() Outcome{
		"an error in storing": func() Outcome { return halfDone(func() error { return errors.New("a parser trips") }) },
		"a panic in storing":  func() Outcome { return halfDone(func() error { panic("a parser trips") }) },
		"a panic in judging":  func() Outcome { panic("a parser trips") },
	} {
		t.Run(name, func(t *testing.T) {
			var mended atomic.Bool
			r := newRig(t, mailtest.Loopback(t))
			r.options.NewJudge = func(context.Context) Judge {
				return func(m *Message) (Outcome, error) {
					if m.Header.Subject() == "bad" && !mended.Load() {
						return fault(), nil
					}
					return r.judge(m)
				}
			}
			r.start().Send(letter{Subject: "bad"})
			r.Send(letter{Subject: "good"})
			r.await("good")

			db := r.options.DB
			deferred, err := Deferrals(t.Context(), db, mailtest.Mailbox)
			if err != nil || len(deferred) != 1 || !strings.Contains(deferred[0].Stuck, "a parser trips") {
				t.Errorf("deferred: %+v, %v", deferred, err)
			}
			if _, err := db.Exec(`SELECT * FROM half_done`); err == nil {
				t.Error("half of the change was stored")
			}
			mended.Store(true)
			r.want("good", "bad")
		})
	}
}

func TestASilentConnectionIsNoticed(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		r.options.Intervals.Sweep, r.options.Intervals.Silence = 20*time.Millisecond, 400*time.Millisecond
		r.launch().health.Await(t, "a sweep", func(h Health) bool { return !h.LastSuccess.IsZero() })
		r.proxy.Stall()
		r.Send(letter{Subject: "one"})
		r.await("one")
		r.failure("no answer")
	})
}

func TestAnOutageIsShownAndClearsByItself(t *testing.T) {
	t.Parallel()
	r := newRig(t, mailtest.Loopback(t)).start()
	r.proxy.SetDown(true)
	r.Send(letter{Subject: "one"})
	if h := r.failure("the connection"); h.Connected || h.LastSuccess.IsZero() || h.RetryAt.IsZero() || r.Sweep(t.Context()) == nil {
		t.Errorf("health = %+v", h)
	}
	r.proxy.SetDown(false)
	if r.await("one"); r.Health().Err != nil {
		t.Errorf("health = %+v", r.Health())
	}
}

func TestARefusedPasswordIsNotHammered(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		r.account.Credential = signin.Password("wrong")
		if h := r.launch().failure("Authentication failed"); time.Until(h.RetryAt) < 10*time.Minute || r.Sweep(t.Context()) == nil || r.sent("AUTHENTICATE") != 1 {
			t.Errorf("health = %+v after %d sign-ins", h, r.sent("AUTHENTICATE"))
		}
	})
}

func TestBackoffKeepsSignInsFew(t *testing.T) {
	w, waited, signIns := New(Options{}), time.Duration(0), 0
	for ; waited < time.Hour; signIns++ {
		waited += w.reconnectDelay(errors.New("the connection was closed"), signIns)
	}
	if signIns > 25 {
		t.Errorf("%d sign-ins in an hour", signIns)
	}
}

func TestWithoutIdleItPollsAndSaysSo(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		r.proxy.SetRule(func(l *mailtest.Line) { l.Text = strings.Replace(l.Text, " IDLE", "", 1) })
		r.start().Send(letter{Subject: "one"})
		if r.await("one"); !r.Health().Polling || r.sent("IDLE") != 0 || r.sent("AUTHENTICATE") != 1 {
			t.Errorf("health = %+v", r.Health())
		}
	})
}

func TestIDIsSentOnlyWhenAdvertised(t *testing.T) {
	t.Parallel()
	for _, advertised := range []bool{true, false} {
		r, greeted := newRig(t, mailtest.Loopback(t)), !advertised
		r.proxy.SetRule(func(l *mailtest.Line) {
			switch tag, rest, _ := strings.Cut(l.Text, " "); {
			case !l.FromClient && advertised:
				l.Text = strings.Replace(l.Text, " IDLE", " IDLE ID", 1)
			case strings.HasPrefix(rest, "ID "):
				greeted, l.Cut = true, !advertised
				l.Text, l.Answer = "", fmt.Sprintf("* ID NIL\r\n%s OK\r\n", tag)
			case strings.HasPrefix(rest, "EXAMINE") && !greeted:
				l.Text, l.Answer = "", tag+" NO Unsafe Login\r\n"
			}
		})
		r.start().Send(letter{Subject: "one"})
		r.want("one")
	}
}
