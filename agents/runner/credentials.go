package runner

import (
	"regexp"

	"correo/agents/base/lazyregexp"
)

const secretName = `[\w-]*(?:password|passwd|secret|token|(?:api|access|private)[_-]?key)(?:[_-]key)?`

// credentials are how a secret usually stands in a command. Each pattern's first group comes before it.
var credentials = []func() *regexp.Regexp{
	lazyregexp.New(`(://[^/:@\s]+:)[^/@\s]+(?P<after>@)`),
	lazyregexp.New(`(?i)(\bauthorization: *(?:\w+ +)?)[^\s"']{8,}`),
	lazyregexp.New(`(\b[Bb]earer +)[\w.~+/=-]*\d[\w.~+/=-]{4,}`),
	lazyregexp.New(`(?i)(\b` + secretName + `=["']?|\bx-` + secretName + `: *|--` + secretName + ` +["']?)[^\s"']+`),
	lazyregexp.New(`(\s(?:-u|--user) +["']?[^\s:]+:)[^\s"']+`),
}

// maskCredentials hides what looks like a secret that Correo does not know. It is for what is kept
// or shown of a turn, and never for what an agent is given, since it also hides some harmless words.
func maskCredentials(text string) string {
	for _, pattern := range credentials {
		text = pattern().ReplaceAllString(text, "${1}[secret]${after}")
	}
	return text
}
