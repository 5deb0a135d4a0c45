package message

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// Page is what a reader sees of an HTML body.
type Page struct {
	// Text has each link's URL in angle brackets after its words, and "> "
	// before the lines of a blockquote.
	Text  string
	Links []Link
}

// Link is a visible link.
type Link struct{ Text, URL string }

// maxOpen bounds the elements that are tracked at once; deeper ones only pass on their text.
const maxOpen = 4096

// element is an open element, with what it has inherited.
type element struct {
	name     string
	atom     atom.Atom
	look     look
	quotes   int    // blockquotes around its text
	lists    int    // lists around its text
	verbatim bool   // its white space counts
	block    int    // the place in the stack of the nearest block, itself included
	number   int    // of an ordered list's next item
	href     string // of a link
	encloses bool   // it is the first container of quoted mail
}

// htmlReader works on tokens and not on a tree, which keeps its time and memory
// linear whatever the markup.
type htmlReader struct {
	out    pageWriter
	open   []element
	count  map[string]int // of open elements, by name
	hidden hiddenSelectors
	links  []Link
	// signatureAt is where in out the sender's signature begins, or 0.
	signatureAt int
	// enclosure is where in out the first container of quoted mail lies.
	enclosure struct {
		found      bool
		start, end int
	}
}

// ReadHTML returns the text and links that a mail client would show.
func ReadHTML(markup string) Page {
	r := render(markup)
	return Page{trim(r.out.String()), r.links}
}

func render(markup string) *htmlReader {
	r := &htmlReader{open: []element{{}}, count: map[string]int{}, hidden: hiddenSelectors{}}
	z := html.NewTokenizer(strings.NewReader(markup))
	for z.Next() != html.ErrorToken {
		switch token := z.Token(); token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			if token.DataAtom == atom.Noscript {
				z.NextIsNotRawText()
			}
			r.start(token)
		case html.EndTagToken:
			r.end(token.Data)
		case html.TextToken:
			if top := r.top(); top.atom == atom.Style {
				r.hidden.read(token.Data)
			} else if top.look.visible() {
				r.out.write(clean(token.Data), top)
			}
		}
	}
	for len(r.open) > 1 {
		r.pop()
	}
	r.out.endStrike()
	return r
}

func (r *htmlReader) top() *element { return &r.open[len(r.open)-1] }

func (r *htmlReader) start(token html.Token) {
	r.endImplied(token.DataAtom)
	parent := r.top()
	e := *parent
	e.name, e.atom, e.number, e.href, e.encloses = token.Data, token.DataAtom, 0, "", false
	e.look = parent.look.within(token, r.hidden)
	e.verbatim = e.verbatim || e.look.keepsSpace
	if gap(e.atom) > 0 {
		e.block = len(r.open)
	}
	if r.signatureAt == 0 && e.quotes == 0 && !r.enclosure.found && marksSignature(token) {
		r.signatureAt = r.out.Len()
	}
	if !e.look.gone {
		r.out.endLine(e.gap())
		r.enter(&e, token)
	}
	if !void(e.atom) && len(r.open) < maxOpen {
		r.open = append(r.open, e)
		r.count[e.name]++
	}
}

// endImplied closes the elements whose end tags may be left out.
func (r *htmlReader) endImplied(next atom.Atom) {
	if next == atom.A {
		r.end("a")
	}
	for gap(next) > 0 || next == atom.Td || next == atom.Th {
		block := r.open[r.top().block]
		if block.atom != atom.P && (block.atom != next || next != atom.Li && next != atom.Tr) {
			break
		}
		r.end(block.name)
	}
	if top := r.top(); top.atom == next && (next == atom.Td || next == atom.Th) {
		r.pop()
	}
}

func (r *htmlReader) enter(e *element, token html.Token) {
	switch e.atom {
	case atom.Br:
		r.out.lineBreak()
	case atom.Hr:
		r.out.write(strings.Repeat("_", 32), e)
		r.out.endLine(1)
	case atom.Img:
		if r.count["a"] > 0 && !e.look.invisible { // a button's words; any other image's are not shown
			r.out.write(clean(attribute(token, "alt")), e)
		}
	case atom.Div:
		if !r.enclosure.found && quoteContainer().MatchString(attribute(token, "class")) {
			e.encloses, r.enclosure.found, r.enclosure.start = true, true, r.out.Len()
		}
	case atom.Blockquote:
		e.quotes++
	case atom.Pre:
		e.verbatim = true
	case atom.Ul:
		e.lists++
	case atom.Ol:
		e.lists++
		first, _ := strconv.Atoi(attribute(token, "start"))
		e.number = max(first, 1)
	case atom.Li:
		r.out.bullet = "- "
		if list := &r.open[r.top().block]; list.number > 0 {
			r.out.bullet = strconv.Itoa(list.number) + ". "
			list.number++
		}
	case atom.Td, atom.Th:
		r.out.separate(" | ")
	case atom.A:
		e.href = target(attribute(token, "href"))
		r.out.label = r.out.label[:0]
	}
}

func (r *htmlReader) end(name string) {
	if name == "body" || name == "html" {
		return // browsers read on past these
	}
	for open := r.count[name]; open > 0 && r.count[name] == open; {
		r.pop()
	}
}

func (r *htmlReader) pop() {
	e := *r.top()
	r.open = r.open[:len(r.open)-1]
	r.count[e.name]--
	if e.encloses {
		r.enclosure.end = r.out.Len()
	}
	if e.look.gone {
		return
	}
	if e.href == "" {
		r.out.endLine(e.gap())
	} else if !e.look.invisible {
		label := textutil.OneLine(string(r.out.label))
		r.links = append(r.links, Link{label, e.href})
		if label != e.href && "mailto:"+label != e.href {
			r.out.write(" <"+e.href+">", &e)
		}
	}
}

var (
	followable = lazyregexp.New(`(?i)^(https?://|mailto:)`)
	urlSpace   = strings.NewReplacer("\n", "", "\t", "", " ", "%20")
)

// target is a link's URL as a browser reads it, or "" if it leads nowhere outside the mail.
func target(href string) string {
	href = urlSpace.Replace(strings.TrimSpace(clean(href)))
	if !followable().MatchString(href) {
		return ""
	}
	return href
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func (e element) gap() int {
	if e.look.tight {
		return min(gap(e.atom), 1)
	}
	return gap(e.atom)
}

// gap is the number of line ends that set an element apart.
func gap(a atom.Atom) int {
	switch a {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Pre:
		return 2
	case atom.Div, atom.Blockquote, atom.Table, atom.Tr, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd, atom.Hr,
		atom.Section, atom.Article, atom.Header, atom.Footer, atom.Main, atom.Center, atom.Address, atom.Figure:
		return 1
	}
	return 0
}

func void(a atom.Atom) bool {
	switch a {
	case atom.Br, atom.Hr, atom.Img, atom.Meta, atom.Link, atom.Input, atom.Wbr, atom.Col, atom.Area, atom.Base, atom.Source, atom.Embed:
		return true
	}
	return false
}
