package receipt

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

// relativeBase is put before each relative link, so that it is found and
// scored like any other. The host is reserved, and exists nowhere.
const (
	relativeHost = "relative.invalid"
	relativeBase = "https://" + relativeHost + "/"
	// appBase does the same for a link in an app's own scheme, and nowhere stands for the target of a dead anchor.
	appBase = "https://app.invalid/"
	nowhere = "https://nowhere.invalid/"
)

var (
	href      = lazyregexp.New(`(?i)(<a\s(?:[^>]*?\s)?href\s*=\s*["']?\s*)([^"'\s>]+)`)
	hasScheme = lazyregexp.New(`(?i)^(?:[a-z][a-z\d+.-]*(?::(?:\D|$)|&#|&colon;)|&#|tel:|sms:|#(?:[^/]|$))`)
	// barePath is a path in plain text, also after a base URL that was never set.
	barePath = lazyregexp.New(`(^|[\s(<])((?:undefined|null|None|\{\{\s?[\w.]+\s?\}\})?/[\w#-]+[/?][^\s<>]+)`)
)

var (
	anchorTag = lazyregexp.New(`(?i)<a(?:\s[^>]*)?>`)
	deadHref  = lazyregexp.New(`(?i)\shref\s*=\s*(?:"\s*(?:#|https?://)?\s*"|'\s*(?:#|https?://)?\s*'|#?[\s>]$|["']?(?:javascript|about):)`)
	anchorUse = lazyregexp.New(`(?i)\s(?:href|name|id)\s*=`)
	appLink   = lazyregexp.New(`(?i)(^|[\s("'<=])([a-z][a-z\d+.-]*)://`)
)

// markDeadAnchors makes a link of each anchor that leads nowhere, so that its label can be read.
func markDeadAnchors(markup string) string {
	return anchorTag().ReplaceAllStringFunc(markup, func(tag string) string {
		if anchorUse().MatchString(tag) && !deadHref().MatchString(tag) {
			return tag
		}
		return `<a href="` + nowhere + `"` + tag[len("<a"):] // the first of two attributes counts
	})
}

func resolveAppLinks(text string) string {
	return appLink().ReplaceAllStringFunc(text, func(found string) string {
		parts := appLink().FindStringSubmatch(found)
		if scheme := strings.ToLower(parts[2]); scheme == "http" || scheme == "https" {
			return found
		}
		return parts[1] + appBase + parts[2] + "://"
	})
}

func resolveHrefs(markup string) string {
	return href().ReplaceAllStringFunc(markup, func(tag string) string {
		parts := href().FindStringSubmatch(tag)
		if hasScheme().MatchString(parts[2]) {
			return tag
		}
		return parts[1] + relativeBase + parts[2]
	})
}

func resolvePaths(text string) string {
	return barePath().ReplaceAllString(text, "${1}"+relativeBase+"${2}")
}

// asWritten undoes what was put before a link to have it found.
func asWritten(link string) string {
	if link == nowhere {
		return "#"
	}
	return strings.TrimPrefix(strings.TrimPrefix(link, relativeBase), appBase)
}

// escapedSign is an & or an = as a template writes it for HTML. Before a campaign's parameter, it does no harm.
var escapedSign = lazyregexp.New(`(?i)&(?:amp|#0*38|#x0*26|#0*61|#x0*3d);(utm_)?`)

func isEscaped(link string) bool {
	return slices.ContainsFunc(escapedSign().FindAllStringSubmatch(link, -1), func(found []string) bool { return found[1] == "" })
}

