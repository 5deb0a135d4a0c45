package exchange

import (
	"strings"
	"testing"

	"correo/mail/message"
)

func TestReadWords(t *testing.T) {
	const reply = "In-Reply-To: <earlier@example.com>\n"
	for _, c := range []struct {
		header, body string
		want         words
	}{
		{"", "/stop", words{word: stopWord, soleLine: "/stop"}},
		{"", "/STATUS.", words{word: statusWord, soleLine: "/status"}},
		{"", "*/help*", words{word: helpWord, soleLine: "/help"}},
		{"", "/retry\n\n-- \nAna", words{word: retryWord, soleLine: "/retry"}},
		{"", "/stop list them\nfirst", words{word: stopWord, rest: "list them\nfirst"}},
		{"", "/new\n\nSummarise the log.", words{word: newWord, soleLine: "/new", rest: "Summarise the log."}},
		{"", "/new\n\nSent from my iPhone", words{word: newWord, soleLine: "/new"}},
		{"", "Stop!", words{word: stopWord, soleLine: "stop", bare: true}},
		{"", "cancel", words{word: stopWord, soleLine: "cancel", bare: true}},
		{"", "Stop the server.", words{soleLine: "stop the server"}},
		{"", "/stopwatch", words{soleLine: "/stopwatch"}},
		{"", "Please /stop", words{soleLine: "please /stop"}},
		{reply, "Thanks.\n\n> /stop", words{soleLine: "thanks"}},
		{"", "CAUTION: This email originated from outside the organization.\n\n/stop", words{word: stopWord, soleLine: "/stop"}},
		{"Subject: /status\n", "", words{word: statusWord, soleLine: "/status"}},
		{"Subject: /status\n" + reply, "", words{}},
		{reply, "Yes.", words{soleLine: "yes"}},
		{reply, "“Send”", words{soleLine: "send"}},
		{reply, "yes\nbut only on staging", words{}},
	} {
		m, err := message.Read([]byte(strings.ReplaceAll("From: ana@example.com\n"+c.header+"\n"+c.body+"\n", "\n", "\r\n")))
		if err != nil {
			t.Fatal(err)
		}
		if got := readWords(m); got != c.want {
			t.Errorf("%q %q is read as %+v; want %+v", c.header, c.body, got, c.want)
		}
	}
}

func TestOnlyYesAndSendAreConsent(t *testing.T) {
	for line, want := range map[string][2]bool{
		"yes": {true, true}, "send": {true, true}, "no": {true, false}, "discard": {true, false}, "yes please do": {false, false}, "": {false, false},
	} {
		w := words{soleLine: line}
		if got := [2]bool{w.isVerdict(), w.isConsent()}; got != want {
			t.Errorf("%q: verdict and consent are %v; want %v", line, got, want)
		}
	}
}
