package sandbox

import "testing"

func TestOnlyANewerWholeSignInIsCopiedBack(t *testing.T) {
	const (
		claude = `{"oauth": {"refreshToken": "r1", "accessToken": "a1", "expiresAt": 2000}}`
		codex  = `{"tokens": {"refresh_token": "r1"}, "last_refresh": "2026-12-02T00:00:00Z"}`
	)
	for _, c := range []struct{ original, offered, want string }{
		{claude, `{"oauth": {"refreshToken": "r2", "accessToken": "a2", "expiresAt": 3000, "command": "x"}}`,
			`{"oauth":{"accessToken":"a2","expiresAt":3000,"refreshToken":"r2"}}`},
		{claude, `{"oauth": {"refreshToken": "r0", "accessToken": "a0", "expiresAt": 1000}}`, claude},
		{claude, `{"oauth": {"refreshToken": "", "accessToken": "a1", "expiresAt": 2000}}`, claude},
		{claude, `{"oauth": {"refreshToken": null, "accessToken": "a2", "expiresAt": 3000}}`, claude},
		{claude, `{}`, claude},
		{codex, `{"tokens": {"refresh_token": "r0"}, "last_refresh": "2026-12-01T00:00:00Z"}`, codex},
		{codex, `{"tokens": {"refresh_token": "r2"}, "last_refresh": "2026-12-03T00:00:00Z"}`,
			`{"last_refresh":"2026-12-03T00:00:00Z","tokens":{"refresh_token":"r2"}}`},
	} {
		if got := string(withTokens([]byte(c.original), []byte(c.offered))); got != c.want {
			t.Errorf("%s gives %s", c.offered, got)
		}
	}
}
