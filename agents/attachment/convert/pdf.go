package convert

import (
	"fmt"
	"io"
	"strings"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"correo/agents/base/textutil"
)

// smallPDF is the size up to which interpreting PDFium is quicker than compiling it, which takes seconds.
const smallPDF = 48 << 10

// readPDF uses Chrome's PDFium, as WebAssembly that is given no files. Nothing is closed, since the copy ends after it.
func readPDF(data []byte) (string, error) {
	config := webassembly.Config{MaxTotal: 1, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard}
	if len(data) <= smallPDF {
		config.RuntimeConfig = wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	}
	pool, err := webassembly.Init(config)
	if err != nil {
		return "", err
	}
	pdfium, err := pool.GetInstance(maxTime)
	if err != nil {
		return "", err
	}
	opened, err := pdfium.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return "", err
	}
	count, err := pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return "", err
	}
	var pages []string
	for i, size := 0, 0; i < count.PageCount && size <= maxText; i++ {
		page, err := pdfium.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		if err != nil {
			return "", err
		}
		pages = append(pages, section(fmt.Sprint("Page ", i+1), tidyPage.Replace(page.Text)))
		size += len(page.Text)
	}
	return textutil.Paragraphs(pages...), nil
}

// tidyPage also undoes PDFium's two marks for a hyphen at the end of a line.
var tidyPage = strings.NewReplacer("\r\n", "\n", "\uFFFE", "-\n", "\x02", "-\n")
