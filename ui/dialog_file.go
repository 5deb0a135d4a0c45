package ui

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"correo/agents/attachment"
	"correo/agents/base/fileutil"
	"correo/agents/history"
	"correo/agents/workspace"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// maxViewed is how much of a file is drawn. Saving takes the whole.
const maxViewed = 256 << 10

// fileSource fetches a file from the engine.
type fileSource func(context.Context) (attachment.File, error)

func (m *model) attached(file history.File) fileSource { return with(m.Operator.File, file.FileID) }

func (m *model) diffOf(w workspace.Workspace) fileSource {
	return func(ctx context.Context) (attachment.File, error) {
		patch, err := m.Operator.WorkspaceDiff(ctx, w.Branch)
		return attachment.File{Name: path.Base(w.Branch) + ".patch", Data: patch.Data}, err
	}
}

// fileDialog shows a file, if that is text.
type fileDialog struct{ *textDialog }

func (fileDialog) fullWindow() {}

func (m *model) showFile(source fileSource) tea.Cmd {
	return wait(m, source, func(file attachment.File, err error) tea.Cmd {
		if err != nil {
			m.report("", err)
			return nil
		}
		text := &drawnOnce{draw: func(width int) []string { return drawFile(file, width) }}
		fetched := func(context.Context) (attachment.File, error) { return file, nil }
		return m.open(fileDialog{&textDialog{
			m: m, title: file.Name, note: humanize.Bytes(uint64(len(file.Data))), body: text.at,
			more: []action{bind("o", "save file", func() tea.Cmd { return m.saveFile(fetched) })},
		}})
	})
}

func drawFile(file attachment.File, width int) []string {
	shown := file.Data[:min(len(file.Data), maxViewed)]
	if !strings.HasPrefix(http.DetectContentType(shown), "text/") {
		return widget.Wrap(theme.Muted, "This is not text. Press o to save it.", width)
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), shown) // decoders replace, and do not fail
	lines := markdown.Code(file.Name, string(text), width)
	if len(shown) < len(file.Data) {
		lines = widget.Paragraphs(lines, widget.Wrap(theme.Warning, "Only its start is shown. Press o to save the whole.", width))
	}
	return lines
}

// saveFile writes where the console runs, which over SSH is the server.
func (m *model) saveFile(source fileSource) tea.Cmd {
	here, _ := os.Getwd() // without one, the operator types a folder
	folder := (&widget.Input{
		Label: "Folder", Required: true, Hint: "On the machine that runs this console. No file is overwritten.",
	}).With(cmp.Or(m.saveFolder, here))
	s := &formDialog{m: m, title: "Save the file", verb: "save", form: widget.Form{Inputs: []*widget.Input{folder}}}
	s.submit = func() tea.Cmd {
		dir := folder.Text()
		return attempt(s, "Saving…", func(ctx context.Context) (string, error) {
			file, err := source(ctx)
			if err != nil {
				return "", err
			}
			return file.SaveIn(fileutil.ExpandHome(dir))
		}, func(path string) tea.Cmd {
			m.saveFolder = dir
			m.close(s)
			m.report("Saved as "+path+".", nil)
			return nil
		})
	}
	return m.open(s)
}
