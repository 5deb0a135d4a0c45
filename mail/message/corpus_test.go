package message_test

import (
	"os"
	"path/filepath"
	"testing"

	"correo/mail/message"
)

// corpus returns the files of a public corpus by name, and skips without it.
func corpus(t *testing.T, glob string) map[string][]byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "corpora", glob))
	if len(paths) == 0 {
		t.Skipf("no corpus at ../shared/corpora/%s", glob)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = data
	}
	return files
}

func TestCorpusOfBouncesIsAutomatic(t *testing.T) {
	files, caught := corpus(t, "bounces/*.eml"), 0
	for name, raw := range files {
		h, err := message.ReadHeader(raw)
		if _, ok := h.Automatic(); ok {
			caught++
		} else {
			t.Logf("missed %s: %q from %q (%v)", name, h.Subject(), h.Get("From"), err)
		}
	}
	t.Logf("%d of %d are known as automatic", caught, len(files))
	if caught*100 < len(files)*98 {
		t.Error("that is under 98%")
	}
}
