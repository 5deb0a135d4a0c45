package receipt_test

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"correo/mail/receipt"
)

const (
	verifyURL = "https://app.example.com/verify?token=Zk3x9Qw7Lp2v&u=7"
	opaqueURL = "https://app.example.com/c/9f8e7d6c5b4a39281706f5e4d3c2b1a0"
	trackURL  = "https://click.tracker.example/ls/click?upn=u001aB3dE5fG7hI9jK1lM3nO5pQ"

	textFooter = "\n\nNeed help? https://app.example.com/help or call 555 0134.\nUnsubscribe: https://app.example.com/u/8c1f0a7be2d94c55a1b7e3f6\n" +
		"© 2026 Acme, 1600 Harbour Road, Springfield, CA 94043"
	htmlFooter = `<p style="color:#334455"><a href="https://app.example.com/?utm_source=verify"><img src="https://cdn.example.com/logo.png" alt="Acme"></a> ` +
		`<a href="https://help.example.com/verify-your-email?id=88231">Help</a> <a href="` + trackURL + `2">Unsubscribe</a> © 2026 Acme</p>`
)

func plain(body string) string { return "Content-Type: text/plain; charset=utf-8\n\n" + body }
func rich(body string) string {
	return "Content-Type: text/html; charset=utf-8\n\n" + body + htmlFooter
}
func both(text, markup string) string {
	return "Content-Type: multipart/alternative; boundary=b\n\n--b\n" + plain(text) + "\n--b\n" + rich(markup) + "\n--b--"
}

func anchor(url, label string) string {
	return `<a href="` + strings.ReplaceAll(url, "&", "&amp;") + `">` + label + "</a>"
}

var onApp = receipt.Spec{LinkHost: "app.example.com"}

