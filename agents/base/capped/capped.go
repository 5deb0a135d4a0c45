// Package capped keeps the start of a program's output, however much it writes.
package capped

// Buffer keeps the first Limit bytes that are written to it, and discards the rest.
type Buffer struct {
	Limit int
	// OnOverflow, if set, is called whenever something is discarded.
	OnOverflow func()

	kept       []byte
	overflowed bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	fits := min(len(p), b.Limit-len(b.kept))
	b.kept = append(b.kept, p[:fits]...)
	if fits == len(p) {
		return len(p), nil
	}
	b.overflowed = true
	if b.OnOverflow != nil {
		b.OnOverflow()
	}
	return len(p), nil
}

// Bytes returns what was kept.
func (b *Buffer) Bytes() []byte { return b.kept }

func (b *Buffer) String() string { return string(b.kept) }

// Overflowed reports whether anything was discarded.
func (b *Buffer) Overflowed() bool { return b.overflowed }
