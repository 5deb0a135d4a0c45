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
		{"", "\u2060/stop\u200f", words{word: stopWord, soleLine: "/stop"}},
		{"", "/stop all", words{word: stopWord, everywhere: true}},
		{"", "/stop all.\nAna", words{word: stopWord, everywhere: true, further: "Ana"}},
		{"", "/stop all of the builds", words{word: stopWord, soleLine: "/stop all of the builds", rest: "all of the builds"}},
		{
			reply, "Sie erhalten nicht häufig E-Mails von a@b.example. Erfahren Sie,\nwarum<https://aka.ms/LearnAboutSenderIdentification>\nJa",
			words{soleLine: "ja"},
		},
		{reply, "Yes\n\nNo, wait.", words{soleLine: "yes", further: "No, wait."}},
		{reply + "Content-Type: text/html\n", `Yes<br id="lineBreakAtBeginningOfSignature"><div>Verstuurd vanaf mijn iPhone</div>`,
			words{soleLine: "yes", further: "Verstuurd vanaf mijn iPhone"}},
		{reply + "Content-Type: text/html\n", `Yes<br>but not today<div class="gmail_signature">Ana</div>`, words{further: "Ana"}},
		{reply + "Content-Type: multipart/alternative; boundary=b\n", "--b\n\n/stopVon unterwegs\n--b\nContent-Type: text/html\n\n" +
			`<div>/stop</div><div id="composer_signature">Von unterwegs</div>` + "\n--b--", words{word: stopWord, soleLine: "/stop", further: "Von unterwegs"}},
		{reply + "Content-Type: text/html\n", `Send<div id="Signature">once the date is right</div>`, words{}},
		{reply + "Content-Type: text/html\n", `Yes<span class="signature">terday</span>`, words{soleLine: "yesterday"}},
		{reply, "Yes.", words{soleLine: "yes"}},
		{reply, "“Send”", words{soleLine: "send"}},
		{reply, "yes\nbut only on staging", words{}},
	} {
		m, err := message.Read([]byte(strings.ReplaceAll("From: ana@example.com\n"+c.header+"\n"+c.body+"\n", "\n", "\r\n")))
		if err != nil {
			t.Fatal(err)
		}
		if got := readWords(m, m.Opening()); got != c.want {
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

func TestOnlyPlainAssentAllows(t *testing.T) {
	for want, lines := range map[bool][]string{
		true:  {"Yes, please.", "OK", "ok, go ahead!", "y", "¡Sí!", "Oui, merci", "D’accord", "Ja bitte", "好的。", "Please do it", "👍", "👍🏽", "Yes - go ahead"},
		false: {"Yes?", "¿Sí", "OK?", "好的？", "yes, but later", "ok if it passes", "please", "thanks", "not ok", "yes no", "okra", "👎"},
	} {
		for _, line := range lines {
			if got := readWords(&message.Message{}, message.Opening{Line: line}).allows(); got != want {
				t.Errorf("%q allows: %v", line, got)
			}
		}
	}
}
