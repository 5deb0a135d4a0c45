//go:build unix

package ui

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// largeHome has 20,000 answered mails: one real exchange, copied with other words.
func largeHome(b *testing.B, server *mailtest.Server) home {
	h := connectedHome(b, server, team)
	term := h.open(answering)
	server.ReplyTo(server.Send(mailtest.Letter{}))
	term.await("✓ sent")
	term.press("q")
	term.exits()

	db, err := sql.Open("sqlite", config.HomeIn(h.dir).Database())
	mailtest.Must(b, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`
		CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) SELECT i * 10 AS by FROM n;
		CREATE TEMP TABLE m AS SELECT messages.*, by FROM copies, messages;
		UPDATE m SET id = id + by, place = place + by, root = root + by, in_reply_to = iif(in_reply_to, in_reply_to + by, 0), thread = thread || by,
			subject = 'Invoice ' || by, text = replace(hex(zeroblob(40)), '00', 'The invoice for customer' || (by % 977) || ' is due. ');
		ALTER TABLE m DROP COLUMN by;
		CREATE TEMP TABLE r AS SELECT requests.*, by FROM copies, requests;
		UPDATE r SET id = id + by, turn = turn + by, answer = answer + by, mail = mail + by, thread = thread || by, subject = 'Invoice ' || by;
		ALTER TABLE r DROP COLUMN by;
		CREATE TEMP TABLE t AS SELECT turns.*, by FROM copies, turns;
		UPDATE t SET id = id + by, request = request + by, reply = reply + by;
		ALTER TABLE t DROP COLUMN by;
		CREATE TEMP TABLE o AS SELECT outbox.*, by FROM copies, outbox;
		UPDATE o SET id = id + by, reply = reply + by, thread = thread || by, message_id = by || message_id;
		ALTER TABLE o DROP COLUMN by;
		INSERT INTO messages SELECT * FROM m;
		INSERT INTO requests SELECT * FROM r;
		INSERT INTO turns SELECT * FROM t;
		INSERT INTO outbox SELECT * FROM o`)
	mailtest.Must(b, err)
	return h
}

// BenchmarkSearch asks a running engine, through its socket.
func BenchmarkSearch(b *testing.B) {
	h := largeHome(b, mailtest.Loopback(b))
	h.open(answering).await("● reading")
	for name, words := range map[string]string{"in every mail": "invoice due", "in few": "customer976", "a prefix": "cus"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				found, err := control.Client{Socket: config.HomeIn(h.dir).Socket()}.SearchConversations(b.Context(), words)
				if err != nil || len(found) == 0 {
					b.Fatal(found, err)
				}
			}
		})
	}
}

func BenchmarkKeyToScreen(b *testing.B) {
	server := mailtest.Loopback(b)
	term := largeHome(b, server).open(answering)
	term.await("● reading", "✓ sent")

	var flood sync.WaitGroup
	defer flood.Wait()
	flooding, stop := context.WithCancel(b.Context())
	defer stop()
	flood.Go(func() {
		for i := 0; flooding.Err() == nil; i++ {
			server.Send(mailtest.Letter{From: fmt.Sprintf("stranger%d@example.org", i), Forged: true})
			if i%20 == 0 {
				time.Sleep(10 * time.Millisecond)
			}
		}
	})
	term.await("not on the list")

	var waits []time.Duration
	for i := 0; b.Loop(); i++ {
		time.Sleep(rand.N(50 * time.Millisecond)) // people do not type in step with the frames
		began := time.Now()
		term.press("?")
		term.await([]string{"▸ Keys", "▸ Feed"}[i%2])
		waits = append(waits, time.Since(began))
	}
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
	if len(waits)%2 == 1 {
		term.press("?")
	}
	b.Log(regexp.MustCompile(`[\d,]+ dropped`).FindString(term.await("▸ Feed", "dropped ─")))
}
