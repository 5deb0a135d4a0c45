package message

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
)

// The standard library's decoders stop at the first fault. These go on, so that
// a stray byte costs a character and not the rest of the message.

// decodeBase64 skips what is not base64, and starts afresh after padding.
func decodeBase64(data []byte) []byte {
	out := make([]byte, 0, len(data)*3/4)
	run := make([]byte, 0, min(len(data), 4096))
	flush := func() {
		out, _ = base64.RawStdEncoding.AppendDecode(out, run) // only a lone last character can fail
		run = run[:0]
	}
	for _, c := range data {
		if isBase64(c) {
			run = append(run, c)
		}
		if c == '=' || len(run) == 4096 {
			flush()
		}
	}
	flush()
	return out
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

// decodeQuotedPrintable leaves an "=" that escapes nothing as it is. It keeps
// spaces at the ends of lines, on which format=flowed depends.
func decodeQuotedPrintable(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for {
		before, after, found := bytes.Cut(data, []byte("="))
		if out = append(out, before...); !found {
			return out
		}
		var b [1]byte
		if rest := bytes.TrimLeft(after, " \t\r"); len(rest) == 0 || rest[0] == '\n' {
			data = bytes.TrimPrefix(rest, []byte("\n"))
		} else if n, _ := hex.Decode(b[:], after[:min(2, len(after))]); n == 1 {
			out, data = append(out, b[0]), after[2:]
		} else {
			out, data = append(out, '='), after
		}
	}
}
