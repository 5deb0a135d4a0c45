package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"correo/mail/control"
	"correo/mail/mailtest"
)

// Each benchmark times the built binary against Dovecot, beside its floor. They
// choose their own counts, so run them with -benchtime 1x.

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(n int, once func() time.Duration) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = once()
	}
	slices.Sort(times)
	return times[n/2]
}

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

func megabytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	mailtest.Must(b, err)
	kb, _ := strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]))
	return float64(kb) / 1024
}

func cpuTime(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		stat, err := os.ReadFile(thread)
		mailtest.Must(b, err)
		ns, _ := strconv.ParseInt(strings.Fields(string(stat))[0], 10, 64)
		total += time.Duration(ns)
	}
	return total
}

// setUp connects a home whose one agent runs script.
func setUp(b *testing.B, s *mailtest.Server, script string) operator {
	o := newOperator(b)
	o.connect(s)
	o.run("allow", mailtest.Ana)
	o.run("agent", "add", "scout", "--", "sh", "-c", script)
	return o
}

// bareClient idles, and fetches each message that is announced.
func bareClient(b *testing.B, s *mailtest.Server) (fetched <-chan struct{}, stop func()) {
	announced, done := make(chan uint32, 100), make(chan struct{}, 100)
	client := s.Client(&imapclient.Options{UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(data *imapclient.UnilateralDataMailbox) {
			if data.NumMessages != nil {
				announced <- *data.NumMessages
			}
		},
	}})
	_, err := client.Select("INBOX", &imap.SelectOptions{ReadOnly: true}).Wait()
	mailtest.Must(b, err)
	go func() {
		for idle, err := client.Idle(); err == nil; idle, err = client.Idle() {
			select {
			case n := <-announced:
				if idle.Close() == nil && idle.Wait() == nil {
					_, _ = client.Fetch(imap.SeqSetNum(n), &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{{Peek: true}}}).Collect()
					done <- struct{}{}
				}
			case <-client.Closed():
				return
			}
		}
	}()
	return done, func() { client.Close() }
}

func BenchmarkDeliveryToAgentStart(b *testing.B) {
	for _, pace := range []struct {
		name string
		gap  time.Duration
	}{{"quiet", 4 * time.Second}, {"back-to-back", 0}} {
		b.Run(pace.name, func(b *testing.B) {
			s := mailtest.Dovecot(b)
			measure := func(await func()) time.Duration {
				return median(21, func() time.Duration {
					time.Sleep(pace.gap)
					s.Send(mailtest.Letter{})
					return timed(await)
				})
			}
			fetched, stop := bareClient(b, s)
			floor := measure(func() { <-fetched })
			stop()

			fifo := filepath.Join(b.TempDir(), "started")
			mailtest.Must(b, syscall.Mkfifo(fifo, 0o600))
			pipe, err := os.OpenFile(fifo, os.O_RDWR, 0)
			mailtest.Must(b, err)
			defer pipe.Close()
			o := setUp(b, s, "echo >"+fifo+"; echo Done.")
			o.serve()
			o.run("status", "--wait")
			starts := bufio.NewScanner(pipe)
			took := measure(func() { starts.Scan() })
			b.ReportMetric(ms(floor), "floor-ms")
			b.ReportMetric(ms(took-floor), "over-floor-ms")
		})
	}
}

// stranger is a newsletter with 4 KB of header, as they have after a few hops.
func stranger(i int) []byte {
	l := mailtest.Letter{
		From: fmt.Sprintf("news%d@example.org", i), To: mailtest.Mailbox, Subject: fmt.Sprint("Offer number ", i),
		Body: strings.Repeat("Buy now.\n", 200),
	}
	for _, name := range []string{"Received", "Received", "Received", "DKIM-Signature", "ARC-Seal", "ARC-Message-Signature", "List-Unsubscribe", "X-Campaign"} {
		l.Header = append(l.Header, name+":"+strings.TrimSuffix(strings.Repeat(" "+strings.Repeat("abcdefghij", 7)+"\n", 6), "\n"))
	}
	return l.Bytes()
}

func BenchmarkBacklog(b *testing.B) {
	for _, c := range []struct {
		name string
		n    int
		add  func(*mailtest.Server, int, func(int) []byte)
	}{
		{"delivered-10k", 10_000, (*mailtest.Server).Flood},
		{"unindexed-10k", 10_000, (*mailtest.Server).Plant}, {"unindexed-100k", 100_000, (*mailtest.Server).Plant},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := mailtest.Dovecot(b)
			s.Send(mailtest.Letter{}) // a mailbox in use has some mail
			o := setUp(b, s, "echo Done.")
			c.add(s, c.n, stranger)
			examine := func() *imapclient.Client {
				client := s.Client(nil)
				_, err := client.Select("INBOX", &imap.SelectOptions{ReadOnly: true}).Wait()
				mailtest.Must(b, err)
				return client
			}
			examine().Close() // numbers the backlog, so that the request comes last
			request := s.Send(mailtest.Letter{})
			examine().Close()
			syscall.Sync()

			// Correo goes first, so any cache that it warms helps the floor.
			var pid int
			took := timed(func() {
				pid, _ = o.serve()
				s.ReplyTo(request)
			})
			if dropped := decode[control.Status](o, "status").Dropped; dropped != c.n {
				b.Fatalf("answered after only %d drops", dropped)
			}
			headers := &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{{Peek: true, Specifier: imap.PartSpecifierHeader}}}
			floor := median(3, func() time.Duration {
				return timed(func() { mailtest.Must(b, examine().Fetch(imap.SeqSet{{Start: 1}}, headers).Close()) })
			})
			b.ReportMetric(ms(floor), "floor-ms")
			b.ReportMetric(ms(took), "answered-ms")
			b.ReportMetric(float64(took)/float64(floor), "x-floor")
			b.ReportMetric(megabytes(b, pid, "VmHWM"), "peak-MB")
		})
	}
}

func BenchmarkIdle(b *testing.B) {
	s := mailtest.Dovecot(b)
	o := setUp(b, s, "echo Done.")
	pid, _ := o.serve()
	s.ReplyTo(s.Send(mailtest.Letter{}))
	time.Sleep(5 * time.Second)
	const span = 2 * time.Minute
	before := cpuTime(b, pid)
	time.Sleep(span)
	b.ReportMetric(100*float64(cpuTime(b, pid)-before)/float64(span), "%-core")
	b.ReportMetric(megabytes(b, pid, "VmRSS"), "MB")
}

func BenchmarkSubcommand(b *testing.B) {
	o := setUp(b, mailtest.Dovecot(b), "echo Done.")
	report := func(unit string, command func() *exec.Cmd) {
		b.ReportMetric(ms(median(41, func() time.Duration { return timed(func() { o.output(command()) }) })), unit)
	}
	report("floor-ms", func() *exec.Cmd { return exec.Command("true") })
	report("version-ms", func() *exec.Cmd { return o.command("version") })
	report("status-alone-ms", func() *exec.Cmd { return o.command("status") })
	o.serve()
	o.run("status", "--wait")
	report("status-attached-ms", func() *exec.Cmd { return o.command("status") })
}
