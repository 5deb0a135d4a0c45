package receipt_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"correo/mail/message"
	"correo/mail/receipt"
)

var (
	wantLink = receipt.Spec{Expect: receipt.Link}
	wantCode = receipt.Spec{Expect: receipt.Code}
	wantBoth = receipt.Spec{Expect: receipt.Both}
)

func explain(t *testing.T, raw []byte, spec receipt.Spec) (got string, _ receipt.Explanation) {
	t.Helper()
	m, err := message.Read(raw)
	if err != nil {
		t.Fatal(err)
	}
	x, err := receipt.Explain(m, spec)
	if err != nil {
		t.Fatal(err)
	}
	return cmp.Or(strings.TrimSpace(x.Link+" "+x.Code), string(x.Cause)), x
}

func finds(t *testing.T, subject, body string, spec receipt.Spec, want string) {
	t.Helper()
	if got, x := explain(t, letter(receipt.Run{}, subject, body).Raw, spec); got != want {
		t.Errorf("%q, want %q, in %q: %q\n%+v", got, want, subject, strings.TrimSuffix(body, htmlFooter), x.Candidates)
	}
}

func TestSavedMails(t *testing.T) {
	for name, c := range map[string]struct {
		spec receipt.Spec
		want string
	}{
		"port-as-code":         {receipt.Spec{}, "http://localhost:4200/session/callback?t=9f27c1d04be35a68c7f1e2d3"},
		"port-rivals-code":     {wantCode, "TRKM-WZHD"},
		"heading-word-as-code": {wantCode, "RWKDPTGN"},
		"letters-code-inline":  {wantCode, "PLWQZD"},
		"zh-daima-code":        {wantCode, "KTRW-MPZD"},
		"long-token":           {wantCode, "8d41f0c27ab95e63d1c4a7702fe9b8351c6d0a94"},
		"text-glued-to-url":    {wantLink, "https://shop.example.com/join/confirm/Qx7Lm20aPz84KdVb/"},
		"broken-link-accepted": {wantLink, "unfilled_link"},
	} {
		raw, err := os.ReadFile("testdata/" + name + ".eml")
		if err != nil {
			t.Fatal(err)
		}
		if got, x := explain(t, raw, c.spec); got != c.want {
			t.Errorf("%s: %q, want %q\n%+v", name, got, c.want, x.Candidates)
		}
	}
}

func TestAPortIsNoCode(t *testing.T) {
	for _, host := range []string{"localhost:3000", "LOCALHOST:8000", "web:8000", "my-app:3000", "127.0.0.1:8000", "[::1]:3000", "app.example.com:8443", "shop.test:44300"} {
		link := "http://" + host + "/api/auth/callback/email?token=9f27c1d04be35a68"
		finds(t, "Sign in to "+host, both("Sign in to "+host+"\n"+link, "Sign in to <b>"+host+"</b>"+anchor(link, "Sign in")), receipt.Spec{}, link)
		finds(t, "["+host+"] Sign-In Code",
			plain("Hello from "+host+"!\n\nYour sign-in code is listed below.\n\n4829\n\nThank you for using "+host+"!\n"+host), wantCode, "4829")
		finds(t, "Your code for "+host, plain("Your code for "+host+" is 482913"), receipt.Spec{}, "482913")
		finds(t, "Your code for "+host, plain("Your code: 4829"), receipt.Spec{Pattern: `\d{4,5}`}, "4829")
		finds(t, "Your code for "+host, plain("Hello from "+host), wantCode, "missing")
	}
	for _, text := range []string{"Code:4829", "Your pin:4829", "Your code is:4829", "Tu código de acceso:4829", "Votre code de vérification:4829"} {
		finds(t, "Acme", plain(text), wantCode, "4829")
	}
}

