package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/runner"
	"correo/agents/sandbox"
	"correo/mail/mailtest"
)

// BenchmarkProxy sets a turn behind Correo's proxy beside one with the open network, over a link with 20 ms of delay.
func BenchmarkProxy(b *testing.B) {
	chunk := make([]byte, 1<<20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/large" {
			_, _ = w.Write(chunk[:500])
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(200*len(chunk)))
		gigabit := time.NewTicker(8 * time.Millisecond) // for each chunk
		defer gigabit.Stop()
		for range 200 {
			if r.URL.Query().Has("paced") {
				<-gigabit.C
			}
			_, _ = w.Write(chunk) // curl notices what is missing
		}
	}))
	defer server.Close()
	far := newLink(b, server.URL, 20*time.Millisecond).url
	turns := &runner.Runner{Work: b.TempDir()}
	timed := func(script string, limited bool) time.Duration {
		spec := runner.Spec{Name: "scout", Command: []string{"sh", "-ec", script + "; echo Done."}, Sandbox: sandbox.Settings{Private: true}}
		spec.Network = runner.Network{Limited: limited, Hosts: []string{strings.TrimPrefix(far, "http://")}}
		began := time.Now()
		_, err := turns.Run(b.Context(), spec, runner.Turn{})
		mailtest.Must(b, err)
		return time.Since(began)
	}
	const curl = "curl -fsS --noproxy '' " // or it would take the forwarded port, and not the proxy
	for _, job := range []struct {
		name, script string
		times        int
	}{
		{"start", "true", 41},
		{"200 MB plain", curl + far + "/large > /dev/null", 15},
		{"200 MB tunnelled", curl + "-p " + far + "/large > /dev/null", 15},
		{"gigabit plain", curl + far + "/large?paced > /dev/null", 3},
		{"gigabit tunnelled", curl + "-p " + far + "/large?paced > /dev/null", 3},
		{"500 requests plain", curl + "'" + far + "/[1-500]' > /dev/null", 1},
		{"500 requests tunnelled", curl + "-p '" + far + "/[1-500]' > /dev/null", 1},
	} {
		b.Run(job.name, func(b *testing.B) {
			var open, limited []time.Duration
			for range job.times {
				open = append(open, timed(job.script, false))
				limited = append(limited, timed(job.script, true))
			}
			slices.Sort(open)
			slices.Sort(limited)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(open[job.times/2].Seconds()*1000, "ms-open")
			b.ReportMetric(limited[job.times/2].Seconds()*1000, "ms-limited")
		})
	}
}
