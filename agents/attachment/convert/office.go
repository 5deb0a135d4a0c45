package convert

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"correo/agents/base/textutil"
)

// Word and PowerPoint give paragraphs and tables the same names, so one reader serves both.

const (
	wordBody  = "word/document.xml"
	slideList = "ppt/presentation.xml"
)

// node is an element of either's XML.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

func readPart(archive *zip.Reader, name string) (root node, err error) {
	part, err := archive.Open(name)
	if err != nil {
		return root, err
	}
	defer part.Close()
	return root, xml.NewDecoder(part).Decode(&root)
}

// attr returns the last of that name, since a slide has an id of its own before that of its part.
func (n node) attr(name string) (value string) {
	for _, a := range n.Attrs {
		if a.Name.Local == name {
			value = a.Value
		}
	}
	return value
}

// all finds the outermost elements of a name.
func (n node) all(name string) (found []node) {
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		} else {
			found = append(found, child.all(name)...)
		}
	}
	return found
}

func (n node) words() string {
	var text strings.Builder
	n.writeTo(&text)
	return strings.TrimSpace(text.String())
}

func (n node) writeTo(text *strings.Builder) {
	switch n.XMLName.Local {
	case "t":
		text.WriteString(n.Text)
	case "tab":
		text.WriteString("\t")
	case "br", "cr":
		text.WriteString("\n")
	case "noBreakHyphen":
		text.WriteString("-")
	case "pPr":
		if len(n.all("numPr")) > 0 {
			text.WriteString("- ")
		}
	case "del", "moveFrom", "Fallback": // a tracked deletion, and a second copy for old programs
	case "tbl":
		n.writeTable(text)
	case "footnoteReference", "endnoteReference":
		text.WriteString("[" + n.attr("id") + "]")
	case "footnote", "endnote":
		if words := (node{Children: n.Children}).words(); words != "" {
			text.WriteString("[" + n.attr("id") + "] " + words + "\n\n")
		}
	default:
		before := text.Len()
		for _, child := range n.Children {
			child.writeTo(text)
		}
		if n.XMLName.Local == "p" && text.Len() > before {
			text.WriteString("\n\n")
		}
	}
}

func (n node) writeTable(text *strings.Builder) {
	for i, row := range n.all("tr") {
		var cells []string
		for _, cell := range row.all("tc") {
			cells = append(cells, cell.words())
			cells = append(cells, make([]string, cell.extraColumns())...)
		}
		text.WriteString(tableRow(cells))
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
		}
	}
	text.WriteString("\n")
}

// extraColumns is how many more than one a merged cell of Word's takes.
func (n node) extraColumns() int {
	const most = 63 // that Word allows
	span := 1
	for _, child := range n.Children {
		if spans := child.all("gridSpan"); child.XMLName.Local == "tcPr" && len(spans) > 0 {
			_, _ = fmt.Sscan(spans[0].attr("val"), &span) // anything else leaves it at one
		}
	}
	return min(max(span, 1), most) - 1
}

func readWord(archive *zip.Reader) (string, error) {
	body, err := readPart(archive, wordBody)
	if err != nil {
		return "", err
	}
	parts := []string{body.words()}
	for _, more := range []struct{ heading, pattern string }{
		{"Footnotes", "word/footnotes.xml"}, {"Endnotes", "word/endnotes.xml"}, {"Comments", "word/comments.xml"},
		{"Header", "word/header*.xml"}, {"Footer", "word/footer*.xml"},
	} {
		names, _ := fs.Glob(archive, more.pattern) // the patterns are well formed
		for _, name := range names {
			part, err := readPart(archive, name)
			if err != nil {
				return "", err
			}
			if text := section(more.heading, part.words()); !slices.Contains(parts, text) {
				parts = append(parts, text)
			}
		}
	}
	return textutil.Paragraphs(parts...), nil
}

// section is "" if it has no text.
func section(heading, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return "## " + heading + "\n\n" + strings.TrimSpace(text)
}

// readSlides follows the presentation's own order, which the parts' names need not.
func readSlides(archive *zip.Reader) (string, error) {
	list, err := readPart(archive, slideList)
	if err != nil {
		return "", err
	}
	parts, err := partsOf(archive, slideList)
	if err != nil {
		return "", err
	}
	var slides []string
	for i, slide := range list.all("sldId") {
		text, err := readSlide(archive, parts[slide.attr("id")])
		if err != nil {
			return "", err
		}
		slides = append(slides, section(fmt.Sprint("Slide ", i+1), text))
	}
	return textutil.Paragraphs(slides...), nil
}

func readSlide(archive *zip.Reader, name string) (string, error) {
	slide, err := readPart(archive, name)
	if err != nil {
		return "", err
	}
	parts, err := partsOf(archive, name)
	if err != nil {
		return "", err
	}
	text := slide.words()
	for _, part := range parts {
		if !strings.HasPrefix(part, "ppt/notesSlides/") {
			continue
		}
		notes, err := readPart(archive, part)
		if err != nil {
			return "", err
		}
		if words := notes.words(); words != "" {
			text += "\n\nSpeaker's notes: " + words
		}
	}
	return text, nil
}

// partsOf maps the ids by which a part names others to their paths.
func partsOf(archive *zip.Reader, name string) (map[string]string, error) {
	dir, file := path.Split(name)
	list, err := readPart(archive, dir+"_rels/"+file+".rels")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	parts := map[string]string{}
	for _, link := range list.Children {
		target, absolute := strings.CutPrefix(link.attr("Target"), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		parts[link.attr("Id")] = target
	}
	return parts, nil
}
