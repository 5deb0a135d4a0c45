package runner

import (
	"strings"
	"testing"
)

func TestWhatLooksLikeASecretIsMasked(t *testing.T) {
	const secret = "p4ss.w0rd-xyz"
	for _, command := range []string{
		"AWS_SECRET_ACCESS_KEY=%s aws", "PGPASSWORD='%s!' psql", "tool --password %s", "tool --api-key=%s", "git clone https://ana:%s@example.com",
		`curl -H "Authorization: token %s"`, `curl -H 'X-Api-Key: %s'`, "curl -u ana:%s", "Bearer %s",
	} {
		if masked := maskCredentials(strings.Replace(command, "%s", secret, 1)); strings.Contains(masked, secret) {
			t.Errorf("it stands in %q", masked)
		}
	}
	for _, harmless := range []string{"Add Bearer authentication", "the token has expired", "max_tokens=200", "git push -u origin main"} {
		if masked := maskCredentials(harmless); masked != harmless {
			t.Errorf("%q became %q", harmless, masked)
		}
	}
}
