//go:build contract

package contract

import (
	"context"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"correo/agents/attachment"
	"correo/agents/runner"
	"correo/agents/runner/tool"
)

// overACP makes the rig's agent a plain ACP one.
func (r *rig) overACP() *rig {
	r.spec.Preset, r.spec.Access, r.spec.ACP = "", "", []string{r.name, "acp"}
	if r.name == "gemini" {
		r.spec.ACP = []string{"gemini", "--acp", "--skip-trust"}
	}
	return r
}

func TestACommandRunsOnlyAfterYesAndOnlyOnce(t *testing.T) {
	eachSandbox(t, []subject{claude, codex, gemini, opencode, goose}, func(t *testing.T, s subject, private bool) {
		r := newRig(t, s, tool.Ask, private)
		if r.plant(s.approvals); s.name == "goose" {
			r.overACP()
		}
		call := s.asked("mktemp " + r.path("project/ran.XXXX"))
		runs := func() int {
			made, _ := filepath.Glob(r.path("project/ran.*"))
			return len(made)
		}
		decide := func(asked runner.Result, allowed bool) {
			t.Helper()
			if asked.Permission == nil || !strings.Contains(asked.Permission.Action, "mktemp "+r.path("project/ran.XXXX")) {
				t.Fatalf("it asked %+v\n%s", asked, r.reported())
			}
			r.turn.Decision = &tool.Decision{Permission: *asked.Permission, Allowed: allowed}
		}
		asked := r.run(call)
		r.check("it runs before the answer", runs() > 0, false)

		decide(asked, true)
		asked = r.run(s.again(call, call)...)
		r.check("it runs once", runs() == 1, true)

		decide(asked, false)
		r.turn.Prompt = "No, use staging."
		r.check("it answers after a refusal", r.run().Answer == done.text, true)
		r.check("it is told the words of the refusal", r.hears("use staging"), true)
		r.check("a refused call runs", runs() > 1, false)
	})
}

func TestAnyACPAgent(t *testing.T) {
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	eachSandbox(t, []subject{goose, opencode, gemini}, func(t *testing.T, s subject, private bool) {
		r := newRig(t, s, "", private).overACP()
		image, _ := base64.StdEncoding.DecodeString(pixel)
		r.turn.Prompt, r.turn.Attachments = "The first mail.", []attachment.File{{Name: "dot.png", MediaType: "image/png", Data: image}}
		r.check("it answers", r.run(s.discover...).Answer == done.text, true)
		r.check("it has Correo's tools", r.hears(card), true)
		r.check("it is shown the image", r.hears(pixel[:20]), true)
		r.check("it shows its steps", strings.Contains(r.reported(), "discover"), true)

		r.turn.Prompt, r.turn.Attachments = "The second mail.", nil
		r.check("a new process answers only the new mail", r.run().Answer == done.text, true)
		r.check("it reopens the session", r.hears("The first mail."), true)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			select {
			case <-r.model.hung:
				cancel()
			case <-ctx.Done():
			}
		}()
		_, err := r.try(ctx, step{hang: true})
		r.check("it can be cancelled", errors.Is(err, context.Canceled), true)
	})
}

func TestTheWordsBelowAYesAreHeardBeforeTheCallRuns(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		r := newRig(t, s, tool.Ask, true)
		call := s.asked("mktemp " + r.path("project/ran.XXXX"))
		runs := func() int {
			made, _ := filepath.Glob(r.path("project/ran.*"))
			return len(made)
		}
		askAndAllow := func(proviso string) {
			r.turn.Decision, r.turn.Prompt = nil, "Make a file."
			asked := r.run(call)
			if asked.Permission == nil {
				t.Fatalf("it asked nothing\n%s", r.reported())
			}
			r.turn.Decision = &tool.Decision{Permission: *asked.Permission, Allowed: true, Proviso: proviso}
			r.turn.Prompt = tool.DescribeProviso(proviso)
		}
		askAndAllow("No, wait.")
		r.run()
		r.check("it hears the words", r.hears("No, wait."), true)
		r.check("the call runs though the model holds back", runs() > 0, false)

		askAndAllow("Tell me afterwards.")
		result := r.run(call)
		r.check("the call runs once if the model makes it again", runs() == 1 && result.Permission == nil, true)
		r.check("it counts as refused", result.Activity.Refused > 0, false)
	})
}
