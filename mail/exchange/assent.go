package exchange

import (
	"strings"

	"correo/agents/base/lazyregexp"
)

const (
	agreeing = `yes|y|yep|yeah|ok|okay|sure|go ahead|do it|approved|👍|` +
		`sí|si|vale|adelante|de acuerdo|oui|d'accord|vas y|ja|einverstanden|akkoord|sì|va bene|sim|pode|да|evet|` +
		`是|是的|好|好的|可以|同意|はい|네|예`
	polite = `please|thanks|thank you|por favor|gracias|merci|s'il (?:te|vous) plaît|bitte|danke|gerne?|graag|grazie|per favore|` +
		`obrigad[oa]|пожалуйста|спасибо|lütfen|谢谢|お願いします`
)

// assent is a yes with nothing beside it but more of that, and good manners.
var assent = lazyregexp.New(`^(?:(?:` + polite + `) )*(?:` + agreeing + `)(?: (?:` + agreeing + `|` + polite + `))*$`)

// isAssent takes a line in lower case. A condition makes it no assent, and so does a question mark.
func isAssent(line string) bool {
	words := strings.FieldsFunc(strings.ReplaceAll(line, "’", "'"), func(r rune) bool {
		skinTone := '🏻' <= r && r <= '🏿'
		return skinTone || strings.ContainsRune(" \t\u00a0\ufe0f,.!¡，。！、-–—", r)
	})
	return assent().MatchString(strings.Join(words, " "))
}
