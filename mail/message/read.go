package message

import (
	"cmp"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// Message is a mail as an agent needs it.
type Message struct {
	Header      Header
	Subject     string
	Text        string // the sender's new words, with the questions that inline answers quote
	History     string // earlier mail, quoted
	Forwarded   string // other mail, passed on in the body or as an attachment
	Plain, HTML string // the whole decoded bodies; either may be empty
	Attachments []attachment.File
	Reaction    bool     // it is only an emoji, in answer to other mail
	Unread      []string // what could not be read, in words for the agent and the sender

	// needsHistory is set when the new words may make no sense without the history.
	needsHistory bool
	signature    string // the end of Text, if the HTML marks that as one
}

// Read reads a whole message. Its only error is a [*LimitError].
func Read(raw []byte) (*Message, error) {
	root, err := parse(raw)
	if err != nil {
		return nil, err
	}
	var found enclosures
	b := found.read(root)
	m := &Message{Header: root.Header, Subject: root.Subject(), Plain: b.plain, HTML: b.html, Attachments: found.files, Unread: found.unread}
	s := split(b.text, b.html, thread{subject: m.Subject, replies: root.InReplyTo() != "" || root.References() != nil})
	m.Text, m.History, m.needsHistory = s.text, s.history, s.needsHistory
	m.findSignature()
	if hunkHeader().MatchString(m.Text) { // which has been tidied for reading, and may no longer apply
		whole := attachment.File{Name: found.names.claim("whole-mail.eml", ""), MediaType: "message/rfc822", Data: withUnixLines(raw)}
		m.Attachments = append(m.Attachments, whole)
	}
	m.Forwarded = paragraphs(append([]string{s.forwarded}, found.messages...)...)
	m.Reaction = found.reaction || m.isOutlookReaction()
	return m, nil
}

// Quoted is everything that the sender did not write: history and forwarded mail.
func (m *Message) Quoted() string { return paragraphs(m.History, m.Forwarded) }

// Request is the text that an agent is given: the new words, or the subject if
// there are none, and then what is quoted, fenced as data.
//
// Ask for the history when the agent has not seen it. It is included anyway
// when the new words refer to it, as "see my answers below" does.
func (m *Message) Request(withHistory bool) string {
	words := cmp.Or(m.Text, m.Subject)
	if m.Text != "" && onlySignature(m.Text) {
		words = paragraphs(m.Subject, m.Text)
	}
	request := paragraphs(words, textutil.Fence("forwarded mail", m.Forwarded, words, m.History))
	if withHistory || m.needsHistory {
		request = paragraphs(request, textutil.Fence("earlier mail", m.History, words, m.Forwarded))
	}
	if len(m.Unread) > 0 {
		request = paragraphs(request, "[Correo could not read "+strings.Join(m.Unread, "; nor ")+".]")
	}
	return request
}

// body is what a part says.
type body struct {
	text        string // the best reading
	plain, html string
	struck      bool // its HTML strikes words out, which a plain part shows as live ones
}

// enclosures collects what a message carries beside its body.
type enclosures struct {
	files    []attachment.File
	messages []string
	unread   []string
	names    fileNames
	reaction bool
	depth    int // of attached mail
}

func (e *enclosures) read(p *part) body {
	defer func() {
		if p.damaged {
			e.unread = append(e.unread, "the end of "+cmp.Or(safeName(p.fileName()), "the text")+", whose encoding is damaged")
		}
	}()
	switch kind := p.media.kind; {
	case p.isMessage():
		e.forward(p)
	case kind == "multipart/alternative":
		return e.choose(p.children)
	case p.children != nil:
		var texts, plains, htmls []string
		struck := false
		for _, child := range p.children {
			b := e.read(child)
			texts, plains, htmls = append(texts, b.text), append(plains, b.plain), append(htmls, b.html)
			struck = struck || b.struck
		}
		return body{paragraphs(texts...), paragraphs(plains...), paragraphs(htmls...), struck}
	case strings.HasSuffix(kind, "pgp-signature"), strings.HasSuffix(kind, "pkcs7-signature"),
		kind == "text/x-amp-html", kind == "text/watch-html":
		// These say nothing that the body does not.
	case kind == "text/vnd.google.email-reaction+json" && p.disposition().kind != "attachment", p.disposition().kind == "reaction": // Gmail's, and RFC 9078
		e.reaction = e.reaction || e.depth == 0
	case p.isSMIME():
		e.unread = append(e.unread, "the mail's text, which is encrypted or damaged S/MIME")
	case p.isFile():
		if strings.HasSuffix(kind, "ms-tnef") || strings.EqualFold(p.fileName(), "winmail.dat") {
			e.unread = append(e.unread, "winmail.dat, in which Outlook has packed the mail's files; they must be sent again, in a mail that is not Rich Text")
		}
		e.files = append(e.files, attachment.File{Name: e.names.claim(p.fileName(), kind), MediaType: p.fileType(), Data: p.fileData()})
	case kind == "text/html":
		markup := p.content()
		page := render(markup)
		return body{text: trim(page.out.String()), html: markup, struck: page.out.struckOwn}
	default:
		text := trim(p.content())
		return body{text: text, plain: text}
	}
	return body{}
}

// placeholder matches a text part that only points to the HTML one.
var placeholder = lazyregexp.New(`(?i)\bhtml\b|browser|plain.?text|text version`)

// choose prefers the plain alternative, whose quoting is the client's own.
func (e *enclosures) choose(alternatives []*part) body {
	var chosen body
	var plain, rich string
	for _, p := range alternatives {
		if b := e.read(p); b.html != "" {
			rich, chosen.html, chosen.struck = b.text, b.html, b.struck
			chosen.plain = cmp.Or(chosen.plain, b.plain)
		} else if plain == "" && b.text != "" {
			plain, chosen.plain = b.text, b.plain
		}
	}
	chosen.text = cmp.Or(plain, rich)
	if chosen.struck || len(plain) < 400 && rich != "" && placeholder().MatchString(plain) {
		chosen.text = rich
	}
	return chosen
}

// forward adds an attached message, as a client would show it, and as a file.
func (e *enclosures) forward(wrapper *part) {
	p := wrapper.children[0]
	var head strings.Builder
	if e.depth == 0 {
		name := e.names.claim(cmp.Or(wrapper.fileName(), strings.ReplaceAll(cmp.Or(p.Subject(), "attached"), "/", " ")+".eml"), wrapper.media.kind)
		e.files = append(e.files, attachment.File{Name: name, MediaType: wrapper.media.kind, Data: wrapper.decoded()})
		head.WriteString("Attached as: " + name + "\n")
	}
	for _, name := range []string{"From", "Date", "To", "Cc", "Subject"} {
		if value := p.text(name); value != "" {
			head.WriteString(name + ": " + value + "\n")
		}
	}
	at := len(e.messages)
	e.messages = append(e.messages, "") // it stands before those that it holds
	e.depth++
	text := e.read(p).text
	e.depth--
	e.messages[at] = paragraphs(head.String(), text)
}

// outlookReaction is all that Outlook writes above the mail that was reacted to. Nothing else marks it,
// and only the picture in its HTML is the same in every language.
var outlookReaction = lazyregexp.New(`^(?:\[[\w-]+\]|\p{So}+)?[^\n]{1,100} reacted to your message:$`)

func (m *Message) isOutlookReaction() bool {
	line, _, more := strings.Cut(strings.TrimRight(m.Text, "_\n "), "\n")
	return !more && m.Header.InReplyTo() != "" && (outlookReaction().MatchString(line) ||
		endsInColon(line) && strings.Contains(m.HTML[:min(len(m.HTML), 4096)], ".cdn.office.net/assets/reaction/"))
}
