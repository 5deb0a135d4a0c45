package markdown

import (
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/theme"
	"correo/ui/widget"
)

// Code is coloured by what most languages share: comments, strings, numbers and
// the common keywords. A lexer library would be more exact, but it registers
// hundreds of languages at start-up, which every subcommand would pay for.

const literals = `|("(?:[^"\\\n]|\\.)*"|\B'(?:[^'\\\n]|\\.)*'\B|` + "`[^`\n]*`" + `)|(\b\d[\w.]*)|([\pL_]\w*)`

// Each pattern's groups are a comment, a string, a number and a word.
var (
	slashComments = lazyregexp.New(`(\B//.*|/\*(?s:.*?)\*/)` + literals)
	hashComments  = lazyregexp.New(`((?m:^|\s)#.*)` + literals)
	dashComments  = lazyregexp.New(`(--.*)` + literals)

	hashLanguages = strings.Fields("bash console dockerfile elixir ini make makefile perl powershell py python r rb ruby sh shell toml yaml yml zsh")
	dashLanguages = strings.Fields("haskell lua sql")
	plainText     = strings.Fields("csv log markdown md output plain plaintext text txt")

	keywords = strings.Fields(`and as async await break case catch class const continue def default defer do done elif else end enum
		except export false False fi finally fn for from func function go if impl import in interface let match new nil None not null
		or package pub raise range return select static struct switch then throw true True try type use var where while with yield
		AND AS BY CREATE DELETE FROM GROUP INSERT INTO JOIN LIMIT NOT NULL ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE`)

	hunkHeader = lazyregexp.New(`(?m)^@@ -\d`)
)

// highlight colours a block of code in the language that its fence names.
func highlight(language, code string) []widget.Span {
	tokens := slashComments
	switch language = strings.ToLower(language); {
	case language == "diff" || language == "patch" || language == "" && hunkHeader().MatchString(code):
		return highlightDiff(code)
	case language == "" || slices.Contains(plainText, language):
		return []widget.Span{{Role: theme.Code, Text: code}}
	case slices.Contains(hashLanguages, language):
		tokens = hashComments
	case slices.Contains(dashLanguages, language):
		tokens = dashComments
	}
	var spans []widget.Span
	done := 0
	for _, at := range tokens().FindAllStringSubmatchIndex(code, -1) {
		token := widget.Span{Text: code[at[0]:at[1]]}
		switch {
		case at[2] >= 0:
			token.Role = theme.Muted
		case at[4] >= 0:
			token.Role = theme.Code
		case at[6] >= 0:
			token.Role = theme.Accent
		case slices.Contains(keywords, token.Text):
			token.Role = theme.Agent
		}
		spans, done = append(spans, widget.Span{Text: code[done:at[0]]}, token), at[1]
	}
	return append(spans, widget.Span{Text: code[done:]})
}

func highlightDiff(diff string) (spans []widget.Span) {
	for line := range strings.Lines(diff) {
		role := theme.Text
		switch {
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "diff "):
			role = theme.Strong
		case strings.HasPrefix(line, "@@"):
			role = theme.Code
		case line[0] == '+':
			role = theme.Good
		case line[0] == '-':
			role = theme.Bad
		}
		spans = append(spans, widget.Span{Role: role, Text: line})
	}
	return spans
}
