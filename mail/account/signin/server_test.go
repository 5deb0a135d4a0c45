package signin

import (
	"strings"
	"testing"
)

func TestParseServer(t *testing.T) {
	for text, want := range map[string]string{
		"smtps://Mail.example.com":   "smtps://mail.example.com:465",
		"smtp://mail.example.com":    "smtp://mail.example.com:587",
		"mail.example.com\r\n":       "smtps://mail.example.com:465",
		"mail.example.com:587":       "smtp://mail.example.com:587",
		"smtp://[::1]:1025/":         "smtp://[::1]:1025",
		"imaps://mail.example.com":   "must begin smtps://",
		"smtps://mail.example.com:0": "no valid port",
		"smtps://":                   "not a server",
	} {
		server, err := ParseServer(SMTP, text)
		if err == nil && server.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("ParseServer(%q) = %v, %v; want %s", text, server, err, want)
		}
	}
}
