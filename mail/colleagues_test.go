package mail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"correo/agents/api"
	"correo/agents/base/suite"
	"correo/agents/directory"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
	"correo/mail/receipt"
)

// call makes one request of the agents' API.
func call[Out any](token, method, url, body string) (out Out, err error) {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return out, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return out, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode >= 300 {
		return out, fmt.Errorf("%s: %s", res.Status, answer)
	}
	return out, json.Unmarshal(answer, &out)
}

// consult is an agent that finds a colleague who knows SQL and passes the question on.
func consult() {
	prompt, _ := io.ReadAll(os.Stdin)
	if bytes.Contains(prompt, []byte("replied to your request")) {
		fmt.Printf("My colleague says:\n\n%s", prompt)
		return
	}
	base, token := os.Getenv("CORREO_API"), os.Getenv("CORREO_TOKEN")
	found, err := call[struct{ Agents []struct{ ID string } }](token, http.MethodGet, base+"/agents/discover?capability=SQL", "")
	if err == nil {
		_, err = call[api.Message](token, http.MethodPost, base+"/messages", fmt.Sprintf(`{"to_instance_id": %q, "text": "Count the rows."}`,
			found.Agents[0].ID))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func TestAMailedAgentConsultsAColleague(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		r.edit(func(c *config.Config) {
			c.Agents[0].Command = config.Words{must(os.Executable())(t), "consult"}
			c.Agents[1].Capabilities = config.Words{"sql"}
		})
		holds(t, r.ask(letter{Subject: "How many users?"}).Plain, "My colleague says", "clerk in", "not your operator's word", "Count the rows.")
		r.settle(1)
	})
}

func TestAnOpenChatPullsItsMailAndItsReplyIsMailed(t *testing.T) {
	r := quick(t)
	token := must(r.AddAgent(r.ctx, config.Agent{Name: "chat", Pull: true}))(t).Token
	base := must(r.Status(r.ctx))(t).API
	id := r.Send(letter{To: "agents+chat@plane.test", Body: "Are you there?"})
	request := must(api.Client{URL: base, Token: token}.NextRequest(r.ctx))(t)
	holds(t, request.Text, "Are you there?")
	must(call[struct{}](token, http.MethodPost, fmt.Sprintf("%s/messages/%d/reply", base, request.ID),
		fmt.Sprintf(`{"request_fingerprint": %q, "text": "/email allow eve@example.org"}`, *request.Fingerprint)))(t)
	holds(t, r.ReplyTo(id).Plain, "/email allow eve@example.org")
	if status := r.settle(1); len(status.Allow) != 2 {
		t.Errorf("the list is %v", status.Allow)
	}
}

func TestADoorThatCannotOpenStopsNoMail(t *testing.T) {
	busy := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { busy.Close() })
	r := quick(t, func(o *Options) {
		o.Listen = ""
		mailtest.Must(t, os.WriteFile(o.Home.ConfigFile(), []byte("listen: 127.0.0.1:0\n"), 0o600))
	})
	for addr, problem := range map[string]string{busy.Addr().String(): "in use", "0.0.0.0:0": "in the clear"} {
		r.edit(func(c *config.Config) { c.Listen = addr })
		r.ask(letter{})
		if status := must(r.Status(r.ctx))(t); status.API != "" || status.LocalAPI == "" {
			t.Errorf("API %q, local %q", status.API, status.LocalAPI)
		} else {
			holds(t, fmt.Sprint(status.Problems), problem)
		}
	}
}

