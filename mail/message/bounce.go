package message

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// Bounce is what a mail server reports about a message that it could not deliver.
type Bounce struct {
	MessageIDs []string // that the undelivered message may have, the likeliest first
	Recipient  string   // the first that failed, if the report names one
	AlsoFailed []string // any further ones, if the report lists them for programs
	Reason     string   // the server's words, on one line
	Delayed    bool     // the server is still trying
}

const (
	maxBounce = 256 << 10 // bytes of a report that are read
	maxReason = 300
)

// ReadBounce reads a failure or delay report, standard (RFC 3464) or not. The
// first 64 KB of it are enough. Auto-replies, complaints and reports of success
// are not bounces.
func ReadBounce(raw []byte) (Bounce, bool) {
	root, err := parse(raw[:min(len(raw), maxBounce)])
	if err != nil || !root.MaybeBounce() || autoReplySubject().MatchString(root.Subject()) {
		return Bounce{}, false
	}
	var r report
	r.read(root)
	if r.other {
		return Bounce{}, false
	}
	notice := r.notice
	if at := returnedMail().FindStringIndex(notice); at != nil && at[0] > 0 {
		notice = notice[:at[0]]
	}
	b, standard := readStatus(cmp.Or(r.status, r.notice))
	switch {
	case standard && b == nil:
		return Bounce{}, false
	case !standard && !tellsOfFailure(root.Header, notice):
		return Bounce{}, false
	case !standard:
		b = &Bounce{Delayed: delayWords().MatchString(root.Subject()+"\n"+notice) && !finalWords().MatchString(notice)}
	}
	b.Recipient = cmp.Or(b.Recipient, address(root.Get("X-Failed-Recipients")), failedRecipient(root.Header, notice), address(r.returned.Get("To")))
	if listed := bareAddress().FindAllString(root.Get("X-Failed-Recipients"), -1); b.AlsoFailed == nil && len(listed) > 1 {
		b.AlsoFailed = listed[1:]
	}
	if b.Reason == "" || statusCode().FindString(b.Reason) == b.Reason {
		b.Reason = cmp.Or(reason(notice), b.Reason, root.Subject())
	}
	b.Reason = textutil.OneLine(b.Reason)
	if len(b.Reason) > maxReason {
		b.Reason = strings.ToValidUTF8(b.Reason[:maxReason], "") + "…"
	}
	b.MessageIDs = r.ids(root.Header)
	return *b, true
}

// report is the parts of a bounce.
type report struct {
	notice   string // for people; it may end with the returned mail
	status   string // for programs
	returned Header
	other    bool // it is a complaint or a read receipt
}

func (r *report) read(p *part) {
	switch kind := p.media.kind; {
	case p.isMessage():
		r.keepReturned(p.children[0].Header)
	case strings.HasSuffix(kind, "-headers"):
		r.keepReturned(parseHeader(p.decoded()))
	case strings.HasSuffix(kind, "delivery-status"):
		r.status += p.content() + "\n\n"
	case strings.HasSuffix(kind, "feedback-report"), strings.HasSuffix(kind, "disposition-notification"):
		r.other = true
	case kind == "text/plain":
		r.notice += p.content() + "\n\n"
	case kind == "text/html" && r.notice == "":
		r.notice = ReadHTML(p.content()).Text + "\n\n"
	case p.children != nil:
		for _, child := range p.children {
			r.read(child)
		}
	}
}

func (r *report) keepReturned(h Header) {
	if r.returned.fields == nil {
		r.returned = h
	}
}

// ids leaves out all but the last of References: the others are earlier mail
// of the thread, which did arrive.
func (r *report) ids(h Header) []string {
	ids := []string{r.returned.MessageID()}
	if m := quotedID().FindStringSubmatch(r.status + r.notice); m != nil {
		ids = append(ids, m[1])
	}
	ids = append(ids, firstID(h.Get("X-Original-Message-ID")), h.InReplyTo())
	if references := h.References(); references != nil {
		ids = append(ids, references[len(references)-1])
	}
	var unique []string
	for _, id := range ids {
		if id != "" && !slices.Contains(unique, id) {
			unique = append(unique, id)
		}
	}
	return unique
}

