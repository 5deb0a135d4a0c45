package mailtest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// QuietPort returns a free port for a program that cannot pick its own. It lies
// below the range that the system hands out, so no other test is given it meanwhile.
func QuietPort(t testing.TB) int {
	for range 100 {
		port := 12000 + rand.IntN(20000)
		if l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			l.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}
