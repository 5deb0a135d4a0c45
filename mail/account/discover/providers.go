package discover

// The ids under which providers write Authentication-Results.
const (
	GoogleAuthserv    = "mx.google.com"
	MicrosoftAuthserv = "mx.microsoft.com"
	ProtonAuthserv    = "mail.protonmail.ch"
	FastmailAuthserv  = "messagingengine.com"
)

const (
	bridgeHost       = "127.0.0.1"
	enableIMAP       = "Switch IMAP on in the mailbox's settings first."
	microsoftWarning = "Microsoft takes no password, not even an app password: sign in with OAuth and a client id of your own."
)

// providers is searched in order, so where two share a host the first one is found.
var providers = []known{
	{
		Provider: Provider{
			Name: "Gmail", AppPassword: true, SavesSent: true, OAuth: "google",
			PasswordPage: "https://myaccount.google.com/apppasswords",
			Prerequisite: "Google makes app passwords only once 2-Step Verification is on.",
		},
		imap: "imaps://imap.gmail.com:993", smtp: "smtps://smtp.gmail.com:465",
		domains: "gmail.com googlemail.com",
		mx:      "google.com googlemail.com", hosts: "imap.googlemail.com smtp.googlemail.com", business: "Google Workspace",
		authserv: GoogleAuthserv,
	},
	{
		Provider: Provider{
			Name: "Google Workspace", AppPassword: true, SavesSent: true, OAuth: "google",
			PasswordPage: "https://myaccount.google.com/apppasswords",
			Prerequisite: "Google makes app passwords only once 2-Step Verification is on.",
			Warnings:     []string{"A Workspace admin may have switched app passwords off. If that page offers none, sign in with OAuth."},
		},
		imap: "imaps://imap.gmail.com:993", smtp: "smtps://smtp.gmail.com:465",
	},
	{
		Provider: Provider{
			Name: "Fastmail", AppPassword: true,
			PasswordPage: "https://app.fastmail.com/settings/security/apppasswords",
			Prerequisite: "It needs a plan with IMAP, which Fastmail's Basic plan lacks.",
		},
		imap: "imaps://imap.fastmail.com:993", smtp: "smtps://smtp.fastmail.com:465",
		domains: "fastmail.com fastmail.fm sent.com",
		mx:      "messagingengine.com", hosts: "fastmail.com messagingengine.com", authserv: FastmailAuthserv,
	},
	{
		Provider: Provider{
			Name: "iCloud", AppPassword: true,
			PasswordPage: "https://account.apple.com",
			Prerequisite: "Look under App-Specific Passwords. With a domain of your own, the login is your iCloud address.",
		},
		imap: "imaps://imap.mail.me.com:993", smtp: "smtp://smtp.mail.me.com:587",
		domains: "icloud.com me.com mac.com",
		mx:      "icloud.com",
	},
	{
		Provider: Provider{
			Name: "Yahoo", AppPassword: true, NoPlus: true, SavesSent: true,
			PasswordPage: "https://login.yahoo.com/account/security",
		},
		imap: "imaps://imap.mail.yahoo.com:993", smtp: "smtps://smtp.mail.yahoo.com:465",
		domains: "yahoo.com yahoo.es yahoo.co.uk yahoo.com.ar yahoo.com.mx yahoo.com.br ymail.com rocketmail.com",
		mx:      "am0.yahoodns.net",
	},
	{
		Provider: Provider{
			Name: "AOL", AppPassword: true, NoPlus: true, SavesSent: true,
			PasswordPage: "https://login.aol.com/account/security",
		},
		imap: "imaps://imap.aol.com:993", smtp: "smtps://smtp.aol.com:465",
		domains: "aol.com aim.com",
		mx:      "gm0.yahoodns.net",
	},
	{
		Provider: Provider{
			Name: "Outlook.com", NoPassword: true, SavesSent: true, OAuth: "microsoft",
			Warnings: []string{microsoftWarning},
		},
		imap: "imaps://outlook.office365.com:993", smtp: "smtp://smtp-mail.outlook.com:587",
		domains: "outlook.com outlook.es hotmail.com hotmail.es hotmail.co.uk hotmail.fr hotmail.com.ar live.com live.com.ar live.com.mx msn.com",
		hosts:   "imap-mail.outlook.com outlook.office.com", business: "Microsoft 365", authserv: MicrosoftAuthserv,
	},
	{
		Provider: Provider{
			Name: "Outlook.com", NoPassword: true, SavesSent: true, OAuth: "microsoft",
			Warnings: []string{microsoftWarning},
		},
		imap: "imaps://outlook.office365.com:993", smtp: "smtp://smtp-mail.outlook.com:587",
		mx: "olc.protection.outlook.com",
	},
	{
		Provider: Provider{
			Name: "Microsoft 365", NoPassword: true, SavesSent: true, OAuth: "microsoft",
			Prerequisite: "Sending needs SMTP AUTH, which the tenant's admin may have switched off.",
			Warnings:     []string{microsoftWarning},
		},
		imap: "imaps://outlook.office365.com:993", smtp: "smtp://smtp.office365.com:587",
		mx: "mail.protection.outlook.com mx.microsoft",
	},
	{
		Provider: Provider{
			Name: "Proton", AppPassword: true, SavesSent: true,
			PasswordPage: "https://proton.me/mail/bridge",
			Prerequisite: "Use the password that the Bridge shows, and give its exported certificate as the CA file.",
			Warnings:     []string{"Proton has no IMAP of its own: its Bridge must be running on this machine."},
		},
		imap: "imap://" + bridgeHost + ":1143", smtp: "smtp://" + bridgeHost + ":1025",
		domains: "proton.me protonmail.com protonmail.ch pm.me",
		mx:      "protonmail.ch",
	},
	{
		Provider: Provider{
			Name: "Zoho", SavesSent: true,
			PasswordPage: "https://accounts.zoho.com/home#security/app_password",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.zoho.com:993", smtp: "smtps://smtp.zoho.com:465",
		domains: "zoho.com zohomail.com",
	},
	{
		Provider: Provider{
			Name: "Zoho", SavesSent: true,
			PasswordPage: "https://accounts.zoho.com/home#security/app_password",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imappro.zoho.com:993", smtp: "smtps://smtppro.zoho.com:465",
		mx: "zoho.com",
	},
	{
		Provider: Provider{
			Name: "Zoho", SavesSent: true,
			PasswordPage: "https://accounts.zoho.eu/home#security/app_password",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.zoho.eu:993", smtp: "smtps://smtp.zoho.eu:465",
		domains: "zohomail.eu",
	},
	{
		Provider: Provider{
			Name: "Zoho", SavesSent: true,
			PasswordPage: "https://accounts.zoho.eu/home#security/app_password",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imappro.zoho.eu:993", smtp: "smtps://smtppro.zoho.eu:465",
		mx: "zoho.eu",
	},
	{
		Provider: Provider{
			Name: "GMX", NoPlus: true,
			PasswordPage: "https://support.gmx.com/security/2fa/application-specific-passwords.html",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.gmx.net:993", smtp: "smtps://mail.gmx.net:465",
		domains: "gmx.net gmx.de gmx.at gmx.ch",
	},
	{
		Provider: Provider{
			Name: "GMX", NoPlus: true,
			PasswordPage: "https://support.gmx.com/security/2fa/application-specific-passwords.html",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.gmx.com:993", smtp: "smtps://mail.gmx.com:465",
		domains: "gmx.com gmx.es",
	},
	{
		Provider: Provider{
			Name: "WEB.DE", NoPlus: true,
			PasswordPage: "https://hilfe.web.de/sicherheit/2fa/anwendungsspezifisches-passwort.html",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.web.de:993", smtp: "smtp://smtp.web.de:587",
		domains:    "web.de",
		localLogin: true,
	},
	{
		Provider: Provider{
			Name:         "mailbox.org",
			PasswordPage: "https://kb.mailbox.org/en/private/security-and-privacy/application-passwords-for-external-programs/",
			Prerequisite: "With two-factor sign-in on, it needs an app password.",
		},
		imap: "imaps://imap.mailbox.org:993", smtp: "smtps://smtp.mailbox.org:465",
		domains: "mailbox.org",
		mx:      "mailbox.org",
	},
	{
		Provider: Provider{
			Name: "Posteo",
		},
		imap: "imaps://posteo.de:993", smtp: "smtps://posteo.de:465",
		domains: "posteo.de posteo.net",
		mx:      "posteo.de",
	},
	{
		Provider: Provider{
			Name: "Migadu",
		},
		imap: "imaps://imap.migadu.com:993", smtp: "smtps://smtp.migadu.com:465",
		mx: "migadu.com",
	},
	{
		Provider: Provider{
			Name:         "Purelymail",
			Prerequisite: "With two-factor sign-in on, it needs an app password.",
		},
		imap: "imaps://imap.purelymail.com:993", smtp: "smtps://smtp.purelymail.com:465",
		domains: "purelymail.com",
		mx:      "purelymail.com",
	},
	{
		Provider: Provider{
			Name: "Yandex", AppPassword: true,
			PasswordPage: "https://id.yandex.com/security/app-passwords",
			Prerequisite: enableIMAP,
		},
		imap: "imaps://imap.yandex.com:993", smtp: "smtps://smtp.yandex.com:465",
		domains: "yandex.com yandex.ru ya.ru",
		mx:      "yandex.net yandex.ru", hosts: "imap.yandex.ru smtp.yandex.ru",
	},
	{
		Provider: Provider{
			Name: "QQ Mail", AppPassword: true, NoPlus: true,
			Prerequisite: "Switch IMAP on in the mailbox's settings, and use the authorisation code shown there.",
		},
		imap: "imaps://imap.qq.com:993", smtp: "smtps://smtp.qq.com:465",
		domains: "qq.com foxmail.com",
	},
	{
		Provider: Provider{
			Name: "NetEase 163", AppPassword: true, NoPlus: true,
			Prerequisite: "Switch IMAP on in the mailbox's settings, and use the authorisation code shown there.",
		},
		imap: "imaps://imap.163.com:993", smtp: "smtps://smtp.163.com:465",
		domains: "163.com",
	},
}
