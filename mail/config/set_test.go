package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func everyKindOfAgent() *Config {
	return &Config{Agents: []Agent{
		{Name: "a", Preset: "claude", Env: Words{"A", "B"}, Limits: AgentLimits{CostPerDay: 2.5, TurnTimeout: 90e9}},
		{Name: "b", Command: Words{"sh", "-c", `echo "a, b"`}}, {Name: "c", ACP: Words{"goose", "acp"}},
		{Name: "d", Model: Model{URL: "http://localhost/v1", Name: "llama"}}, {Name: "e", Pull: true},
	}, ListenTLS: KeyPair{Cert: "my cert.pem", Key: "key.pem"}}
}

func TestEachValueCanBeSetAsItIsShown(t *testing.T) {
	c := everyKindOfAgent()
	for _, setting := range c.Settings() {
		if err := c.Set(setting.Key, setting.Value); err != nil || !reflect.DeepEqual(c, everyKindOfAgent()) {
			t.Fatalf("setting %s to %q changed it, with %v", setting.Key, setting.Value, err)
		}
	}
}

func TestEveryKeyOfAnAgentOrALimitCanBeSet(t *testing.T) {
	settings := everyKindOfAgent().Settings()
	for _, k := range keysOf(reflect.TypeFor[Config](), "") {
		section, _, _ := strings.Cut(k.section, ".")
		if section != "agents" && section != "limits" || slices.Contains([]string{"limits", "model", "pull"}, k.name) || k == (key{"name", "agents"}) {
			continue
		}
		if !slices.ContainsFunc(settings, func(s Setting) bool { return strings.HasPrefix(s.Key, section) && strings.HasSuffix(s.Key, "."+k.name) }) {
			t.Errorf("%s.%s is not among the settings", k.section, k.name)
		}
	}
}
