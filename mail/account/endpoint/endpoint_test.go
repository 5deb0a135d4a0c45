package endpoint

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for text, allowed := range map[string]bool{
		"https://api.example.com/v3":          true,
		"http://127.0.0.1:8080":               true,
		"http://[::1]:8080":                   true,
		"http://localhost":                    true,
		"http://api.example.com":              false,
		"http://localhost.example.com":        false,
		"http://127.0.0.1.example.com":        false,
		"https://api:hunter2@api.example.com": false,
		"ftp://127.0.0.1":                     false,
		"api.example.com":                     false,
		"":                                    false,
	} {
		if err := Check(text); (err == nil) != allowed || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Check(%q) = %v", text, err)
		}
	}
}
