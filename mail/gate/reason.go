package gate

// Reason is why a message was dropped: the first check of the gate that it failed.
type Reason string

// The checks of the gate.
const (
	Malformed    Reason = "malformed"
	Own          Reason = "own"
	NotListed    Reason = "not_listed"
	Automatic    Reason = "automatic"
	Unsigned     Reason = "unsigned"
	NotAddressed Reason = "not_addressed"
	NoAgent      Reason = "no_agent"
	Duplicate    Reason = "duplicate"
	TooLarge     Reason = "too_large"
)

// Reasons lists every reason, in the order in which the gate checks.
var Reasons = []Reason{Malformed, Own, NotListed, Automatic, Unsigned, NotAddressed, NoAgent, Duplicate, TooLarge}

var wording = map[Reason]struct{ label, meaning string }{
	Malformed: {"unreadable", "The header is broken in a way that could hide who wrote or to whom, such as two From lines."},
	Own: {
		"own mail",
		"It came from this mailbox or from an address that Correo sends from. Reading it would start a loop, so write from another account.",
	},
	NotListed:    {"not on the list", "The sender is not on the list of who may write. Only the header was fetched, and the mail stays unread in the mailbox."},
	Automatic:    {"automatic", "An auto-reply, bounce, report or list mail. Answering those is how loops begin."},
	Unsigned:     {"not signed", "Anyone can type any From address, and nothing proved that this one is true."},
	NotAddressed: {"not addressed here", "It is genuine, but no signed To or Cc names this mailbox, so it could be a replay of mail meant for someone else."},
	NoAgent:      {"no agent", "Its tag names no agent, or it has no tag and there is no default agent."},
	Duplicate:    {"already read", "A copy of this message was judged before."},
	TooLarge:     {"too large", "It is over limits.message_mb, or has more parts than are read. The sender was told."},
}

// Label is the reason as the feed words it.
func (r Reason) Label() string { return wording[r].label }

// Meaning explains the reason to the operator.
func (r Reason) Meaning() string { return wording[r].meaning }

// Fix is a change of the mailbox's settings that would let a dropped message in.
// It is one change, though that may take two fields.
type Fix struct {
	Alias            string `json:"alias,omitempty"`
	AcceptSPF        bool   `json:"accept_spf,omitempty"`
	AcceptUnsignedTo bool   `json:"accept_unsigned_to,omitempty"`
	AcceptInternal   bool   `json:"accept_internal,omitempty"`
	InternalDomain   string `json:"internal_domain,omitempty"` // to be named, with AcceptInternal
	Authserv         string `json:"authserv,omitempty"`        // the provider's stamp to believe
	// ConfirmSigner is the listed address to ask. The setting changes only when it replies.
	ConfirmSigner string `json:"confirm_signer,omitempty"`
}

// Action words the change, to follow "to".
func (f Fix) Action() string {
	switch {
	case f.Alias != "":
		return "add the alias " + f.Alias
	case f.Authserv != "":
		return "believe the checks that " + f.Authserv + " records (mailbox.authserv)"
	case f.AcceptSPF:
		return "accept SPF as proof (mailbox.accept_spf)"
	case f.InternalDomain != "":
		return "believe your own organisation's mail from " + f.InternalDomain + " (mailbox.internal_domains)"
	case f.AcceptInternal:
		return "believe your own organisation's mail (mailbox.accept_internal)"
	case f.ConfirmSigner != "":
		return "mail " + f.ConfirmSigner + " a code that confirms their signer (mailbox.signers)"
	}
	return "accept signatures that leave out To (mailbox.accept_unsigned_to)"
}

// Risk is what the operator should know before agreeing to it.
func (f Fix) Risk() string {
	switch {
	case f.Alias != "":
		return "Whatever a listed sender writes to that address will instruct an agent. Agree only if it is yours, and is forwarded here."
	case f.Authserv != "":
		return "Agree only if that is your mailbox's own provider, and it stamps every message. " +
			"Otherwise a forger can write that line, and pose as anyone on the list."
	case f.AcceptSPF:
		return "It holds for every sender. SPF proves only which server sent a mail, so another customer of a sender's provider may be able to pose as them."
	case f.AcceptInternal:
		return "It rests on Microsoft's word that a mail came from inside. " +
			"A connector marked as externally secured gets that word too, so whoever can send through one could pose as a coworker."
	case f.ConfirmSigner != "":
		return "The key that signs their reply will then count for their whole domain, so that tenant's administrators could write as anyone there. " +
			"A forger never sees the code."
	}
	return "It holds for every sender. Anyone who has had a mail from such a sender could send it on to an agent, as if it were meant for it."
}
