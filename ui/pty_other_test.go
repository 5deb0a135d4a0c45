//go:build unix && !linux

package ui

import "github.com/creack/pty"

var openPty = pty.Open
