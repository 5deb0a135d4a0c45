package convert

import (
	"archive/zip"
	"strconv"
	"strings"

	"github.com/thedatashed/xlsxreader"

	"correo/agents/base/textutil"
)

// readSheets gives each sheet as a table, with its row numbers and column letters. A formula shows as its saved result.
func readSheets(archive *zip.Reader) (string, error) {
	book, err := xlsxreader.NewReaderZip(archive)
	if err != nil {
		return "", err
	}
	var sheets []string
	room := maxText
	for _, name := range book.Sheets {
		table, err := readSheet(book, name, room)
		if err != nil {
			return "", err
		}
		sheets = append(sheets, section("Sheet: "+name, table))
		room -= len(table)
		if room < 0 {
			break
		}
	}
	return textutil.Paragraphs(sheets...), nil
}

func readSheet(book *xlsxreader.XlsxFile, name string, room int) (string, error) {
	var rows strings.Builder
	letters := []string{"Row"}
	for row := range book.ReadRows(name) {
		if row.Error != nil {
			return "", row.Error
		}
		cells := []string{strconv.Itoa(row.Index)}
		for _, cell := range row.Cells {
			for len(cells) <= cell.ColumnIndex() {
				cells = append(cells, "")
			}
			cells = append(cells, cellValue(cell))
		}
		for len(letters) < len(cells) {
			letters = append(letters, columnName(len(letters)))
		}
		rows.WriteString(tableRow(cells))
		if rows.Len() > room {
			break
		}
	}
	if rows.Len() == 0 {
		return "", nil
	}
	return tableRow(letters) + strings.Repeat("|---", len(letters)) + "|\n" + rows.String(), nil
}

func cellValue(cell xlsxreader.Cell) string {
	number, err := strconv.ParseFloat(cell.Value, 64)
	switch {
	case cell.Type == xlsxreader.TypeBoolean:
		return strconv.FormatBool(number != 0)
	case cell.Type == xlsxreader.TypeNumerical && err == nil: // Excel saves 17 digits, and shows 15
		return strconv.FormatFloat(number, 'g', 15, 64)
	}
	return cell.Value
}

// columnName counts from 1 for A.
func columnName(n int) (name string) {
	for ; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}