// Whatever code an application draws, the words around it must not win.
func TestEveryDrawnCodeIsFound(t *testing.T) {
	const capitals, small, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"
	random := rand.New(rand.NewPCG(1, 9))
	draw := func(alphabet string, n int) (code string) {
		for range n {
			code += string(alphabet[random.IntN(len(alphabet))])
		}
		return code
	}
	for range 20 {
		for _, code := range []string{
			draw(capitals, 6), draw(capitals, 8), draw(capitals+digits, 6), draw(capitals, 4) + "-" + draw(capitals, 4),
			draw("abcdef"+digits, 32), draw(capitals+small+digits, 20), draw(capitals+small+digits+"-_", 43),
		} {
			for _, template := range []string{
				"YOUR CODE IS READY TO CONTINUE\n\nType the code below into the window.\n\n-----\n\n%s\n\n-----\n\nACME",
				"CONFIRM YOUR EMAIL ADDRESS\n\nYour verification code is %s.\n\nIMPORTANT\n\nNever share it.",
				"WELCOME\n\nYOUR LOGIN CODE: %s",
				"Confirm this address. (Code %s) Not you? Delete this mail.",
			} {
				finds(t, "[localhost:8000] Your code", plain(fmt.Sprintf(template, code)), wantCode, code)
			}
		}
	}
}

func TestLettersAndLongTokens(t *testing.T) {
	const jwt, uuid = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI3In0.k3Jx9-Qw_7Lp2v", "3f2b8c1e-7d4a-4e59-9b06-52c8a1d7e0f3"
	for body, want := range map[string]string{
		"Use this code to sign in.\n\nKAMORE":                         "KAMORE",
		"Your verification code\n\nKAMORE":                            "KAMORE",
		"Your code is: qzkxwp":                                        "qzkxwp",
		"Your code is WXZQ":                                           "WXZQ",
		"YOUR CODE IS PLWQZD":                                         "PLWQZD",
		"ACMECO\n\nEnter the code below.\n\nPLWQZD\n\nACMECO":         "PLWQZD",
		"Your verification token is " + jwt + ".":                     jwt,
		"Paste this token to confirm:\n\n" + uuid:                     uuid,
		"Your reset token: q8Zr+Kd3/Lm9xT2vBn4w==":                    "q8Zr+Kd3/Lm9xT2vBn4w==",
		"Your code is 482913.\n\nConfirmation token: " + uuid:         "482913",
		"Sign in: " + opaqueURL + "\n\nOr paste this token: " + uuid:  opaqueURL,
		"YOUR CODE IS COMING":                                         "missing",
		"Your code is READY":                                          "missing",
		"USE THIS CODE TO PROCEED\n\nTHANKS":                          "missing",
		"ACMECO\n\nWe will send your code.":                           "missing",
		"Acmeco says: enter the code below.\n\nACMECO":                "missing",
		"We could not send your code.\nRequest ID: " + uuid:           "missing",
		"Your code was made at 2026-05-01T10:00:00Z by build " + uuid: "missing",
	} {
		finds(t, "Your code", plain(body), receipt.Spec{}, want)
	}
}

func TestTextGluedToALinkIsNoPartOfIt(t *testing.T) {
	for _, glued := range []string{"에서 인증해 주세요.", "를 클릭하세요", ")을 여세요", "をクリックしてください", "点击后24小时内有效/请勿转发", "เพื่อยืนยัน", "\u00a0now", "…", "—thanks", "’i açın"} {
		finds(t, "Confirm", plain("Confirm ("+verifyURL+glued), wantLink, verifyURL)
	}
	for _, link := range []string{"https://example.com/인증/a1b2c3", verifyURL + "&name=김철수", "https://예시.example/verify?token=a1b2c3", "https://example.com/bestätigen/a1b2c3"} {
		finds(t, "Confirm", plain("Confirm: "+link), wantLink, link)
	}
}

