package convert

import (
	"archive/zip"
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"correo/agents/attachment"
)

// saved returns a file that LibreOffice has written.
func saved(t testing.TB, name string) attachment.File {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return attachment.File{Name: name, Data: data}
}

func zipped(t *testing.T, name, content string) attachment.File {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	part, _ := archive.Create(name)
	_, err := part.Write([]byte(content))
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return attachment.File{Name: "file", Data: data.Bytes()}
}

func TestADocumentKeepsItsWordsTablesAndSheets(t *testing.T) {
	for name, wants := range map[string][]string{
		"lease.docx": {"The lease ends on 30 June. Jürgen pays 1,250 € a month.", "- No pets", "| Hall | 12 | north |\n| Total |  | 40 |"},
		"lease.pdf":  {"## Page 1", "The lease ends on 30 June. Jürgen pays 1,250 € a month.\n", "Hall 12 north\nTotal 40\n"},
		"costs.xlsx": {"## Sheet: Costs", `| 2 | Rent \| May | 2027-05-31 | 1250.1 |`, "| 4 | Twice |  | 2500.2 |", "## Sheet: Años", "4711"},
		"plan.pptx":  {"## Slide 1\n\nThe plan\n\nSpeaker's notes: Speak slowly.\n\n## Slide 2", "| Web | 14 |"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := Text(t.Context(), saved(t, name))
			for _, want := range wants {
				if !strings.Contains(text, want) {
					t.Errorf("want %q in:\n%s%v", want, text, err)
				}
			}
		})
	}
}

func TestATrackedDeletionIsLeftOut(t *testing.T) {
	body := `<document><p><r><t>Pay </t></r><del><r><delText>100</delText></r></del><ins><r><t>200</t></r></ins></p></document>`
	if text, err := Text(t.Context(), zipped(t, wordBody, body)); text != "Pay 200\n" {
		t.Errorf("%q, %v", text, err)
	}
}

func TestABadFileSaysWhatIsWrongWithIt(t *testing.T) {
	whole := saved(t, "lease.docx").Data
	for name, c := range map[string]struct {
		file attachment.File
		want error
	}{
		"cut short":   {attachment.File{Data: whole[:len(whole)/2]}, errDamaged},
		"broken PDF":  {attachment.File{Data: []byte("%PDF-1.7\nnothing")}, errDamaged},
		"empty":       {zipped(t, wordBody, "<document/>"), errNoText},
		"an archive":  {zipped(t, "notes.txt", "words"), ErrNoDocument},
		"a program":   {attachment.File{Data: []byte("\x7fELF\x00")}, ErrNoDocument},
		"old or shut": {attachment.File{Name: "a.XLS", Data: []byte("\xd0\xcf\x11\xe0")}, errOld},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := Text(t.Context(), c.file); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func photo(t *testing.T, width, height int) []byte {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for x := range width / 2 { // white on the left
		for y := range height {
			picture.SetGray(x, y, color.Gray{Y: 255})
		}
	}
	var data bytes.Buffer
	if err := jpeg.Encode(&data, picture, nil); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestAPhotoIsScaledDownAndTurnedUpright(t *testing.T) {
	t.Parallel()
	const heldUpright = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	data := slices.Insert(photo(t, 2400, 120), 2, []byte(heldUpright)...)
	smaller, err := Smaller(t.Context(), attachment.File{Data: data})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := jpeg.Decode(bytes.NewReader(smaller.Data))
	if err != nil {
		t.Fatal(err)
	}
	if top, _, _, _ := picture.At(50, 10).RGBA(); picture.Bounds().Size() != image.Pt(100, longestSide) || top < 0xf000 {
		t.Errorf("it is %v, and %x at the top", picture.Bounds().Size(), top)
	}
}

func TestAnImageThatClaimsToBeHugeCostsOnlyItself(t *testing.T) {
	data := photo(t, 16, 16)
	size := bytes.Index(data, []byte{0xff, 0xc0}) + 5
	copy(data[size:], "\xff\x00\xff\x00")
	if _, err := Smaller(t.Context(), attachment.File{Data: data}); !errors.Is(err, errTooLarge) && !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestPlainText(t *testing.T) {
	for _, c := range []struct{ mediaType, data, want string }{
		{"text/csv; charset=windows-1252", "J\xfcrgen", "Jürgen"},
		{"text/plain; charset=utf-16le", "J\x00\xfc\x00", "Jü"},
		{"application/octet-stream", "\xff\xfeJ\x00\xfc\x00", "Jü"},
		{"", "\xef\xbb\xbfJü", "Jü"},
		{"text/csv", "J\xfcrgen", ""},
		{"", "%PDF-1.4 in ASCII", ""},
	} {
		if text, ok := PlainText(attachment.File{MediaType: c.mediaType, Data: []byte(c.data)}); text != c.want || ok != (c.want != "") {
			t.Errorf("%q as %s: %q, %v", c.data, c.mediaType, text, ok)
		}
	}
}

func BenchmarkPDF(b *testing.B) {
	small := saved(b, "lease.pdf")
	large := attachment.File{Data: append(slices.Clone(small.Data), bytes.Repeat([]byte("\n"), smallPDF)...)}
	for name, file := range map[string]attachment.File{"interpreted": small, "compiled": large} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Text(b.Context(), file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
