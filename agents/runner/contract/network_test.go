//go:build contract

package contract

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"correo/agents/runner/tool"
	"correo/mail/config"
	"correo/mail/mailtest"
)

// quieting matches the settings with which the other tests keep a tool from calling home.
var quieting = regexp.MustCompile(`(?m)^(check_for_update|chatgpt_base_url|analytics|feedback|features|otel).*\n|,\s*"general": .*"telemetry": \{"enabled": false\}|"autoupdate": false, `)

// asInstalled is a tool as an operator has it, who has run it once and has only chosen its model.
func asInstalled(s subject) subject {
	s.env, s.files = maps.Clone(s.env), maps.Clone(s.files)
	maps.DeleteFunc(s.env, func(name, _ string) bool { return !strings.HasSuffix(name, "_KEY") && !strings.HasSuffix(name, "_URL") })
	for name, text := range s.files {
		s.files[name] = quieting.ReplaceAllString(text, "")
	}
	if s.name == opencode.name { // its first run downloads this package, and later runs only look for it
		s.files[".config/opencode/package.json"] = `{"dependencies": {"@opencode-ai/plugin": "1"}}`
		s.files[".config/opencode/package-lock.json"] = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "1"}}}}`
		s.files[".config/opencode/node_modules/.package-lock.json"] = `{}`
	}
	return s
}

func TestJourneyNamesARefusedHostAndNoneOfTheToolsOwn(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, asInstalled(s), tool.Full)
		_, err := j.engine.Operator.AddAgent(t.Context(), config.Agent{Name: "clerk", Command: config.Words{"cat"}, Description: card})
		j.must(err)
		script := append(slices.Clone(s.discover), s.shell("sleep 3; curl -s http://packages.example/"))
		answer := j.write(mailtest.Letter{Subject: "Install", Body: "Install it."}, script...)
		j.holds(answer, done.text, "these hosts were refused:\n\n- `packages.example`\n\nIf you trust")
		j.check("the model is told why", j.hears("Correo refused packages.example"), true)
		j.check("it reaches Correo's tools", j.hears(card), true)
	})
}
