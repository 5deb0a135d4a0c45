package gate

import (
	"strings"
	"testing"

	"correo/mail/account/discover"
	"correo/mail/address"
)

const tenant = "example.onmicrosoft.com"

func TestATenantsKeyStandsOnlyForItsOwnDomain(t *testing.T) {
	b := newBench("")
	if v := b.want(t, "before it is chosen", signAs(tenant, "s1", plain), "unsigned", "a forger could have such a key"); v.Fix.ConfirmSigner != "ana@example.com" {
		t.Errorf("the fix is %+v", v.Fix)
	}
	b.Signers = map[string]string{"example.com": tenant}
	b.want(t, "its own", signAs(tenant, "s1", plain), "scout", "")
	b.want(t, "another tenant", signAs("forger.onmicrosoft.com", "s1", plain), "unsigned", "")
	b.want(t, "a name under it", signAs("x."+tenant, "s1", plain), "unsigned", "")
	b.want(t, "the provider itself", signAs("onmicrosoft.com", "s1", plain), "unsigned", "")
	b.want(t, "for another domain", signAs(tenant, "s1", with("ana@example.com", "cy@squad.example")), "unsigned", "")
	b.want(t, "changed on the way", strings.Replace(signAs(tenant, "s1", plain), "new?", "old?", 1), "unsigned", "does not hold")
}

func TestThePairingPhraseTeachesASigner(t *testing.T) {
	b := newBench("")
	b.Allow, b.Phrase = nil, "k7mq2xw9fd"
	holding := with("What is new?", "k7mq2xw9fd")
	if v := b.want(t, "with the phrase", signAs(tenant, "s1", holding), "scout", ""); v.Signer != tenant || v.Pairing != Paired {
		t.Errorf("%+v", v)
	}
	for name, raw := range map[string]string{
		"without it":        signAs(tenant, "s1", plain),
		"a broken key":      strings.Replace(signAs(tenant, "s1", plain), "What is new?", "k7mq2xw9fd", 1),
		"two tenants":       signAs("forger.onmicrosoft.com", "s1", signAs(tenant, "s1", holding)),
		"a public provider": signAs(tenant, "s1", strings.Replace(holding, "ana@example.com", "ana@gmail.com", 1)),
		"automatic":         signAs(tenant, "s1", "Auto-Submitted: auto-replied\n"+holding),
	} {
		if v := b.want(t, name, raw, "not_listed", ""); v.Signer != "" {
			t.Errorf("%s taught %s", name, v.Signer)
		}
	}
}

func TestInternalMailAtMicrosoft(t *testing.T) {
	const internal = "X-MS-Exchange-Organization-AuthAs: Internal\n"
	colleague := with("ana@example.com", "cy@example.net")
	b := newBench(discover.MicrosoftAuthserv)
	b.Allow, _ = address.ParseList("ana@example.com cy@example.net cy@outlook.com")
	if v := b.want(t, "before it is chosen", internal+colleague, "unsigned", "own organisation"); !v.Fix.AcceptInternal || strings.Contains(v.Why, "turn on DKIM") {
		t.Errorf("%+v", v)
	}
	b.AcceptInternal = true
	b.want(t, "a colleague", internal+colleague, "scout", "")
	b.want(t, "no such header", colleague, "unsigned", "")
	b.want(t, "two of them", internal+"X-MS-Exchange-Organization-AuthAs: Anonymous\n"+colleague, "unsigned", "")
	if v := b.want(t, "another domain", internal+plain, "unsigned", "internal_domains"); v.Fix.InternalDomain != "example.com" ||
		strings.Contains(v.Why, "DKIM") {
		t.Errorf("%+v", v)
	}
	b.InternalDomains = []string{"example.com"}
	b.want(t, "another domain that is named", internal+plain, "scout", "")
	b.want(t, "that domain from outside", "X-OriginatorOrg: example.com\n"+plain, "unsigned", "Defender portal")
	b.Provider = discover.GoogleAuthserv
	b.want(t, "at another provider", internal+colleague, "unsigned", "")
	b.Provider, b.Mailbox.Domain = discover.MicrosoftAuthserv, "outlook.com"
	b.want(t, "at a public domain", internal+with("ana@example.com", "cy@outlook.com"), "unsigned", "")
}

func TestProvidersOwnShapes(t *testing.T) {
	b := newBench(discover.GoogleAuthserv)
	b.AcceptSPF = true
	quoted := stamp(`mx.google.com; spf=pass smtp.mailfrom="prvs=12=ana@example.com"`) + plain
	b.want(t, "a quoted envelope sender", "Return-Path: <prvs=12=ana@example.com>\n"+quoted, "scout", "")
	b.want(t, "quotes of the sender's own", "Return-Path: <\"prvs=12=ana@example.com\"@example.org>\n"+quoted, "unsigned", "malformed")
	b.want(t, "another envelope sender", "Return-Path: <x=y@example.org>\n"+quoted, "unsigned", "malformed")
	b.want(t, "an @ in a recipient's name", sign(to("Scout @ Work <agents+scout@example.net>")), "scout", "")

	b.Provider = discover.ProtonAuthserv
	const proton = discover.ProtonAuthserv + "; "
	b.want(t, "Proton's run", stamp(proton+"dkim=none", proton+"dmarc=none", proton+spfPass)+plain, "scout", "")
	b.want(t, "a forger's addition", stamp(proton+"dkim=none", proton+"spf=fail", proton+dkimPass)+plain, "unsigned", "")
}

func TestASubdomainProvesAnApplicationAndNoPerson(t *testing.T) {
	b, raw := newBench(""), signAs("mg.example.com", "s1", plain)
	v := b.want(t, "at the gate", raw, "unsigned", "")
	if _, proven, err := b.Proven(&Mail{Header: v.Header, Body: func() ([]byte, error) { return []byte(raw), nil }}); !proven || err != nil {
		t.Errorf("for a verification run: %v, %v", proven, err)
	}
}
