package loopback

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net"
	"strings"

	"github.com/emersion/go-msgauth/dkim"
)

const selector = "loopback"

// Sign adds a domain's DKIM signature, as that domain's own server would.
func (p *Provider) Sign(domain string, raw []byte) ([]byte, error) {
	var signed bytes.Buffer
	err := dkim.Sign(&signed, bytes.NewReader(raw), &dkim.SignOptions{
		Domain: domain, Selector: selector, Signer: p.key,
		HeaderCanonicalization: dkim.CanonicalizationRelaxed, BodyCanonicalization: dkim.CanonicalizationRelaxed,
	})
	return signed.Bytes(), err
}

// LookupTXT is the provider's DNS, which publishes its key under every domain.
func (p *Provider) LookupTXT(name string) ([]string, error) {
	if !strings.HasPrefix(name, selector+"._domainkey.") {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return []string{"v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(p.key.Public().(ed25519.PublicKey))}, nil
}

// Stamp checks a message's signatures and puts the headers of delivery on top.
func (p *Provider) Stamp(sender, recipient string, raw []byte) []byte {
	results := "dkim=none"
	checks, _ := dkim.VerifyWithOptions(bytes.NewReader(raw), &dkim.VerifyOptions{LookupTXT: p.LookupTXT, MaxVerifications: 4})
	for _, check := range checks {
		if check.Err == nil && !strings.ContainsAny(check.Domain, `"();\`) {
			results = "dkim=pass header.d=" + check.Domain
			break
		}
		results = "dkim=fail"
	}
	top := fmt.Sprintf("Return-Path: <%s>\r\nDelivered-To: %s\r\nAuthentication-Results: %s; %s\r\n", sender, recipient, Authserv, results)
	return append([]byte(top), raw...)
}