var (
	// placeholder is a template's variable, in the syntax of the common languages.
	placeholder = lazyregexp.New(`(?i)\{\{|\{%|[$#%]\{|\{[\w.]*\}|<%|\*\|\w+\|\*|^(?:[:$][a-z_]+|%[sdv]|%\(\w+\)s|%+[a-z_.]{3,}%+|\[+[a-z_]+\]+|<[a-z_ ]+>|__[a-z_]+__)$`)
	// nothing is how programs print a value that is not there.
	nothing = lazyregexp.New(`^(?i:undefined|null|none|nil|nan|\(null\)|<nil>|\[object.*|%!s\(.*|#?ZgotmplZ)$`)
	// tokenName is a parameter that a verification link cannot do without.
	tokenName = lazyregexp.New(`(?i)^(?:\w*token(?:_?hash)?|(?:oob|verif\w*?|confirm\w*?|activat\w*?|auth|reset|login)?[_-]?(?:code|key)|otp|ticket|nonce|signature|hash|secret|jwt)$`)
	parameter = lazyregexp.New(`[?&#]([\w.-]+)=([^&#]*)`)
	badEscape = lazyregexp.New(`%([^\da-fA-F]|.[^\da-fA-F]|.?$)|[{}]`)
)

// unfilled reports whether a part of a URL is a placeholder, or the print of a missing value.
func unfilled(part string) bool {
	if plain, err := url.PathUnescape(part); err == nil {
		part = plain
	}
	return placeholder().MatchString(part) || nothing().MatchString(part)
}

// parseLink also reads a link that only a placeholder makes invalid.
func parseLink(link string) (*url.URL, bool) {
	u, err := url.Parse(link)
	if err != nil && hasUnfilledPart(link) {
		u, err = url.Parse(badEscape().ReplaceAllString(link, "_$1"))
	}
	return u, err == nil && u.Hostname() != ""
}

// hasUnfilledPart reports a link whose host, path or token the application failed to fill in.
// An empty or unfilled parameter beside a good token does no harm.
func hasUnfilledPart(link string) bool {
	place := parameter().ReplaceAllString(link, "")
	if slices.ContainsFunc(strings.FieldsFunc(place, func(r rune) bool { return strings.ContainsRune("/?#", r) }), unfilled) {
		return true
	}
	if route := origin().ReplaceAllString(asWritten(place), ""); strings.HasSuffix(route, "//") && !hasToken(place) {
		return true
	}
	var lacksToken, lacksOther, hasMainToken bool
	filled := place
	for _, p := range parameter().FindAllStringSubmatch(campaign().ReplaceAllString(link, "&"), -1) {
		name, lacking := p[1], p[2] == "" || unfilled(p[2])
		switch {
		case lacking && tokenName().MatchString(name):
			lacksToken = true
			if strings.EqualFold(name, "token") {
				return true
			}
		case lacking:
			lacksOther = true
		default:
			filled += p[0]
			hasMainToken = hasMainToken || strings.Contains(strings.ToLower(name), "token")
		}
	}
	return lacksToken && !hasMainToken || lacksOther && !hasToken(filled)
}

// endsBeforeToken reports a path that stops where its token should be, as in /confirm/.
// That may also be a page for everyone, so it is no evidence of a token.
func endsBeforeToken(u *url.URL) bool {
	route := cmp.Or(u.Fragment, u.Path)
	return strings.HasSuffix(route, "/") && u.RawQuery == "" && verifyWord().MatchString(path.Base(route)) && !hasToken(u.String())
}

// defectOf says why a link cannot work. The zero rejection is a link that may.
func defectOf(link string, u *url.URL) rejection {
	switch {
	case isEscaped(link):
		return rejection{EscapedLink, "its link has an HTML escape that nothing will undo, such as &amp;, so a click loses a parameter; " +
			"turn off autoescaping for the link"}
	case hasUnfilledPart(link) && (u.Host != relativeHost || !strings.Contains(asWritten(link), "/")), u.Host != relativeHost && endsBeforeToken(u):
		return rejection{UnfilledLink, "its link has a token that is empty, undefined or still a placeholder"}
	case u.Host == relativeHost:
		return rejection{RelativeLink, "its link is relative, so it leads nowhere from a mail; set the application's base URL"}
	}
	return rejection{}
}