// samples are written for this test. Each wants a link, a code, or the cause of finding none.
var samples = []struct {
	name, subject, body string
	spec                receipt.Spec
	want                string
}{
	{name: "link in text", subject: "Verify your email", body: plain("Open " + verifyURL + "." + textFooter), want: verifyURL},
	{
		name: "button and its copy", subject: "Welcome",
		body: rich(anchor(verifyURL, "Verify") + "<p>Or paste this: " + anchor(verifyURL, verifyURL)), want: verifyURL,
	},
	{name: "button around a table", body: rich(anchor(opaqueURL, "<table><tr><td>Confirm my address</td></tr></table>")), want: opaqueURL},
	{name: "click here", body: rich("Click " + anchor(opaqueURL, "here") + " to activate your account."), want: opaqueURL},
	{name: "image button", body: rich(anchor(opaqueURL, `<img src="b.png" alt="Activate account">`)), want: opaqueURL},
	{
		name: "quoted-printable",
		body: "Content-Transfer-Encoding: quoted-printable\n" + plain("https://app.example.com/verify?token=3DZk3x=\n9Qw7Lp2v&u=3D7"),
		want: verifyURL,
	},
	{name: "hard wrap", body: plain("To confirm your address, please visit https://app.example.com/verify?tok\nen=Zk3x9Qw7Lp2v&u=7\nThanks"), want: verifyURL},
	{
		name: "hard wrap in the token",
		body: plain("Confirm your address by visiting https://app.example.com/c/9f8e7d6c5b4a3\n9281706f5e4d3c2b1a0\n\nAcme"), want: opaqueURL,
	},
	{name: "wrap in brackets", body: plain("Confirm <https://app.example.com/verify?\n   token=Zk3x9Qw7Lp2v&u=7> today"), want: verifyURL},
	{name: "word after a link", body: plain("Please confirm it at " + verifyURL + "\nThanks\nAcme"), want: verifyURL},
	{name: "entity in text", body: plain("(" + strings.ReplaceAll(verifyURL, "&", "&amp;") + ")"), want: "escaped_link"},
	{name: "Markdown", body: plain("[Confirm](" + opaqueURL + ")"), want: opaqueURL},
	{name: "magic link", subject: "Your link", body: plain("Sign in to Acme:\n\n" + opaqueURL + textFooter), want: opaqueURL},
	{
		name: "reset with a way out",
		body: plain("Reset your password: " + opaqueURL + "\n\nIf this wasn't you, go to https://app.example.com/reset/lock?token=a1b2c3d4"),
		want: opaqueURL,
	},
	{
		name: "invitation",
		body: rich(anchor(opaqueURL, "Accept invitation") + " " + anchor("https://app.example.com/invite/decline?token=a1b2c3", "Decline")),
		want: opaqueURL,
	},
	{
		name: "local host", body: plain("Verify: http://localhost:3000/v/a1b2c3"), spec: receipt.Spec{LinkHost: "localhost:3000"},
		want: "http://localhost:3000/v/a1b2c3",
	},
	{name: "short token", body: plain("Confirm your email: https://app.example.com/e/abc"), want: "https://app.example.com/e/abc"},
	{name: "tracked button", body: rich(anchor(trackURL, "Verify email")), want: trackURL},
	{name: "tracked button, clear text", body: both("Verify: "+verifyURL, anchor(trackURL, "Verify email")), spec: onApp, want: verifyURL},
	{name: "tracked button, clear copy", body: rich(anchor(trackURL, "Verify email") + "<p>Or paste " + verifyURL), spec: onApp, want: verifyURL},
	{
		name: "known redirector",
		body: rich(anchor("https://x1.r.us-east-1.awstrack.me/L0/https:%2F%2Fapp.example.com%2Fverify%3Ftoken=Zk3x9Qw7Lp2v%26u=7/1/01", "Verify")),
		spec: onApp, want: verifyURL,
	},
	{name: "link and code", body: plain("Your code is 482913, or open " + verifyURL), want: verifyURL},
	{
		name: "purpose in the subject", subject: "Confirm your account", body: plain("Hi,\n\nhttps://app.example.com/a/tok-17\n\nBye"),
		want: "https://app.example.com/a/tok-17",
	},
	{name: "link asked for", body: plain("Go on at " + opaqueURL + textFooter), spec: receipt.Spec{Expect: receipt.Link}, want: opaqueURL},
	{name: "link after a disclaimer", body: plain("If you didn't request this, ignore it\n" + verifyURL), want: verifyURL},
	{name: "link above a number", body: plain(verifyURL + "\n482913"), want: verifyURL},
	{
		name: "padded token above a name", body: plain("Verify: https://app.example.com/v?token=YWJjZA==\nAcme-Team"),
		want: "https://app.example.com/v?token=YWJjZA==",
	},
	{name: "token that spells a word", body: plain("https://app.example.com/verify/x9-faq-Zk3x9Qw7"), want: "https://app.example.com/verify/x9-faq-Zk3x9Qw7"},
	{name: "Spanish link", subject: "Bienvenida", body: plain("Confirma tu correo en " + opaqueURL + "\n\nDarse de baja: " + trackURL), want: opaqueURL},
	{name: "German link", body: rich(anchor(opaqueURL, "E-Mail-Adresse bestätigen") + anchor(trackURL, "Impressum")), want: opaqueURL},
	{name: "French link", body: rich("Pour vérifier votre adresse, " + anchor(opaqueURL, "cliquez ici") + "."), want: opaqueURL},
	{name: "Japanese link", body: plain("メールアドレスを確認してください。\n" + opaqueURL + "。よろしく"), want: opaqueURL},
	{name: "Russian link", body: plain("Подтвердите адрес: " + opaqueURL), want: opaqueURL},
	{name: "Welsh link, by its host", body: plain("Cadarnhewch eich cyfeiriad: " + opaqueURL), spec: onApp, want: opaqueURL},
	{
		name: "pattern picks a link", body: plain("Verify " + verifyURL + " or verify https://app.example.com/verify-phone?token=a1b2c3"),
		spec: receipt.Spec{Pattern: `/verify\?`}, want: verifyURL,
	},
	{name: "capitals after a link", body: plain("Confirm your email:\n" + opaqueURL + "0123456789abcd\nACME"), want: opaqueURL + "0123456789abcd"},
	{name: "host after a link", body: plain("Confirm it: " + opaqueURL + "\nexample.com"), want: opaqueURL},
	{name: "brand after a link", body: plain("Confirm it: " + opaqueURL + "\nAcmeCloud"), want: opaqueURL},
	{
		name: "number after padding", body: plain("Confirm your email: https://app.example.com/confirm/YWJjZGVmZ2hpamtsbW5vcA==\n12345"),
		want: "https://app.example.com/confirm/YWJjZGVmZ2hpamtsbW5vcA==",
	},
	{name: "digits cut at column 72", body: plain("Confirm here: " + opaqueURL + "\n12345"), want: opaqueURL + "12345"},
	{
		name: "button beside a referral", subject: "Confirm your email",
		body: rich(anchor(opaqueURL, "Get started") + anchor("https://example.com/invite/bob4821", "Invite your friends")), want: opaqueURL,
	},
	{name: "invitation to join", body: plain("Join the team: https://app.example.com/invite/a1b2c3"), want: "https://app.example.com/invite/a1b2c3"},
	{name: "invited", body: rich("<p>Ann invited you.</p>" + anchor(opaqueURL, "Join the team")), want: opaqueURL},
	{
		name: "sign-in beside a reset", subject: "Sign in to Acme",
		body: rich(anchor(trackURL, "Sign in") + anchor(trackURL+"1", "Reset your password")), want: trackURL,
	},
	{
		name: "reset beside a sign-in", subject: "Reset your password",
		body: rich(anchor(trackURL, "Sign in") + anchor(trackURL+"1", "Reset your password")), want: trackURL + "1",
	},
	{
		name: "tracked button and fallback",
		body: rich(anchor(trackURL, "Verify email") + "<p>Button not working? " + anchor(trackURL+"1", "Click here to verify")), want: trackURL,
	},
	{name: "sign-in in the subject", subject: "Your sign-in link", body: rich(anchor(opaqueURL, "Open Acme")), want: opaqueURL},
	{name: "German sign-in in the subject", subject: "Bei Acme anmelden", body: rich(anchor(opaqueURL, "Weiter")), want: opaqueURL},

	{name: "code", subject: "Sign in", body: plain("Your verification code is 482913. It expires in 10 minutes." + textFooter), want: "482913"},
	{name: "code in the subject", subject: "482913 is your Acme code", body: plain("Enter it within 3600 seconds."), want: "482913"},
	{
		name: "code on its own",
		body: rich(`<style>h1{color:#123456}</style><p>Enter this code to go on.</p><h1 style="color:#654321">048291</h1>`), want: "048291",
	},
	{name: "code in boxes", body: rich("Your code:<table><tr><td>4<td>8<td>2<td>9<td>1<td>3</table>"), want: "482913"},
	{name: "grouped code", subject: "Code 482 913", body: plain("Your code: 482 913"), want: "482913"},
	{name: "prefixed code", body: plain("A-482913 is your verification code."), want: "482913"},
	{name: "mixed code", body: plain("Use the code K7Q2-9XWD to sign in on your iPhone15."), want: "K7Q2-9XWD"},
	{name: "letters only", subject: "Your code is QXZ-PLM", body: plain("WELCOME\n\nYour code is QXZ-PLM"), want: "QXZ-PLM"},
	{
		name: "code among numbers",
		body: plain("Order 771204 of 2026-05-01, $1299, colour #336699. Call +1 415 555 0134 or (415) 555-0199.\nYour PIN for order 771204 is 5521."),
		want: "5521",
	},
	{name: "code for an account", body: plain("The code for your account is 482913"), want: "482913"},
	{name: "code like a year", body: plain("Your code is 2019.\n\nAcme, since 1998"), want: "2019"},
	{name: "code beside a coupon", body: plain("Your login code: 482913\nPromo code: SAVE2026\nZip code: 94043"), want: "482913"},
	{name: "hidden decoy", body: rich(`<div style="display:none">Your code is 111111</div>Your code is <b>482</b><b>913</b>`), want: "482913"},
	{name: "code under a logo", subject: "Your code", body: plain("ACMECO\n\n482913\n\n2026"), want: "482913"},
	{name: "code without the word", body: plain("Enter 482913 to verify your email."), want: "482913"},
	{name: "code and a sign-in page", body: plain("Your code is 482913. Enter it at https://app.example.com/verify"), want: "482913"},
	{name: "code asked for", body: plain("Your code is 482913, or open " + verifyURL), spec: receipt.Spec{Expect: receipt.Code}, want: "482913"},
	{name: "code to sign in", body: plain("Enter 482913 to sign in."), want: "482913"},
	{name: "code after a phone", body: plain("Verify your phone: 482913 is the code"), want: "482913"},
	{name: "code beside a token", body: plain("Use code 482913\nYour token: corr12"), want: "482913"},
	{name: "code above a postal address", body: plain("Ihr Code: 482913\nAcme GmbH, 10115 Berlin, HRB 123456"), want: "482913"},
	{name: "code in a table", body: rich("<table><tr><td>Verification code<td>482913<tr><td>Order<td>771204</table>"), want: "482913"},
	{name: "code and a tracked sign-in", body: rich("<p>Your code is <b>482913</b></p>" + anchor(trackURL, "Sign in")), want: "482913"},
	{name: "code on the next line", body: plain("Hi ana2026, your code is\n482913 (ten minutes)"), want: "482913"},
	{name: "Spanish code", body: plain("Pedido 771204. Tu código de verificación es 482913."), want: "482913"},
	{name: "German code", body: plain("Ihr Bestätigungscode lautet 482913. Kundennummer: 771204"), want: "482913"},
	{name: "French code", body: plain("Votre code de sécurité\u00a0: 482\u202f913\nTél. 01 23 45 67 89"), want: "482913"},
	{name: "Portuguese code", body: plain("482913 é o seu código de acesso."), want: "482913"},
	{name: "Polish code", body: plain("Twój kod weryfikacyjny to 482913"), want: "482913"},
	{name: "Russian code", body: plain("Ваш код подтверждения: 482913. Заказ 771204."), want: "482913"},
	{name: "Japanese code", body: plain("認証コードは４８２９１３です。2026年5月1日まで有効です。"), want: "482913"},
	{name: "Chinese code", body: plain("您的验证码为482913，5分钟内有效。订单号771204"), want: "482913"},
	{name: "Korean code", body: plain("인증번호 [482913]를 입력하세요."), want: "482913"},
	{name: "Arabic code", body: plain("رمز التحقق الخاص بك هو ٤٨٢٩١٣"), want: "482913"},
	{name: "Swahili code, by its place", body: plain("Nambari yako ni:\n\n482913"), spec: receipt.Spec{Expect: receipt.Code}, want: "482913"},
	{
		name: "pattern finds a code", subject: "Say tiger-lamp", body: plain("Say tiger-lamp at the door"),
		spec: receipt.Spec{Pattern: `Say (\w+-\w+)`}, want: "tiger-lamp",
	},
	{name: "code and a customer code", body: plain("Votre code de vérification : 482913\n\nCode client : 771203"), want: "482913"},
	{name: "code and a reference", body: plain("Your code is 482913.\nReference code: KD83JD"), want: "482913"},
	{name: "named code above another", body: plain("Your login code is 482913.\nBranch code: 771203"), want: "482913"},
	{name: "code and its expiry", body: plain("Your login code is 4829 (valid until 2359)"), want: "4829"},
	{name: "code of words", body: plain("Your temporary login code is:\n\nplum-oxen-tidy-brave\n"), want: "plum-oxen-tidy-brave"},
	{name: "code in small letters", body: plain("Your login code is abcde-fghij"), want: "abcde-fghij"},
	{name: "code in mixed case", body: plain("Your login code is:\n\nxKqPzR"), want: "xKqPzR"},
	{name: "mixed code in groups", body: plain("Your login code is AB1 C2D"), want: "AB1 C2D"},
	{name: "capitals on their own", body: rich("<p>Use this code to sign in</p><h1>KQPZRT</h1>"), want: "KQPZRT"},
	{name: "code above the sender's name", subject: "Your code", body: plain("482913\n\nUse this code to sign in.\n\nACMECO"), want: "482913"},

	{name: "user name", subject: "Welcome to Acme", body: plain("Welcome! Your login is:\n\nbob1987\n"), want: "missing"},
	{name: "code for friends", subject: "Welcome to Acme", body: plain("Your invite code for friends: BOB4821"), want: "missing"},
	{name: "code described", body: plain("Your login code is short-lived. The code is case-sensitive."), want: "missing"},
	{
		name: "welcome with a referral", subject: "Welcome to Acme", body: rich(anchor(trackURL, "Invite your team")),
		spec: receipt.Spec{Expect: receipt.Link}, want: "missing",
	},
	{
		name: "order with a key", subject: "Your order confirmation",
		body: rich(anchor("https://example.com/orders/7712/authenticate?key=ab81cd77ef", "View your order")), want: "missing",
	},
	{name: "sign-in alert", subject: "New sign-in to Acme", body: rich(anchor(trackURL, "Review activity")), want: "missing"},
	{name: "two purposes", subject: "Acme", body: rich(anchor(trackURL, "Sign in") + anchor(trackURL+"1", "Reset your password")), want: "ambiguous"},
	{
		name: "reset beside a plain button", subject: "Sign in to Acme",
		body: rich(anchor(trackURL, "Open Acme") + anchor(trackURL+"1", "Reset your password")), want: "ambiguous",
	},
	{name: "two named codes", body: plain("Your login code is 111111 or 222222."), want: "ambiguous"},
	{
		name: "welcome", subject: "Welcome to Acme 2026",
		body: plain("Glad to have you. Start at https://app.example.com/dashboard" + textFooter), want: "missing",
	},
	{
		name: "tracked welcome", subject: "Email confirmed",
		body: rich("Your email is confirmed. " + anchor(trackURL, "Get started") + anchor("https://app.example.com/login", "Log in")),
		want: "missing",
	},
	{name: "welcome with a tracked sign-in", subject: "Welcome aboard", body: rich(anchor(trackURL, "Log in")), want: "missing"},
	{
		name: "welcome on the host", subject: "Welcome",
		body: rich(anchor("https://app.example.com/start?utm_campaign=welcome2026", "Get started")), spec: onApp, want: "missing",
	},
	{
		name: "order", subject: "Order confirmation", body: plain("Order number: 771204\nTotal: 1299 USD\nPhone: 5550134" + textFooter),
		spec: receipt.Spec{Expect: receipt.Code}, want: "missing",
	},
	{name: "coupon", body: plain("Use code WELCOME10 for 10% off"), want: "missing"},
	{
		name: "code to come", body: plain("We will send your code.\nMember since: 2026\nHotline: 5550134"),
		spec: receipt.Spec{Expect: receipt.Code}, want: "missing",
	},
	{name: "code left out", subject: "Your code", body: plain("Your code is .\n\nValid until May 2026." + textFooter), want: "missing"},
	{name: "link left out", subject: "Verify your email", body: rich(`<a href="">Verify</a>`), want: "missing"},
	{name: "script link", body: rich(`<a href="javascript:verify('a1b2c3')">Verify</a>`), want: "missing"},
	{name: "longer than the pattern", body: plain("Your code is 48291377"), spec: receipt.Spec{Pattern: `\d{6}`}, want: "missing"},
	{name: "two links", body: rich(anchor(verifyURL, "Verify") + anchor(verifyURL+"1", "Verify")), want: "ambiguous"},
	{name: "button and a different copy", body: rich(anchor(verifyURL, "Verify") + "<p>Or paste " + verifyURL + "1"), want: "ambiguous"},
	{name: "two links in one folder", body: plain("https://app.example.com/verify/aaa111\nhttps://app.example.com/verify/bbb"), want: "ambiguous"},
	{name: "two codes", subject: "Code 111111", body: plain("Your code is 111111 or 222222."), want: "ambiguous"},
	{name: "two codes in a list", body: plain("Your codes:\n111111\n222222"), want: "ambiguous"},
	{
		name: "staging host", body: plain("Verify: https://staging.example.net/verify?token=a1b2c3\nLog in: https://app.example.com/login"),
		spec: onApp, want: "wrong_host",
	},
	{
		name: "look-alike host", body: plain("Verify: https://app.example.com.evil.test/verify?token=a1b2c3&next=https://app.example.com"),
		spec: onApp, want: "wrong_host",
	},
	{name: "host as a user name", body: plain("Verify: https://app.example.com@evil.test/verify?token=a1b2c3"), spec: onApp, want: "wrong_host"},
	{name: "label on the right host", body: rich(anchor("https://evil.test/verify?token=a1b2c3", verifyURL)), spec: onApp, want: "wrong_host"},
}

