package carrier

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/mail/address"
	"correo/mail/endpoint"
)

// Service is one of the carriers that are reached over HTTP.
type Service struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	Key     string   `json:"key"`               // the usual name of its secret
	Regions []string `json:"regions,omitempty"` // the first is the default

	hosts []string // one for each region
	open  func(*api) Carrier
}

// Services lists the HTTP carriers.
func Services() []Service {
	regions := []string{"us", "eu"}
	return []Service{
		{"mailgun", "Mailgun", "MAILGUN_API_KEY", regions, []string{"api.mailgun.net", "api.eu.mailgun.net"}, openMailgun},
		{"resend", "Resend", "RESEND_API_KEY", nil, []string{"api.resend.com"}, openResend},
		{"postmark", "Postmark", "POSTMARK_SERVER_TOKEN", nil, []string{"api.postmarkapp.com"}, openPostmark},
		{"sendgrid", "SendGrid", "SENDGRID_API_KEY", regions, []string{"api.sendgrid.com", "api.eu.sendgrid.com"}, openSendGrid},
	}
}

// Lookup finds an HTTP carrier by name, in any case.
func Lookup(name string) (Service, error) {
	names := []string{NameSMTP}
	for _, service := range Services() {
		if strings.EqualFold(service.Name, strings.TrimSpace(name)) {
			return service, nil
		}
		names = append(names, service.Name)
	}
	return Service{}, fmt.Errorf("%q is not a carrier; choose one of %s", name, strings.Join(names, ", "))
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
		return nil, fmt.Errorf("%s needs the domain that it has verified for you; give --domain (carrier.domain)", service.Name)
	}
	domain, err := address.Domain(strings.TrimSpace(config.Domain))
	if err != nil {
		return nil, fmt.Errorf("%w; write the carrier's domain like example.com", err)
	}
	return service.open(&api{service: service, base: base, domain: domain, key: config.Key}), nil
}

func (s Service) base(config Config) (string, error) {
	region := 0
	if config.Region != "" {
		if len(s.Regions) == 0 {
			return "", fmt.Errorf("%s has one address for all regions; leave the region out", s.Name)
		}
		if region = slices.Index(s.Regions, strings.ToLower(config.Region)); region < 0 {
			return "", fmt.Errorf("%s has no region %q; choose %s", s.Name, config.Region, strings.Join(s.Regions, " or "))
		}
	}
	base := strings.TrimRight(cmp.Or(config.URL, "https://"+s.hosts[region]), "/")
	if strings.ContainsAny(base, "?#") {
		return "", errors.New("the carrier's URL takes no query; write it like https://api.example.com")
	}
	return base, endpoint.Check(base)
}
