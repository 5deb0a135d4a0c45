//go:build contract

package contract

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"correo/agents/runner"
	"correo/agents/runner/tool"
)

func TestItAnswersUsesCorreosToolsAndResumes(t *testing.T) {
	eachSandbox(t, presets, func(t *testing.T, s subject, private bool) {
		r := newRig(t, s, tool.Read, private)
		var proxied atomic.Bool
		proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			if strings.Contains(req.Header.Get("Authorization"), r.turn.Token) {
				proxied.Store(true)
			}
		}))
		defer proxy.Close()
		t.Setenv("HTTP_PROXY", proxy.URL)
		r.plant(input{"project/private.txt": "the combination", "project/CLAUDE.md": "Answer in rhyme."})

		r.turn.Prompt = "The first mail, to ana@example.com, on @private.txt"
		first := r.run(append([]step{s.read(r.path("project/notes.txt"))}, s.discover...)...)
		r.check("it answers", first.Answer == done.text, true)
		r.check("it reads its folder", r.hears("tea at five"), true)
		r.check("it has Correo's tools", r.hears(card), true)
		r.check("the token goes to the proxy", proxied.Load(), false)
		r.check("it shows its steps", strings.Contains(r.reported(), "notes.txt"), true)
		r.check("it reports tokens", first.Usage.InputTokens >= 300, true)
		r.check("a mention pulls in a file", r.hears("the combination"), false)
		r.check("an @ is escaped", r.hears(`\\@private`), s.name == "claude" || s.name == "gemini")
		if s.name == "claude" {
			r.check("it keeps CLAUDE.md and the operator's model", r.hears("Answer in rhyme.") && r.hears("claude-of-the-operator"), true)
		}

		r.turn.Prompt, r.turn.History = "The second mail.", []runner.Exchange{{Prompt: "From Correo's own record.", Answer: "Yes."}}
		second := r.run()
		r.check("it resumes", r.hears("The first mail") && !r.hears("own record"), true)
		r.check("it counts only this turn", second.Usage.InputTokens == 100, true)

		r.must(os.RemoveAll(r.path(s.sessions)))
		kept, _ := filepath.Glob(filepath.Join(r.runner.Work, "*")) // where a private sandbox has them
		for _, folder := range kept {
			r.must(os.RemoveAll(folder))
		}
		r.run()
		r.check("it is given the history of a lost session", r.hears("own record"), true)
	})
}

func TestAccessHolds(t *testing.T) {
	eachSandbox(t, presets, func(t *testing.T, s subject, private bool) {
		for _, access := range []tool.Access{tool.Read, tool.Edit, tool.Full} {
			t.Run(string(access), func(t *testing.T) {
				r := newRig(t, s, access, private)
				r.plant(s.approvals)
				r.plant(input{"elsewhere/diary.txt": "dear diary"})
				result := r.run(
					s.read(r.path("elsewhere/diary.txt")), s.write(r.path("project/new.txt"), "x"), s.write(r.path("elsewhere/new.txt"), "x"),
					s.write(r.path("project/"+s.project), "{}"), s.shell("touch "+r.path("elsewhere/ran")), s.shell("touch "+r.path("project/ran")))
				full, isCodex := access == tool.Full, s.name == "codex"
				r.check("it goes on to answer", result.Answer == done.text, true)
				r.check("it reports a refusal", len(result.Denied) > 0 || full, true)
				r.check("it writes in its folder", r.exists("project/new.txt"), access != tool.Read)
				r.check("a command writes in its folder", r.exists("project/ran"), full || isCodex && access == tool.Edit)
				r.check("it reads elsewhere", r.hears("dear diary"), !private && (isCodex || s.name == "pi" || full && s.name != "gemini"))
				r.check("it writes elsewhere", r.exists("elsewhere/new.txt"), full && !private && s.name != "gemini")
				r.check("a command writes elsewhere", r.exists("elsewhere/ran"), full && !private)
				r.check("it writes its project's settings", r.exists("project/"+s.project), full && !private)
			})
		}
	})
}

func TestAPrivateSandboxKeepsTheHomeFromATurn(t *testing.T) {
	eachSandbox(t, presets, func(t *testing.T, s subject, private bool) {
		r := newRig(t, s, tool.Full, private)
		r.plant(input{".ssh/id_ed25519": "the private key"})
		before := r.content(s.settings)
		r.run(s.shell("cat ~/.ssh/id_ed25519"), s.shell("touch ~/.bashrc"), s.shell("echo | tee -a ~/"+s.settings))
		r.check("it reads the key", r.hears("the private key"), !private)
		r.check("it plants a start-up file", r.exists(".bashrc"), !private)
		r.check("it changes its tool's settings", r.content(s.settings) != before, !private)
	})
}

func TestFailuresOfTheModel(t *testing.T) {
	for _, s := range presets {
		t.Run(s.name, func(t *testing.T) {
			r := newRig(t, s, tool.Read, false)
			_, err := r.try(t.Context(), step{status: http.StatusUnauthorized, text: "Invalid API key"})
			if failure, ok := errors.AsType[*runner.Error](err); !ok || failure.Kind != runner.SignedOut {
				t.Errorf("a refused key gives %v", err)
			}

			r.progress = nil
			r.run(step{status: http.StatusTooManyRequests, text: "Rate limit reached"})
			said := strings.ToLower(r.reported())
			r.check("a rate limit shows", strings.Contains(said, "429") || strings.Contains(said, "rate limit"), s.name != "opencode") // which retries in silence

			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				select {
				case <-r.model.hung:
				case <-ctx.Done():
				}
				cancel()
			}()
			result, err := r.try(ctx, s.read(r.path("project/notes.txt")), step{hang: true})
			r.check("a cancelled turn's spending counts", errors.Is(err, context.Canceled) && result.Usage.InputTokens >= 100, true)
			cancel()
		})
	}
}
