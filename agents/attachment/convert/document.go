package convert

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
)

func readDocument(data []byte) ([]byte, error) {
	read := readOffice
	if attachment.IsPDF(data) {
		read = readPDF
	}
	text, err := read(data)
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	switch {
	case err != nil:
		return nil, err
	case text == "":
		return nil, errNoText
	case len(text) > maxText:
		text = textutil.Clip(text, maxText) + "\n\n[Correo] The document goes on, but its text is cut here."
	}
	return []byte(text + "\n"), nil
}

func readOffice(data []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	has := func(name string) bool {
		_, err := fs.Stat(archive, name)
		return err == nil
	}
	switch {
	case has(wordBody):
		return readWord(archive)
	case has(slideList):
		return readSlides(archive)
	case has("xl/workbook.xml"):
		return readSheets(archive)
	}
	return "", ErrNoDocument
}

// tableRow is one line of a Markdown table.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(textutil.OneLine(cell), "|", `\|`) + " ")
	}
	return row.String() + "|\n"
}
