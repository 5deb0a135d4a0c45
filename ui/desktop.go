package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/atotto/clipboard"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"correo/theme"
	"correo/ui/widget"
)

// desktop is the clipboard, the browser and the notifications.
type desktop interface {
	notify(text string)
	copy(text string)
	browse(url string) error
}

type systemDesktop struct{}

func (systemDesktop) notify(text string) { fmt.Print(notifySequence(text, os.Getenv)) }

// copy goes both ways, since a terminal may ignore OSC 52 in silence and there
// is no native clipboard over SSH.
func (systemDesktop) copy(text string) {
	termenv.NewOutput(os.Stdout).Copy(text)
	_ = clipboard.WriteAll(text)
}

func (systemDesktop) browse(url string) error {
	var opener *exec.Cmd
	switch {
	case !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://"):
		return errors.New("only web links are opened")
	case runtime.GOOS == "darwin":
		opener = exec.Command("open", url)
	case runtime.GOOS == "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return errors.New("there is no browser here; copy the link instead")
	default:
		opener = exec.Command("xdg-open", url)
	}
	if err := opener.Start(); err != nil {
		return fmt.Errorf("open the browser: %w; copy the link instead", err)
	}
	go func() { _ = opener.Wait() }()
	return nil
}

// copy puts text on the clipboard, and names it in the notice.
func (m *model) copy(name, text string) tea.Cmd {
	m.hint("Copied " + name + ".")
	return func() tea.Msg {
		m.desktop.copy(theme.Clean(text))
		return nil
	}
}

// linkActions open and copy a link, with keys that a field leaves free.
func (m *model) linkActions(url string) []action {
	browse := func(context.Context) (struct{}, error) { return struct{}{}, m.desktop.browse(url) }
	return []action{
		bind("ctrl+o", "open link", func() tea.Cmd {
			return call(m.ctx, browse, func(_ struct{}, err error) tea.Cmd {
				if m.hint("Opened in your browser."); err != nil {
					m.report("", err)
				}
				return nil
			})
		}),
		bind("ctrl+y", "copy link", func() tea.Cmd { return m.copy("the link", url) }),
	}
}

func drawLink(url string, width int) []string {
	return widget.Flow(width, widget.Span{Text: url, URL: url})
}
