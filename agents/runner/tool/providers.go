package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"correo/agents/base/loosejson"
)

// provider is a maker of models, as the tools that can use any know it.
type provider struct {
	ids   string // in the tools' settings, parted by spaces
	key   string // the variable that holds its key
	hosts string // for the model and for renewing a sign-in
}

var providers = []provider{
	{"anthropic", "ANTHROPIC_API_KEY", "api.anthropic.com platform.claude.com"},
	{"openai openai-codex", "OPENAI_API_KEY", "api.openai.com chatgpt.com auth.openai.com"},
	{"google google-ai-ultra", "GEMINI_API_KEY", "generativelanguage.googleapis.com oauth2.googleapis.com"},
	{"github-copilot", "", "*.githubcopilot.com api.github.com"},
	{"opencode opencode-go", "OPENCODE_API_KEY", "opencode.ai"},
	{"openrouter", "OPENROUTER_API_KEY", "openrouter.ai"},
	{"vercel vercel-ai-gateway", "AI_GATEWAY_API_KEY", "ai-gateway.vercel.sh"},
	{"cerebras", "CEREBRAS_API_KEY", "api.cerebras.ai"},
	{"deepseek", "DEEPSEEK_API_KEY", "api.deepseek.com"},
	{"fireworks fireworks-ai", "FIREWORKS_API_KEY", "api.fireworks.ai"},
	{"groq", "GROQ_API_KEY", "api.groq.com"},
	{"huggingface", "", "router.huggingface.co"},
	{"kimi-coding kimi-for-coding", "KIMI_API_KEY", "api.kimi.com"},
	{"minimax", "MINIMAX_API_KEY", "api.minimax.io"},
	{"mistral", "MISTRAL_API_KEY", "api.mistral.ai"},
	{"moonshotai", "MOONSHOT_API_KEY", "api.moonshot.ai"},
	{"nvidia", "NVIDIA_API_KEY", "integrate.api.nvidia.com"},
	{"together togetherai", "TOGETHER_API_KEY", "api.together.ai api.together.xyz"},
	{"xai", "XAI_API_KEY", "api.x.ai auth.x.ai"},
	{"zai zai-coding-plan", "ZAI_API_KEY", "api.z.ai"},
}

// providerHosts returns the hosts of the providers that the operator has chosen: in the tool's
// settings, by signing in to them, or by giving the agent their key.
func providerHosts(c Choices, signInFile string) (hosts []string) {
	signIns := loosejson.Decode[map[string]json.RawMessage]([]byte(readAll([]string{signInFile})))
	chosen := slices.Collect(maps.Keys(signIns))
	for _, key := range []string{"model", "small_model", "providerID", "defaultProvider"} {
		for _, value := range c.all(key) {
			id, _, _ := strings.Cut(value, "/")
			chosen = append(chosen, id)
		}
	}
	for _, p := range providers {
		isChosen := slices.ContainsFunc(strings.Fields(p.ids), func(id string) bool { return slices.Contains(chosen, id) })
		if isChosen || p.key != "" && c.env.Get(p.key) != "" {
			hosts = append(hosts, strings.Fields(p.hosts)...)
		}
	}
	if slices.Contains(chosen, "amazon-bedrock") {
		hosts = append(hosts, bedrockHosts(c)...)
	}
	if slices.Contains(chosen, "google-vertex") {
		hosts = append(hosts, vertexHosts(c)...)
	}
	return hosts
}
