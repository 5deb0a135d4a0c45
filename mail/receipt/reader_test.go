package receipt_test

import (
	"net/url"
	"strings"
	"testing"

	"correo/mail/receipt"
)

func TestTheLinkIsJudgedAsAReaderWouldFollowIt(t *testing.T) {
	const (
		link    = "https://app.example.com/verify?token=5d02f7a1c98e43b6a7"
		text    = "Confirm your email: " + link
		opaque  = "https://click.example.net/c/77a8b9c0d1e2f3a4"
		label   = "Confirm your email"
		leaving = "https://app.example.com/unsubscribe?t=a83f01c7d92e54b6"
	)
	tracked := func(target string) string {
		return "https://click.example.net/r?id=77a8b9c0&url=" + url.QueryEscape(target)
	}
	own := func(path string) string {
		return "https://app.example.com" + path + url.QueryEscape("https://app.example.com/teams/48213")
	}
	onHost := receipt.Spec{LinkHost: "app.example.com"}
	local := strings.Replace(link, "https://app.example.com", "http://localhost:3000", 1)
	for _, c := range []struct {
		body string
		spec receipt.Spec
		want string
	}{
		{plain(text + "&amp;uid=41"), wantLink, "escaped_link"},
		{plain("Confirm: https://app.example.com/verify?token&#x3D;5d02f7a1c98e43b6a7"), wantLink, "escaped_link"},
		{rich(anchor(link+"&amp;amp;uid=41", label)), wantLink, "escaped_link"},
		{plain(text + "&amp;utm_source=mail"), wantLink, link + "&amp;utm_source=mail"},

		{both(text, anchor("", label)), wantLink, "dead_link"},
		{both(text, anchor("#", "Comença")), receipt.Spec{}, "dead_link"},
		{both(text, "<a class=button>"+label+"</a>"), onHost, "dead_link"},
		{both(text, "<button>"+label+"</button>"), wantLink, "dead_link"},
		{both(text, anchor("", label)+anchor(opaque, "Acme")), wantLink, "dead_link"},
		{both(text, anchor("", "Continue →")+anchor(opaque, "Acme")), wantLink, "dead_link"},
		{both(text, anchor("#", "Continue reading")+anchor(opaque, label)), onHost, link},
		{both(text, anchor("", "Sign in")+"<p>If the button does not work, paste this: "+link), wantLink, "dead_link"},
		{both(text, anchor("https://app.example.com/verify", label)), onHost, "dead_link"},
		{both(text, anchor("#", "Shop")+anchor(link, label)), wantLink, link},
		{both(text, anchor("https://t.example.net/xKqPzR", label)), onHost, link},
		{rich("<h1><a>" + label + "</a></h1><p>Open this link to confirm:</p>" + anchor(link, link)), wantLink, link},

		{both(text, anchor(local, label)), onHost, "wrong_host"},
		{both(text, anchor(local, label)), wantLink, "wrong_host"},
		{both(text, anchor(local, "Comença")), onHost, "wrong_host"},
		{both(text, anchor(opaque, label)), onHost, link},

		{rich(anchor(tracked("https://app.example.com/verify?token=undefined"), label)), wantLink, "unfilled_link"},
		{rich(anchor(opaque+"?redirect_to="+url.QueryEscape("https://app.example.com/verify?token=undefined"), label)), wantLink, "unfilled_link"},
		{rich(anchor(opaque+"/app.example.com%2Fverify%3Ftoken%3Dundefined/x1y2", label)), wantLink, "unfilled_link"},
		{rich(anchor(own("/i/5d02f7a1c98e43b6a7?redirect="), label)), onHost, own("/i/5d02f7a1c98e43b6a7?redirect=")},
		{rich(anchor(own("/verify/5d02f7a1c98e43b6a7/"), label)), onHost, own("/verify/5d02f7a1c98e43b6a7/")},
		{rich(anchor(own("/l/undefined?redirect="), label)), wantLink, "unfilled_link"},
		{rich(anchor(tracked(link), label)), wantLink, tracked(link)},
		{rich(anchor(tracked(link), label)), onHost, link},
		{both(text, anchor(tracked(local), label)), onHost, "wrong_host"},
		{plain(text + "&next=" + url.QueryEscape(opaque)), onHost, link + "&next=" + url.QueryEscape(opaque)},

		{rich(anchor(link, label) + anchor(leaving, "Unsubscribe")), receipt.Spec{Pattern: "/unsubscribe"}, leaving},
		{rich(anchor(leaving, "Unsubscribe")), receipt.Spec{Expect: receipt.Link, Pattern: "(?i)unsubscribe"}, leaving},
		{plain("Unsubscribe: " + leaving), receipt.Spec{Pattern: "(?i)unsubscribe"}, leaving},
		{plain("Unsubscribe: " + leaving), receipt.Spec{Pattern: ".*unsubscribe.*"}, leaving},
		{plain("Your code is ABC-4821. Open " + link + "&c=ABC-4821"), receipt.Spec{Pattern: `ABC-\d+`}, "ABC-4821"},
		{plain("Unsubscribe: " + leaving + "&n=123456"), receipt.Spec{Pattern: `\d{6}`}, "missing"},
		{rich(anchor("shop://signin?t=a83f01c7", "Open the app")), receipt.Spec{Pattern: "^shop://"}, "shop://signin?t=a83f01c7"},
		{plain("Open shop://signin?t=a83f01c7."), receipt.Spec{Expect: receipt.Link, Pattern: "shop:"}, "shop://signin?t=a83f01c7"},
		{rich(anchor("shop://signin?t=a83f01c7", label)), wantLink, "missing"},
	} {
		finds(t, label, c.body, c.spec, c.want)
	}
}

func TestAnExpectedCodeNeedsNoLanguage(t *testing.T) {
	for body, want := range map[string]string{
		"Escriu aquest codi a la pantalla:\n\nMKVT-RQZD\n\nFins aviat.": "MKVT-RQZD",
		"Hemen duzu. Sartu nabigatzailean.\n\nBOLA-KEDU":                "BOLA-KEDU",
		"Hemen duzu. Sartu nabigatzailean.\n\nK7QX2M":                   "K7QX2M",
		"ご利用ありがとうございます。\n\n・認証コード：qWxzp\n・有効期限：10分":                     "qWxzp",
		"Gailua: iPhone\nGakoa: hXkpq\nSistema: macOS":                  "hXkpq",
		"Enjoy ten percent off with\n\nSAVE10NOW":                       "missing",
		"Your code is: undefined\n\nAcme\n1 Main Street\n94107":         "missing",
		"Ongi etorri!\n\nGitHub\n\nKONTUZ":                              "missing",
	} {
		finds(t, "Kaixo", plain(body), wantCode, want)
	}
}

func TestExpectingAnyTakesANotice(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(receipt.Spec{Expect: receipt.Any, Subject: "changed"})
		w.deliver(letter(run, "Welcome", plain("Hello.")), letter(run, "Your password was changed", plain("That is all.")))
		result := w.wait(run)
		if r := result.Receipt; r.Decision != receipt.Accepted || len(r.Observations) != 2 || result.Erased || r.Fingerprint != "" {
			t.Errorf("%+v", result)
		}
	})
}

func TestARunWhoseOwnMailCameIsNotToldOfDroppedTags(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(wantLink)
		w.send(run.Address, "111111")
		w.send("agents@example.org", "333333")
		if r := w.wait(run).Receipt; r.Decision != receipt.InvalidLink || strings.Contains(r.Reason, "+tag") {
			t.Errorf("%+v", r)
		}
	})
}
