package directory

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"correo/agents/refusal"
)

const maxQuery = 200

// Query narrows the directory. The zero Query matches everyone.
type Query struct {
	Text       string `json:"q,omitempty"`          // every word must occur somewhere
	Capability string `json:"capability,omitempty"` // must occur in a capability
	Online     *bool  `json:"online,omitempty"`
	Profile    string `json:"profile_id,omitempty"`
	Offset     int    `json:"offset,omitempty"`
	Limit      int    `json:"limit,omitempty"` // 0 is no limit
}

// Match is an instance that a query found.
type Match struct {
	Instance
	Relevance int      `json:"relevance"`
	Matched   []string `json:"matched_capabilities"`
}

// index is an instance's text, folded once for every search to come.
type index struct {
	names, description string
	tags               []string
	allTags            string // joined, so that one search rules most terms out
}

func indexOf(in Instance) index {
	ix := index{names: fold(in.Name + "\n" + in.InstanceName + "\n" + in.Kind + "\n" + in.Project), description: fold(in.Description)}
	for _, tag := range in.Capabilities {
		ix.tags = append(ix.tags, fold(tag))
	}
	ix.allTags = strings.Join(ix.tags, "\n")
	return ix
}

// fold removes case and accents.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(s)))
}

// term is one word of a query.
type term struct {
	text  string
	whole string // what it was a part of, such as node.js
}

// termsOf splits a query at spaces and punctuation, but for the signs of C++ and C#.
func termsOf(query string) (terms []term) {
	isGap := func(r rune) bool { return unicode.IsPunct(r) && r != '#' || r == '|' }
	for _, word := range strings.FieldsFunc(fold(query), func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }) {
		parts := strings.FieldsFunc(word, isGap)
		if len(parts) == 0 {
			parts = []string{word}
		}
		for _, part := range parts {
			terms = append(terms, term{part, word})
		}
	}
	return terms
}

// fit is how well a card answers a query.
type fit struct {
	score int    // weighs each match by where it is
	exact int    // how many of the words are whole tags
	words int    // how many were found
	tags  uint32 // bit i is set if tag i matched
	// telling is set if a word was found that is too long to be found by chance, or is a whole tag.
	telling bool
}

// inTags counts the tags that hold a text, and notes them.
func (ix *index) inTags(text string, into *fit) (n int) {
	if !strings.Contains(ix.allTags, text) {
		return 0
	}
	for i, tag := range ix.tags {
		if strings.Contains(tag, text) {
			into.tags |= 1 << i
			n++
		}
	}
	return n
}

// fit is false if the card lacks the capability.
func (ix *index) fit(terms []term, capability string) (f fit, ok bool) {
	if capability != "" {
		holding := ix.inTags(capability, &f)
		switch {
		case holding == 0:
			return fit{}, false
		case slices.Contains(ix.tags, capability):
			f.exact, f.score = 1, 4*holding
		default:
			f.score = 2
		}
	}
	for _, t := range terms {
		isTag := false
		switch {
		case ix.inTags(t.text, &f) > 0:
			isTag = slices.Contains(ix.tags, t.text) || slices.Contains(ix.tags, t.whole)
			f.score += 3
		case strings.Contains(ix.description, t.text):
			f.score += 2
		case strings.Contains(ix.names, t.text):
			f.score++
		default:
			continue
		}
		f.words++
		f.telling = f.telling || isTag || len(t.text) > 3
		if isTag {
			f.exact++
		}
	}
	return f, true
}

// hit is a member that a query has found.
type hit struct {
	*member
	fit
}

func (a hit) before(b hit) int {
	if order := cmp.Or(b.words-a.words, b.exact-a.exact, b.score-a.score, b.LastSeen.Compare(a.LastSeen)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.InstanceName, b.InstanceName), strings.Compare(a.ID, b.ID))
}

// Discover returns one page of the instances that match, and how many match in all. Those
// with an exact tag come first, then the most relevant, and then the most recently seen.
func (d *Directory) Discover(q Query) (page []Match, total int, err error) {
	return d.search(q, func(h hit, terms int, online bool) bool {
		return h.words == terms && (q.Online == nil || *q.Online == online)
	})
}

// Nearby are the instances that a query leaves out, and that may still be of help.
type Nearby struct {
	Wakeable []Match // they match, and are not online, but a request would start them at once
	Partial  []Match // they have some of the words, where nobody has all
}

// NearbyFor returns those, given how many the query itself has found.
func (d *Directory) NearbyFor(q Query, found int) (near Nearby, err error) {
	q.Offset = 0
	onlyOnline := q.Online != nil && *q.Online
	if onlyOnline {
		near.Wakeable, _, err = d.search(q, func(h hit, terms int, online bool) bool { return h.words == terms && !online && h.Wakeable })
	}
	if err != nil || found+len(near.Wakeable) > 0 {
		return near, err
	}
	near.Partial, _, err = d.search(q, func(h hit, terms int, online bool) bool {
		return h.telling && h.words < terms && (q.Online == nil || *q.Online == online || onlyOnline && h.Wakeable)
	})
	return near, err
}

func (d *Directory) search(q Query, wanted func(h hit, terms int, online bool) bool) (page []Match, total int, err error) {
	if err := cmp.Or(refusal.Longer("q", q.Text, maxQuery), refusal.Longer("capability", q.Capability, MaxCapability)); err != nil {
		return nil, 0, err
	}
	terms, capability, now := termsOf(q.Text), strings.TrimSpace(fold(q.Capability)), d.now()
	d.mu.RLock()
	defer d.mu.RUnlock()
	var hits []hit
	for _, m := range d.members {
		f, ok := m.index.fit(terms, capability)
		online := m.online(now)
		if online {
			f.score++
		}
		if h := (hit{m, f}); ok && (q.Profile == "" || q.Profile == m.ProfileID) && wanted(h, len(terms), online) {
			hits = append(hits, h)
		}
	}
	slices.SortFunc(hits, hit.before)
	total, page = len(hits), []Match{}
	hits = hits[min(max(q.Offset, 0), total):]
	if q.Limit > 0 {
		hits = hits[:min(q.Limit, len(hits))]
	}
	for _, h := range hits {
		match := Match{Instance: d.inherited(h.member, now), Relevance: h.score, Matched: []string{}}
		for i, tag := range match.Capabilities {
			if h.tags&(1<<i) != 0 {
				match.Matched = append(match.Matched, tag)
			}
		}
		page = append(page, match)
	}
	return page, total, nil
}

// Profiles lists every profile by name.
func (d *Directory) Profiles() []Profile {
	d.mu.RLock()
	defer d.mu.RUnlock()
	all := make([]Profile, 0, len(d.profiles))
	for _, p := range d.profiles {
		all = append(all, *p)
	}
	slices.SortFunc(all, func(a, b Profile) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID)) })
	return all
}