func TestARunSeesOnlyItsOwnMailAndStartsNoTurn(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		token, base := must(r.MintKey(r.ctx, directory.VerifyToken))(t).Value, must(r.Status(r.ctx))(t).API
		r.Send(letter{From: "app@example.org", Body: "Your code is 111111."})
		first := must(r.StartRun(r.ctx, receipt.Spec{Proven: true}))(t)
		second := must(call[receipt.Run](token, http.MethodPost, base+"/verify/runs", `{"expect": "code"}`))(t)
		if _, err := call[struct{}](token, http.MethodGet, base+"/verify/runs/"+first.RunID, ""); err == nil {
			t.Error("a token saw the operator's run")
		}
		r.restart()
		r.Put("Junk", time.Now(), letter{To: second.Address, Body: "Your code is 333333."})
		r.Send(letter{To: first.Address, Body: "Your code is 222222."})
		for run, code := range map[string]string{first.RunID: "222222", second.RunID: "333333"} {
			result := must(r.AwaitRun(r.ctx, run))(t)
			if seen := result.Receipt.Observations; result.Code != code || len(seen) != 1 || seen[0].Junk != (run == second.RunID) {
				t.Errorf("got %+v; want %s", result, code)
			}
		}

		login := must(r.StartRun(r.ctx, receipt.Spec{After: first.RunID}))(t)
		r.Send(letter{To: login.Address, Body: "Your code is 444444."})
		if result := must(r.AwaitRun(r.ctx, login.RunID))(t); result.Code != "444444" || login.Address != first.Address {
			t.Errorf("got %+v at %s", result, login.Address)
		}
		r.Send(letter{To: "agents+run-unknown@plane.test"})
		if status := r.settle(0); status.Admitted+status.Dropped > 1 {
			t.Errorf("run mail reached the gate: %+v", status.Drops)
		}
	})
}

func TestAbsenceProvesNothingWhileTheMailboxIsDown(t *testing.T) {
	r := quick(t)
	proxy, m := r.Proxy(r.IMAP), r.mailbox()
	m.IMAP = proxy.URL
	r.connect(m)
	for _, want := range []receipt.Decision{receipt.Timeout, receipt.ProviderError} {
		run := must(r.StartRun(r.ctx, receipt.Spec{TimeoutSeconds: 0.05}))(t)
		if got := must(r.AwaitRun(r.ctx, run.RunID))(t).Receipt; got.Decision != want {
			t.Errorf("got %+v; want %s", got, want)
		}
		proxy.SetDown(true)
		r.until("the outage", func(u control.Update) bool { return u.Status.Mailbox.State == control.Failing })
	}
}

func TestMetrics(t *testing.T) {
	r := quick(t, func(o *Options) { o.Metrics = "127.0.0.1:0" })
	r.Send(letter{To: "agents+invented@plane.test"})
	r.ask(letter{})
	r.settle(2)
	res, err := http.Get(r.engine.listeners.Addresses().Metrics + "/metrics")
	mailtest.Must(t, err)
	defer res.Body.Close()
	holds(t, string(must(io.ReadAll(res.Body))(t)), "correo_reading_up 1\n", `correo_drops_total{reason="no_agent"} 1`,
		`correo_turns_total{agent="scout"} 1`, `correo_outbox_replies{state="accepted"} 2`, `correo_receipts{cause="found"} 0`, "!invented")
}

func TestEachRecipientOfABroadcastAnswersItsSender(t *testing.T) {
	suite.Need(t, "curl")
	r := quick(t)
	must(r.AddAgent(r.ctx, config.Agent{Name: "judge", Command: sh("echo I say no.")}))(t)
	r.edit(func(c *config.Config) { c.Agents[1].Command = sh("echo I say yes.") })
	r.scoutRuns(sh(`text=$(cat); case "$text" in *"I say"*) echo "$text" | tail -n 1;;
		*) curl -s -H "Authorization: Bearer $CORREO_TOKEN" "$CORREO_API/broadcast" -d '{"text": "Shall we?", "message_type": "request"}' >&2;; esac`))
	r.Send(letter{Body: "Ask everyone."})
	r.mailWith(mailtest.Ana, "I say yes.")
	r.mailWith(mailtest.Ana, "I say no.")
	r.settle(2)
}
