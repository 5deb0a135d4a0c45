package control

import (
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
)

// The server's operator is a second client, whose socket refuses each call with the call's name.
func TestEveryActionCrossesTheSocketAsItself(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	listen := func(name string) *Server {
		s, err := Listen(filepath.Join(t.TempDir(), name))
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	front, back := listen("front"), listen("back")
	defer back.Close()
	running.Go(func() { front.Serve(ctx, "", Client{Socket: back.path}, func(int) bool { return false }) })
	running.Go(func() {
		for conn, err := back.listener.Accept(); err == nil; conn, err = back.listener.Accept() {
			refuseByName(conn)
		}
	})

	client := reflect.ValueOf(Client{Socket: front.path})
	for method := range reflect.TypeFor[Operator]().Methods() {
		in := []reflect.Value{reflect.ValueOf(ctx)}
		if method.Type.NumIn() > 1 {
			in = append(in, reflect.Zero(method.Type.In(1)))
		}
		if err, _ := reflect.TypeAssert[error](client.MethodByName(method.Name).Call(in)[1]); err == nil || err.Error() != method.Name {
			t.Errorf("%s arrived as %v", method.Name, err)
		}
	}
}

func refuseByName(conn net.Conn) {
	defer conn.Close()
	var req callRequest
	if json.NewDecoder(conn).Decode(&req) == nil {
		_ = json.NewEncoder(conn).Encode(callResponse{Error: req.Action}) // a lost one fails the test
	}
}
