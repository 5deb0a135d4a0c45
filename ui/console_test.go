package ui

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"correo/mail/account/discover"
	"correo/theme"
)

func init() { theme.Use(theme.Look{}) }

// console drives the model as Bubble Tea would, on the test's own clock.
type console struct {
	*model
	t       *testing.T
	engine  *script
	results chan tea.Msg
	quitted bool
	desk    *desk
}

// desk is a clipboard, a browser and a bell that only remember.
type desk struct {
	sync.Mutex
	got []string
}

func (d *desk) notify(text string) { _ = d.browse("[" + text + "]") }

func (d *desk) copy(text string) { _ = d.browse(text) }

func (d *desk) browse(url string) error {
	d.Lock()
	defer d.Unlock()
	d.got = append(d.got, url)
	return nil
}

// offline is a network on which nothing is found, whatever a test types.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error)     { return nil, net.ErrClosed }
func (offline) LookupMX(context.Context, string) ([]*net.MX, error) { return nil, net.ErrClosed }

func (offline) LookupSRV(context.Context, string, string, string) (string, []*net.SRV, error) {
	return "", nil, net.ErrClosed
}

// onConsole runs a test against an 80×24 console that shows the world.
func onConsole(t *testing.T, w world, test func(c *console), options ...func(*Options)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		c := &console{t: t, engine: newScript(w), results: make(chan tea.Msg), desk: &desk{}}
		o := Options{Operator: c.engine, Version: "v1.0.0", Finder: discover.Finder{DNS: offline{}, HTTP: offline{}}}
		for _, set := range options {
			set(&o)
		}
		c.model = newModel(ctx, o)
		c.now, c.desktop = func() time.Time { return noon }, c.desk
		defer time.Sleep(time.Minute) // lets the last ticks run out
		defer stop()
		c.start(c.Init())
		c.resize(80, 24)
		test(c)
	})
}

func (c *console) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		select {
		case c.results <- cmd():
		case <-c.ctx.Done():
		}
	}()
}

// send delivers a message, and then every result that needs no time to pass.
func (c *console) send(msg tea.Msg) {
	for {
		switch msg := msg.(type) {
		case tea.BatchMsg:
			for _, cmd := range msg {
				c.start(cmd)
			}
		case tea.QuitMsg:
			c.quitted = true
		default:
			_, cmd := c.Update(msg)
			c.start(cmd)
			c.View()
		}
		synctest.Wait()
		select {
		case msg = <-c.results:
		default:
			return
		}
	}
}

func (c *console) resize(width, height int) { c.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// change edits the world and lets the console hear of it.
func (c *console) change(edit func(*world)) {
	c.engine.change(edit)
	time.Sleep(redialPause)
	c.send(nil)
}

func (c *console) refuse(action, why string) {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	if delete(c.engine.refuse, action); why != "" {
		c.engine.refuse[action] = errors.New(why)
	}
}

var keyTypes = sync.OnceValue(func() map[string]tea.KeyType {
	types := map[string]tea.KeyType{"space": tea.KeySpace}
	for k := tea.KeyType(-100); k < 128; k++ {
		types[k.String()] = k
	}
	return types
})

// keys presses keys by name, parted by spaces. Any other word is typed in one burst.
func (c *console) keys(keys string) {
	for name := range strings.FieldsSeq(keys) {
		msg := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
		if k, named := keyTypes()[name]; named {
			msg = tea.KeyMsg{Type: k}
			if k == tea.KeySpace {
				msg.Runes = []rune{' '}
			}
		}
		c.send(msg)
	}
}

func (c *console) paste(text string) {
	c.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
}

func (c *console) text() string { return ansi.Strip(c.View()) }

// words is a screen as running text, so that a wrapped sentence can be found.
func words(screen string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("│", " ", "▎", " ", "\u00a0", " ").Replace(screen)), " ")
}

func (c *console) shows(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if !strings.Contains(words(c.text()), text) {
			c.t.Fatalf("%q is not on the screen:\n%s", text, c.text())
		}
	}
}

func (c *console) hides(text string) {
	c.t.Helper()
	if strings.Contains(words(c.text()), text) {
		c.t.Fatalf("%q is on the screen:\n%s", text, c.text())
	}
}

func (c *console) called(want string) {
	c.t.Helper()
	if got := c.engine.called(); got != want {
		c.t.Fatalf("the engine was asked %q\nwant %q\n%s", got, want, c.text())
	}
}

// keysCall presses each row's keys on a fresh console, and expects its calls to the operator.
func keysCall(t *testing.T, home func() world, rows map[string]string) {
	for keys, want := range rows {
		t.Run(keys, func(t *testing.T) {
			onConsole(t, home(), func(c *console) {
				c.keys(keys)
				c.called(want)
			})
		})
	}
}
