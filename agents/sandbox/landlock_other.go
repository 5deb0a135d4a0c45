//go:build !linux

package sandbox

// Only Linux has abstract sockets, or a sandbox.

func canBlockAbstractSockets() bool { return true }

func blockAbstractSockets() error { return nil }
