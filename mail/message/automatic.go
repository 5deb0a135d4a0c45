package message

import (
	"strings"

	"correo/agents/base/lazyregexp"
)

// Automatic reports whether the header shows that no person sent the message,
// and says what shows it. Every rule rests on a mark that mail clients do not
// put on ordinary mail.
func (h Header) Automatic() (why string, ok bool) {
	switch {
	case h.nullSender():
		return "a bounce or notice (empty Return-Path)", true
	case h.report():
		return "a report (multipart/report)", true
	case h.daemon():
		return "from a mailer daemon", true
	}
	if NoReply(h.Get("From")) {
		return "from an address that takes no replies", true
	}
	for _, f := range h.fields {
		if why := automaticField(f); why != "" {
			return why, true
		}
	}
	switch subject := h.Subject(); {
	case autoReplySubject().MatchString(subject):
		return "an auto-reply (by its subject)", true
	case bounceSubject().MatchString(subject), h.postmaster() && troubleSubject().MatchString(subject):
		return "a bounce (by its subject)", true
	}
	return "", false
}

// MaybeBounce reports whether the body is worth giving to [ReadBounce]. It needs
// only From, Subject, Content-Type, Return-Path and X-Failed-Recipients.
func (h Header) MaybeBounce() bool {
	return h.nullSender() || h.report() || h.daemon() || h.postmaster() ||
		h.Get("X-Failed-Recipients") != "" || bounceSubject().MatchString(h.Subject())
}

func automaticField(f Field) (why string) {
	word := func() string { return parseParams(f.Value).kind }
	switch strings.ToLower(f.Name) {
	case "auto-submitted": // RFC 3834 §5
		if word() != "no" && word() != "" {
			return "sent by a program (Auto-Submitted)"
		}
	case "list-id", "list-unsubscribe", "list-post", "mailing-list":
		return "list mail (" + f.Name + ")"
	case "precedence", "x-precedence":
		switch word() {
		case "bulk", "list", "junk", "auto_reply":
			return "bulk mail (Precedence: " + word() + ")"
		}
	case "x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from", "x-mail-autoreply":
		if word() != "no" {
			return "an auto-reply (" + f.Name + ")"
		}
	case "x-failed-recipients", "x-ms-exchange-message-is-ndr":
		return "a bounce (" + f.Name + ")"
	}
	return ""
}

func (h Header) nullSender() bool {
	path, ok := h.lookup("Return-Path")
	return ok && (strings.Trim(path, "<> ") == "" || daemonAddress().MatchString(path))
}

func (h Header) report() bool { return parseParams(h.Get("Content-Type")).kind == "multipart/report" }

func (h Header) daemon() bool { return daemonAddress().MatchString(h.Get("From")) }

// postmaster may be a person, so it decides nothing alone.
func (h Header) postmaster() bool { return postmasterAddress().MatchString(h.Get("From")) }

var (
	daemonAddress     = lazyregexp.New(`(?i)(^|[<"\s])mail(er)?[-_.]?daemon([@>"\s]|$)|<\s*>$`)
	noReplyAddress    = lazyregexp.New(`(?i)(^|<)(no|do[-_.]?not)[-_.]?reply@`)
	postmasterAddress = lazyregexp.New(`(?i)(^|[<"\s])post_?master([@>"\s]|$)`)

	// The whole phrases that servers write. A person who asks about a bounce
	// puts "Fwd:", "Re:" or words of their own first.
	bounceSubject = lazyregexp.New(`(?i)^(` +
		`(undeliverable|undeliverable mail|undelivered mail|returned mail|mail delivery failed|` +
		`unzustellbar|non remis|no se puede entregar|non recapitabile|onbestelbaar|não é possível entregar|配信不能) ?:|` +
		`delivery status notification( ?\(|$)|` +
		`(undelivered mail returned to sender|failure notice|mail delivery fail(ure|ed)|undeliverable (mail|message)|mail system error - returned mail)$)`)
	troubleSubject = lazyregexp.New(`(?i)^[^:]*(undeliver|(delivery|mail) (status|fail|error|report|notif)|returned mail|failure (notice|delivery)|` +
		`not be delivered|could not be|non.?delivery|error sending|unzustellbar|non remis|配信|送信エラー|退信|не доставлено)`)
	autoReplySubject = lazyregexp.New(`(?i)^(auto(matic |mated |-)?(reply|response)|out of office auto-?reply|automatische antwort|abwesenheitsnotiz|` +
		`réponse automatique|respuesta automática|risposta automatica|resposta automática|automatisch antwoord|automatiskt? svar|autosvar|` +
		`odpowiedź automatyczna|автоматический ответ|自動応答|自动回复|自动答复) ?[:：]`)
)

// NoReply reports whether a sender's address alone marks its mail as automatic.
func NoReply(from string) bool { return noReplyAddress().MatchString(from) }
