package receipt

import (
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/mail/message"
)

var bareLink = lazyregexp.New(`(?i)https?://[^\s<>"“”«»\x{3000}-\x{303F}\x{FF01}-\x{FF1F}]+`)

// placedLink is a link with its place in the page's text, its label included.
type placedLink struct {
	url, label string
	start, end int
}

// locateLinks returns a page's anchors and the URLs in its text, in order. A URL
// that is only an anchor's label is not a link: a click would not go there.
func locateLinks(page message.Page) []placedLink {
	labels := map[string][]string{}
	for _, l := range page.Links {
		labels[l.URL] = append(labels[l.URL], l.Text)
	}
	var links []placedLink
	for _, at := range bareLink().FindAllStringIndex(page.Text, maxLinks) {
		l := placedLink{url: page.Text[at[0]:at[1]], start: at[0], end: at[1]}
		queue, anchor := labels[l.url]
		switch {
		case !anchor:
			l.url = trimLink(l.url)
			l.end = l.start + len(l.url)
		case len(queue) > 0 && queue[0] != l.url:
			l.label = queue[0]
			if before, ok := strings.CutSuffix(strings.TrimSuffix(page.Text[:l.start], " <"), l.label); ok {
				l.start = len(before)
			}
		}
		if len(queue) > 0 {
			labels[l.url] = queue[1:]
		}
		for len(links) > 0 && links[len(links)-1].end > l.start {
			links = links[:len(links)-1]
		}
		links = append(links, l)
	}
	return links
}

// trimLink takes off the punctuation of the sentence around a URL.
func trimLink(link string) string {
	if i := strings.Index(link, "]("); i >= 0 {
		link = link[:i] // Markdown's [url](url)
	}
	link = strings.TrimRight(cutGluedText(link), ".,;:!?'*")
	for _, pair := range []string{"()", "[]"} {
		if strings.HasSuffix(link, pair[1:]) && strings.Count(link, pair[1:]) > strings.Count(link, pair[:1]) {
			link = strings.TrimRight(link[:len(link)-1], ".,;:!?")
		}
	}
	return link
}

// unspaced are the scripts in which a word may follow a URL without a space.
const unspaced = `[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]`

var (
	foreignSign = lazyregexp.New(`[^\pL\pM\pN\x00-\x7F]`)
	gluedText   = lazyregexp.New(unspaced + `+`)
)

// cutGluedText ends a URL where the sentence goes on. Such letters are still
// part of it in the host, in a segment that more of the URL follows, and as a parameter's value.
func cutGluedText(link string) string {
	if at := foreignSign().FindStringIndex(link); at != nil {
		link = link[:at[0]]
	}
	for _, at := range gluedText().FindAllStringIndex(link, -1) {
		head, rest := link[:at[0]], strings.TrimRight(link[at[1]:], "?")
		endsToken := hasToken(head) && alphanumeric(head[len(head)-1])
		if endsToken || !strings.ContainsAny(rest, "/?&=#") && !strings.HasSuffix(head, "=") && !strings.HasSuffix(head, "//") {
			return head
		}
	}
	return link
}
