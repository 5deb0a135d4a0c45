package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"correo/theme"
)

// page is a result in words. All that is written to it is made safe for a
// terminal, since much of it comes from mail.
type page struct{ table *tabwriter.Writer }

// line writes one line.
func (p *page) line(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

// text writes lines as they are.
func (p *page) text(text string) {
	fmt.Fprintln(p.table, strings.ReplaceAll(theme.Clean(strings.TrimRight(text, "\n")), "\t", "    "))
}

// row writes cells that line up with those of the rows around it.
func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = theme.Line(cell)
	}
	fmt.Fprintln(p.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func output[T any](a *app, result T, show func(*page, T)) error {
	if a.json {
		return printJSON(result, "  ")
	}
	p := &page{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	show(p, result)
	return p.table.Flush()
}

// printJSON also escapes the controls that JSON lets through and a terminal obeys.
func printJSON[T any](value T, indent string) error {
	var plain, safe bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r >= 0x7f && r <= 0x9f || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(os.Stdout)
	return err
}

// aside tells the person at the terminal something that is not the result.
func aside(format string, args ...any) {
	fmt.Fprintln(os.Stderr, theme.Clean(fmt.Sprintf(format, args...)))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// readSecret takes a secret from stdin: masked under a prompt on a terminal, and
// otherwise as it comes.
func readSecret(ctx context.Context, prompt string) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, 64<<10)) }
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(fd, state) //nolint:errcheck // an interrupt must not leave echo off, and there is no other remedy
		defer fmt.Fprintln(os.Stderr)
		fmt.Fprint(os.Stderr, prompt+": ")
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var secret []byte
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimPrefix(string(secret), "\ufeff"), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// rows writes a table, or says that there is nothing in it.
func rows[T any](p *page, items []T, empty string, head []string, cells func(T) []string) {
	if len(items) == 0 {
		p.line("%s", empty)
		return
	}
	if head != nil {
		p.row(head...)
	}
	for _, item := range items {
		p.row(cells(item)...)
	}
}

// moment gives the time of day, with the date unless that is today.
func moment(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

func short(text string) string { return ansi.Truncate(theme.Line(text), 48, "…") }