func TestABrokenLinkIsNamed(t *testing.T) {
	const app = "https://app.example.com"
	for want, links := range map[string][]string{
		"unfilled_link": {
			app + "/confirm?token=", app + "/confirm?token=&u=7", app + "/confirm?token=null", app + "/confirm?token=None&signature=a1b2c3d4",
			app + "/confirm?token={{token}}", app + "/confirm?token={{ .Token }}", app + "/confirm?token=%7B%7Btoken%7D%7D", app + "/confirm?token=${token}",
			app + "/confirm?token=%s", app + "/confirm?c=undefined", app + "/a?mode=verifyEmail&oobCode=&apiKey=a1b2c3d4", app + "/confirm?token=[object Object]",
			app + "/confirm/undefined", app + "/confirm/{token}/", app + "/confirm/:token", app + "/confirm/%s", app + "/confirm/", app + "/reset/MQ//",
			app + "/#/verify?token=undefined", app + "/confirm#access_token=", "https://undefined/confirm?token=a1b2c3", "https://{{host}}/confirm?token=a1b2c3",
		},
		"relative_link": {"/confirm?token=a1b2c3", "/accounts/confirm/a1b2c3/", "undefined/confirm?token=a1b2c3"},
	} {
		for _, link := range links {
			for _, spec := range []receipt.Spec{{}, onApp} {
				finds(t, "Confirm your email", plain("Confirm your email:\n\n"+link+textFooter), spec, want)
				finds(t, "Confirm your email", rich(anchor(link, "Confirm")+anchor(app+"/login", "Log in")+anchor(trackURL, "Visit Acme")), spec, want)
			}
		}
	}
	finds(t, "Confirm", rich(anchor("{{ .ConfirmationURL }}", "Confirm")), wantLink, "unfilled_link")
	finds(t, "Confirm", rich(anchor("localhost:3000/confirm?token=a1b2c3", "Confirm")), wantLink, "relative_link")
	finds(t, "Confirm", both("Confirm: "+app+"/confirm?token=undefined", anchor(trackURL, "Confirm")), wantLink, "unfilled_link")

	for _, link := range []string{verifyURL + "&next=", verifyURL + "&redirect=undefined", verifyURL + "&utm_campaign={{name}}", verifyURL + "&invite_code=", app + "//verify/a1b2c3/"} {
		finds(t, "Confirm", rich(anchor(link, "Confirm")+anchor("/settings", "Settings")+anchor(app+"/u?token=", "Unsubscribe")), wantLink, link)
	}
	finds(t, "Your code", plain("Your code is 482913. Enter it at "+app+"/verify/"), receipt.Spec{}, "482913")
}

func TestBoth(t *testing.T) {
	finds(t, "", plain("Your code is 482913, or open "+verifyURL), wantBoth, verifyURL+" 482913")
	finds(t, "", plain("Say tiger-lamp, or open "+verifyURL), receipt.Spec{Expect: receipt.Both, Pattern: `Say (\w+-\w+)`, LinkHost: "example.com"},
		verifyURL+" tiger-lamp")
	finds(t, "", plain("Your code is 482913"), wantBoth, "missing")
	finds(t, "", plain("Open "+verifyURL), wantBoth, "missing")
}

func TestEachCandidateSaysWhyItLost(t *testing.T) {
	body := plain("YOUR CODE HAS LANDED\n\nYour code is 482913. Order 771204. Or open " + verifyURL + "\n\nUnsubscribe: https://example.com/unsubscribe")
	_, x := explain(t, letter(receipt.Run{}, "localhost:3000", body).Raw, wantCode)
	reasons := map[string]string{}
	for _, c := range x.Candidates {
		reasons[c.Value] = fmt.Sprint(c.Chosen, " ", c.Reason)
	}
	for value, want := range map[string]string{
		"482913": "true", "771204": "another kind of number", "3000": "port", "LANDED": "heading", verifyURL: "needs a code", "https://example.com/unsubscribe": "something else",
	} {
		if !strings.Contains(reasons[value], want) {
			t.Errorf("%s: %q, want %q", value, reasons[value], want)
		}
	}
}
