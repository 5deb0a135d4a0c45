package carrier

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/mail/account/endpoint"
	"correo/mail/address"
)

// Service is one of the carriers that are reached over HTTP.
type Service struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	Key     string   `json:"key"`               // the usual name of its secret
	Regions []string `json:"regions,omitempty"` // the first is the default

	hosts []string // one for each region
	maxMB int      // of a request, in which files are base64
	open  func(*api) Carrier
}

// Services lists the HTTP carriers.
func Services() []Service {
	regions := []string{"us", "eu"}
	return []Service{
		{"mailgun", "Mailgun", "MAILGUN_API_KEY", regions, []string{"api.mailgun.net", "api.eu.mailgun.net"}, 25, openMailgun},
		{"resend", "Resend", "RESEND_API_KEY", nil, []string{"api.resend.com"}, 40, openResend},
		{"postmark", "Postmark", "POSTMARK_SERVER_TOKEN", nil, []string{"api.postmarkapp.com"}, 10, openPostmark},
		{"sendgrid", "SendGrid", "SENDGRID_API_KEY", regions, []string{"api.sendgrid.com", "api.eu.sendgrid.com"}, 30, openSendGrid},
	}
}

// Names lists every carrier, the mailbox's own server first.
func Names() []string {
	names := []string{NameSMTP}
	for _, service := range Services() {
		names = append(names, service.Name)
	}
	return names
}

// Lookup finds an HTTP carrier by name, in any case.
func Lookup(name string) (Service, error) {
	for _, service := range Services() {
		if strings.EqualFold(service.Name, strings.TrimSpace(name)) {
			return service, nil
		}
	}
	return Service{}, remedy.Wrap(fmt.Errorf("%q is not a carrier", name), "choose one of %s", strings.Join(Names(), ", "))
}

// Config chooses an HTTP carrier.
type Config struct {
	Name   string
	Domain string // verified at the carrier
	Region string
	URL    string // replaces the region's base URL
	Key    func() (string, error)
}

// New checks the settings and returns the carrier, which is also a [Tracker].
// It does no I/O and does not ask for the key.
func New(config Config) (Carrier, error) {
	service, err := Lookup(config.Name)
	if err != nil {
		return nil, err
	}
	base, err := service.base(config)
	if err != nil {
		return nil, err
	}
	if config.Domain == "" {
		return nil, remedy.Wrap(fmt.Errorf("%s needs the domain that it has verified for you", service.Name), "give --domain (carrier.domain)")
	}
	domain, err := address.Domain(strings.TrimSpace(config.Domain))
	if err != nil {
		return nil, remedy.Wrap(err, "write the carrier's domain like example.com")
	}
	return service.open(&api{service: service, base: base, domain: domain, key: config.Key}), nil
}

func (s Service) base(config Config) (string, error) {
	region := 0
	if config.Region != "" {
		if len(s.Regions) == 0 {
			return "", remedy.Wrap(fmt.Errorf("%s has one address for all regions", s.Name), "leave the region out")
		}
		region = slices.Index(s.Regions, strings.ToLower(config.Region))
		if region < 0 {
			return "", remedy.Wrap(fmt.Errorf("%s has no region %q", s.Name, config.Region), "choose %s", strings.Join(s.Regions, " or "))
		}
	}
	base := strings.TrimRight(cmp.Or(config.URL, "https://"+s.hosts[region]), "/")
	if strings.ContainsAny(base, "?#") {
		return "", remedy.New("the carrier's URL takes no query", "write it like https://api.example.com")
	}
	return base, endpoint.Check(base)
}
