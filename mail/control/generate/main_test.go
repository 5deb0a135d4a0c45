package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheSocketIsUpToDate(t *testing.T) {
	want, err := generate(filepath.Join("..", source))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join("..", target)); !bytes.Equal(got, want) {
		t.Errorf("%s is out of date; run `go generate ./mail/control`", target)
	}
}
