package receipt

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

// maxRedirects is how many redirectors may wrap one link.
const maxRedirects = 3

// unwrapRedirect undoes, offline, the well-known redirectors that carry their target in the clear.
func unwrapRedirect(link string) string { return unwrapBy(link, knownTarget) }

// unwrapTrackers also undoes any other click tracker that does so. A link is none if it has a purpose
// of its own, is on the application's host, or stays on its own.
func unwrapTrackers(link, ownHost string) string {
	return unwrapBy(link, func(u *url.URL) string {
		if target := knownTarget(u); target != "" {
			return target
		}
		if strings.EqualFold(u.Host, ownHost) || statesPurpose(urlWords(withoutTargets(u))) {
			return ""
		}
		target := cmp.Or(trackedTarget(u), unfilledTarget(u))
		if carried, valid := parseLink(target); !valid || strings.EqualFold(u.Host, carried.Host) {
			return ""
		}
		return target
	})
}

func unwrapBy(link string, targetOf func(*url.URL) string) string {
	for range maxRedirects {
		u, err := url.Parse(link)
		if err != nil {
			break
		}
		target := targetOf(u)
		if !isLink(target) {
			break
		}
		link = target
	}
	return link
}

func isLink(text string) bool { return text != "" && bareLink().FindString(text) == text }

func knownTarget(u *url.URL) string {
	switch host := hostName(u); {
	case within(host, "safelinks.protection.outlook.com"):
		return u.Query().Get("url")
	case host == "www.google.com" && u.Path == "/url":
		return u.Query().Get("q")
	case within(host, "awstrack.me"):
		return targetInPath(u)
	}
	return ""
}

// afterwards names where an application's own link sends its reader, once it has done its work.
var afterwards = lazyregexp.New(`(?i)callback|continue|next|return|success|redirect_?(?:to|uri)`)

// trackedTarget returns the URL that a link carries, unless that is where it leads afterwards.
func trackedTarget(u *url.URL) string {
	if target := targetInPath(u); target != "" {
		return target
	}
	query := u.Query()
	names := slices.Sorted(maps.Keys(query))
	if slices.ContainsFunc(names, afterwards().MatchString) {
		return ""
	}
	for _, name := range names {
		target := query.Get(name)
		// A bare page for everyone is where a link leads afterwards.
		if isLink(target) && (hasToken(target) || hasUnfilledPart(target)) {
			return target
		}
	}
	return ""
}

func targetInPath(u *url.URL) string {
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if target, _ := url.PathUnescape(segment); isLink(target) {
			return target
		}
	}
	return ""
}

// unfilledTarget returns a broken verification link that a link carries, by any name or without its scheme.
// It can only be refused, so no run is given a guess.
func unfilledTarget(u *url.URL) string {
	carried := slices.Concat(slices.Collect(maps.Values(u.Query()))...)
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if target, _ := url.PathUnescape(segment); strings.Contains(target, "/") {
			carried = append(carried, "https://"+target)
		}
	}
	slices.Sort(carried)
	for _, target := range carried {
		if parsed, valid := parseLink(target); valid && hasUnfilledPart(target) && statesPurpose(urlWords(parsed)) {
			return target
		}
	}
	return ""
}

// withoutTargets leaves out the parts of a link's path that are links themselves, and so say nothing of its own purpose.
func withoutTargets(u *url.URL) *url.URL {
	segments := slices.DeleteFunc(strings.Split(u.EscapedPath(), "/"), func(segment string) bool {
		return strings.Contains(strings.ToUpper(segment), "%2F")
	})
	own := *u
	own.Path = strings.Join(segments, "/")
	return &own
}