// readStatus reads the groups of fields of RFC 3464 §2.3. It returns the first
// failure, else the first delay, else nil.
func readStatus(status string) (b *Bounce, standard bool) {
	for group := range strings.SplitSeq(status, "\n\n") {
		h := parseHeader([]byte(group))
		action := parseParams(h.Get("Action")).kind
		recipient := cmp.Or(h.Get("Original-Recipient"), h.Get("Final-Recipient"))
		if action == "" || recipient == "" {
			continue
		}
		standard = true
		failed := strings.HasPrefix(action, "fail") || action == "expired"
		if b != nil && !b.Delayed {
			if failed {
				b.AlsoFailed = append(b.AlsoFailed, address(recipient))
			}
			continue
		}
		if failed || action == "delayed" && b == nil {
			diagnosis := h.Get("Diagnostic-Code")
			if kind, words, ok := strings.Cut(diagnosis, ";"); ok && !strings.Contains(strings.TrimSpace(kind), " ") {
				diagnosis = words
			}
			b = &Bounce{Recipient: address(recipient), Reason: cmp.Or(strings.TrimSpace(diagnosis), h.Get("Status")), Delayed: !failed}
		}
	}
	return b, standard
}

// tellsOfFailure tells a bounce from the other mail that servers send. An
// out-of-office reply has an empty Return-Path too, so that alone needs more.
func tellsOfFailure(h Header, notice string) bool {
	switch {
	case h.Get("X-Failed-Recipients") != "", serverAnswer().MatchString(notice):
		return true
	case successWords().MatchString(h.Subject()):
		return false
	case h.daemon(), h.postmaster(), h.report(), bounceSubject().MatchString(h.Subject()):
		return failureWords().MatchString(h.Subject() + "\n" + notice)
	}
	return troubleSubject().MatchString(h.Subject())
}

func address(text string) string { return strings.TrimRight(bareAddress().FindString(text), ".") }

// failedRecipient is the first address in a notice that is neither its sender's nor ours.
func failedRecipient(h Header, notice string) string {
	for _, found := range bareAddress().FindAllString(notice, 20) {
		found = strings.TrimRight(found, ".")
		if !strings.EqualFold(found, address(h.Get("To"))) && !strings.EqualFold(found, address(h.Get("From"))) &&
			!postmasterAddress().MatchString(found) {
			return found
		}
	}
	return ""
}

// reason picks the words that say why: the remote server's answer, else a
// stated cause, else any mention of failure, each to the end of its paragraph.
func reason(notice string) string {
	for _, find := range []func() *regexp.Regexp{statusCode, causeWords, failureWords} {
		if at := find().FindStringIndex(notice); at != nil {
			from := strings.LastIndexByte(notice[:at[0]], '\n') + 1
			if at[0]-from > maxReason/2 {
				from = at[0]
			}
			paragraph, _, _ := strings.Cut(notice[from:], "\n\n")
			return paragraph
		}
	}
	return ""
}

var (
	bareAddress  = lazyregexp.New(`[\p{L}\d][\p{L}\d._%+='-]*@[\p{L}\d-]+\.[\p{L}\d.-]+`)
	quotedID     = lazyregexp.New(`(?im)^[> \t]*(?:x-original-)?message-id:\s*<([^<>\s]+)>`)
	returnedMail = lazyregexp.New(`(?im)^[> \t]*(?:received|return-path|dkim-signature|mime-version):`)
	statusCode   = lazyregexp.New(`(?m)\b[45][0-5]\d[ -]#?[45]\.\d{1,3}\.\d{1,3}\b|(?:^|[ :(#])[45]\.[0-7]\.\d{1,3}(?:[ )]|$)|(?:^ *|[:>\[] ?|<<< )(?:5[0-7]\d|4[25]\d)[ :-]`)
	serverAnswer = lazyregexp.New(`(?i)\b[45][0-5]\d[ -]#?[45]\.\d{1,3}\.\d{1,3}\b|user unknown|unknown user|(?:could|can) ?not be delivered to`)
	causeWords   = lazyregexp.New(`(?i)unknown (?:user|recipient|host)|(?:user|host) unknown|no such|(?:not|n't) (?:exist|(?:be )?found)|quota|is full|mailbox full|too (?:large|big|many)|` +
		`(?:does|do)(?: not|n't) have|refused|rejected|denied|disabled|timed out|unrout|invalid|illegal`)
	failureWords = lazyregexp.New(`(?i)undeliver|(?:not|n't|unable to) (?:be |been |yet been |able to )?(?:deliver|reach|sent|found)|fail|error|reject|unknown|delay|returned|` +
		`quota|is full|unzustellbar|nicht zugestellt|non remis|entreg|recapit|bezorg|できません|エラー|見つかりません|失败|退信|не (?:может быть )?доставлен`)
	delayWords   = lazyregexp.New(`(?i)\bdelay|warning(?: message)? only|still (?:being retried|trying|undelivered)|will (?:be retried|retry|keep trying|continue)|not yet been delivered`)
	finalWords   = lazyregexp.New(`(?i)permanent(?:ly| error| fail)|giv(?:en|ing) up|too long|no (?:more|further) (?:attempts|retries)`)
	successWords = lazyregexp.New(`(?i)success|^delivered|\(relay`)
)