func TestExtraction(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		runs := make([]receipt.Run, len(samples))
		for i, c := range samples {
			runs[i] = w.start(c.spec)
			w.deliver(letter(runs[i], c.subject, c.body))
		}
		for i, c := range samples {
			result := w.wait(runs[i])
			if got := cmp.Or(result.Link, result.Code, string(result.Receipt.Cause)); got != c.want {
				t.Errorf("%s: %q, want %q (%s)", c.name, got, c.want, result.Receipt.Reason)
			}
			if kept, _ := json.Marshal(result.Receipt.Observations[0].Subject); strings.Contains(string(kept), c.want) {
				t.Errorf("%s: the subject %s gives it away", c.name, kept)
			}
		}
	})
}

// FuzzExtraction holds that no mail upsets a run, and that an accepted link is on the stated host.
func FuzzExtraction(f *testing.F) {
	for _, c := range samples {
		f.Add(c.subject, c.body, c.spec.Pattern, c.spec.LinkHost != "")
	}
	f.Fuzz(func(t *testing.T, subject, body, pattern string, host bool) {
		spec := receipt.Spec{Pattern: pattern}
		if host {
			spec.LinkHost = "app.example.com"
		}
		link := receipt.ExtractLink(letter(receipt.Run{}, subject, body).Raw, spec)
		if u, err := url.Parse(link); link != "" && (err != nil || host && !strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), ".app.example.com")) {
			t.Errorf("accepted %q", link)
		}
	})
}
