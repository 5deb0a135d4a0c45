package history

import "testing"

func TestTheGistOfACauseIsItsError(t *testing.T) {
	const failed = "stopped with an error: exit status 1\n"
	for _, c := range []struct{ cause, want string }{
		{"turns_per_day (200)", "turns_per_day (200)"},
		{"stopped with an error: exit status 3", "stopped with an error: exit status 3"},
		{
			failed + "Traceback (most recent call last):\nFile \"a.py\", line 2, in main\nconnect()\nRuntimeError: staging-3 refused",
			"RuntimeError: staging-3 refused",
		},
		{failed + "throw err\n^\nTypeError: x is not a function\nat main (a.js:1:1)\nNode.js v22.1.0", "TypeError: x is not a function"},
		{failed + "panic: index out of range\ngoroutine 1 [running]:\nmain.main()\n/src/main.go:8 +0x1d", "panic: index out of range"},
		{failed + "copying\ncp: cannot stat 'a': No such file", "cp: cannot stat 'a': No such file"},
		{"stopped with an error: the plan is used up\nexit status 1\nloading", "the plan is used up"},
		{"did not finish within 15m: compiling\nlinking", "did not finish within 15m: linking"},
	} {
		if got := Gist(c.cause); got != c.want {
			t.Errorf("the gist of %q is %q, want %q", c.cause, got, c.want)
		}
	}
}
