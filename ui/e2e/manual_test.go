package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"correo/mail/mailtest"
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	mailtest.Must(t, err)
	link, heading := regexp.MustCompile(`\]\(([\w./]*\.md|[\w./]*/\w+\.gif|)(#[\w-]+)?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	anchor := strings.NewReplacer(" ", "-", ",", "")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		mailtest.Must(t, err)
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target := text
			if m[1] != "" {
				target, _ = os.ReadFile(filepath.Join(filepath.Dir(page), m[1])) // a missing one is empty
			}
			found := len(target) > 0 && m[2] == ""
			for _, h := range heading.FindAllStringSubmatch(string(target), -1) {
				found = found || "#"+anchor.Replace(strings.ToLower(strings.TrimSpace(h[1]))) == m[2]
			}
			if !found {
				t.Errorf("%s links to %s%s", filepath.Base(page), m[1], m[2])
			}
		}
	}
}
