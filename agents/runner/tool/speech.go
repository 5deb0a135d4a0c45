package tool

import (
	"slices"
	"strings"
	"unicode/utf8"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// NoReport is what an agent writes when no mail is needed.
const NoReport = "NO_REPORT"

// Speech is all that an agent has written in a turn. No tool marks which of it is meant
// for the reader, and a model often writes its report and then makes one more call.
type Speech struct {
	Earlier []string // what it wrote before each of its calls
	Last    string   // what it has written since the last
}

const (
	// remarkLength is what a remark between two steps stays below, in characters.
	remarkLength = 300
	// planLength is the same for one that opens by saying what comes next.
	planLength = 600
)

// These go by English, in which models mostly narrate. The lengths hold in any language.
var (
	announcement = lazyregexp.New(`(?i)^(?:(?:ok(?:ay)?|good|great|perfect|alright|now|next|first|then|finally)[\s,.!:]+)*` +
		`(?:let me|let['’]s|i['’]ll|i will|i['’]m going to|i am going to|i need to)\b`)
	presentation = lazyregexp.New(`(?i)^.*\b(?:summari[sz]e|sum up|recap|explain|what i found|let me know)\b`)
	activity     = lazyregexp.New(`^(?:Now )?(?i:check|read|runn|look|search|sav|writ|updat|test|open|fix|verify)ing\b`)
	signOff      = lazyregexp.New(`(?i)^\W*(?:ok\W*)?$|^\W*(?:(?:all )?done|finished|saved|i(?: have|['’]ve)? also)\b|` +
		`\b(?:see|as|is|are|summary|report|answer|details|results?|findings)(?: \w+)? above\b|\b(?:previous|earlier|last) message\b|` +
		`\b(?:siehe oben|ci-dessus|(?:ver?|más) arriba|veja acima|vedi sopra|zie hierboven)\b`)
)

// Say adds a piece to the message that is being written.
func (s *Speech) Say(text string) {
	if len(s.Last) <= MaxAnswer {
		s.Last += text
	}
}

// BeginMessage sets what is said next apart from what was said before.
func (s *Speech) BeginMessage() {
	if s.Last != "" {
		s.Last = strings.TrimRight(s.Last, " \n") + "\n\n"
	}
}

// SayMessage adds a whole message.
func (s *Speech) SayMessage(text string) {
	if strings.TrimSpace(text) != "" {
		s.BeginMessage()
		s.Say(text)
	}
}

// BeginCall notes that what has been said was followed by a call.
func (s *Speech) BeginCall() {
	if said := strings.TrimSpace(s.Last); said != "" {
		s.Earlier = Newest(append(s.Earlier, said), MaxAnswer/2)
	}
	s.Last = ""
}

// Newest returns as many of the last messages as fit in a number of bytes.
func Newest(messages []string, room int) []string {
	for i, message := range slices.Backward(messages) {
		room -= len(message)
		if room < 0 {
			return messages[i+1:]
		}
	}
	return messages
}

// Latest is the last thing that was said, before a call or not.
func (s *Speech) Latest() string {
	if s.Last == "" && len(s.Earlier) > 0 {
		return s.Earlier[len(s.Earlier)-1]
	}
	return s.Last
}

// Answer is the last message, after those of the earlier ones that were written for the reader.
func (s *Speech) Answer() string {
	if IsNoReport(s.Last) {
		return s.Last
	}
	reports := slices.DeleteFunc(slices.Clone(s.Earlier), isRemark)
	if len(reports) == 0 && length(s.Last) < remarkLength && signOff().MatchString(s.Last) {
		reports = s.lastStatements()
	}
	var parts []string
	for i, report := range reports {
		report = withoutNextStep(report)
		repeats := func(later string) bool { return strings.Contains(later, report) }
		if !repeats(s.Last) && !slices.ContainsFunc(reports[i+1:], repeats) {
			parts = append(parts, report)
		}
	}
	if len(parts) == 0 {
		return s.Last
	}
	return textutil.Paragraphs(append(parts, s.Last)...)
}

// lastStatements finds the short answer that a mere "Done" leaves out. It may be either of the last two.
func (s *Speech) lastStatements() []string {
	statements := slices.DeleteFunc(slices.Clone(s.Earlier), announces)
	return statements[max(0, len(statements)-2):]
}

// isRemark reports whether a message that came before a call only tells how the work is going.
func isRemark(message string) bool {
	if isPlan(message) {
		return length(message) < planLength
	}
	message = withoutNextStep(message)
	return length(message) < remarkLength && (!strings.Contains(message, "\n") || strings.HasSuffix(message, ":"))
}

// isPlan reports whether a text opens with "Let me" or the like, unless that introduces the findings.
func isPlan(text string) bool {
	return announcement().MatchString(text) && !presentation().MatchString(text)
}

// announces reports whether a text says what its writer is about to do.
func announces(text string) bool {
	return isPlan(text) || activity().MatchString(text) ||
		strings.HasSuffix(text, ":") || strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")
}

// withoutNextStep drops a closing paragraph such as "Now let me save this."
func withoutNextStep(message string) string {
	cut := strings.LastIndex(message, "\n\n")
	if cut < 0 {
		return message
	}
	closing := strings.TrimSpace(message[cut:])
	if isPlan(closing) && length(closing) < remarkLength && !strings.Contains(closing, "\n") {
		return strings.TrimSpace(message[:cut])
	}
	return message
}

func length(text string) int { return utf8.RuneCountInString(text) }

// IsNoReport reports whether a text is [NoReport] and nothing else.
func IsNoReport(text string) bool { return strings.Trim(text, " \t\r\n.*`") == NoReport }
