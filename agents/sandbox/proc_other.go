//go:build unix && !linux && !darwin

package sandbox

// Here a turn's processes are known by their session alone.

func markProcess(int, uint64) {}

func isMarked(int) bool { return false }

func parentOf(int) int { return 0 }

func hasEnv(int, string) bool { return false }
