package runner

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"correo/agents/sandbox/proxy/proxytest"
)

const names = proxytest.Public + " listed.example a.docs.example other.example registry.example\n" +
	"127.0.0.1 loop.docs.example loop.example\n::1 six.docs.example\n" + proxytest.Own + " own.docs.example"

// site says which host was asked for, and sends /away to another.
var site = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/away" {
		http.Redirect(w, r, "http://other.example/", http.StatusFound)
		return
	}
	fmt.Fprintf(w, "served %s%s", r.Host, r.Header.Get("X-Forwarded-For"))
})

func limited(script string, hosts ...string) Spec {
	spec := shell("exec 2>&1; " + script + "; echo .")
	spec.Sandbox.Private = true
	spec.Network = Network{Limited: true, Asks: true, Hosts: hosts}
	return spec
}

func TestATurnReachesOnlyItsHosts(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	for _, address := range []string{":80", ":8080", ":11434"} {
		proxytest.Serve(t, address, site)
	}
	r := newRunner(t)
	const unlisted, private = "not among this agent's hosts", "leads to a private address"
	const viaProxy = "--noproxy '' "
	for args, want := range map[string]string{
		"http://listed.example/":                          "served listed.example.",
		"-p http://listed.example/":                       "served listed.example.",
		"http://LISTED.Example./":                         "served",
		"-p http://A.Docs.Example./":                      "served",
		"http://listed.example:8080/":                     unlisted,
		"http://other.example/":                           "Correo refused other.example: it is " + unlisted,
		"-v -p http://other.example/":                     "403 Correo refused other.example",
		"-L http://listed.example/away":                   unlisted,
		"-H 'Host: other.example' http://listed.example/": "served listed.example",
		"http://" + proxytest.Public + "/":                unlisted,
		"http://" + proxytest.Public + ":8080/":           "served",
		viaProxy + "'http://[::1]/'":                      unlisted,
		viaProxy + "'http://[::ffff:127.0.0.1]:8080/'":    unlisted,
		"'http://[::1]:8080/'":                            "served [::1]:8080",
		"http://loop.docs.example/":                       private,
		"-v -p http://six.docs.example/":                  private,
		"http://own.docs.example/":                        private,
		"http://loop.example/":                            "served loop.example",
		"http://127.0.0.1:11434/":                         "served 127.0.0.1:11434",
		"http://127.0.0.1:8080/":                          "Failed to connect",
		"--noproxy '*' http://listed.example/":            "Failed to connect",
	} {
		spec := limited("curl -sS "+args, "listed.example", "*.docs.example", "loop.example", proxytest.Public+":8080", "127.0.0.1:11434", "[::1]:8080")
		if answer := succeed(t, r, spec, Turn{}).Answer; !strings.Contains(answer, want) {
			t.Errorf("curl %s: want %q in:\n%s", args, want, answer)
		}
	}
}

func TestAnOpenedHostIsPublicAndRefusalsAreReported(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	proxytest.Serve(t, ":80", site)
	var steps []string
	turn := Turn{ByMail: true, Opened: []string{"other.example", "loop.example"}, Progress: func(line string) { steps = append(steps, line) }}
	spec := limited("curl -s other.example loop.example listed.example listed.example:443")
	result := succeed(t, newRunner(t), spec, turn)
	contains(t, result.Answer, "served other.example", "/open HOST")
	contains(t, fmt.Sprint(result.Activity.RefusedHosts), "[{loop.example true false} {listed.example false false}]")
	contains(t, strings.Join(steps, "\n"), "reached other.example", "refused listed.example")

	contains(t, succeed(t, newRunner(t), spec, Turn{}).Answer, "the operator can list it")
	spec.Network.Asks = false
	lacks(t, succeed(t, newRunner(t), spec, turn).Answer, "served")
}

func TestATurnHasANetworkOfItsOwn(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	proxytest.Serve(t, "127.0.0.1:7465", site)
	proxytest.Serve(t, "127.0.0.1:3000", http.NotFoundHandler())
	queries, err := net.ListenPacket("udp", ":53")
	if err != nil {
		t.Fatal(err)
	}
	defer queries.Close()
	ownServer := `node -e 'require("http").createServer((q, a) => a.end("its own")).listen(3000, async () => {
		console.log(await (await fetch("http://127.0.0.1:3000")).text()); process.exit() })'`
	for _, private := range []bool{true, false} {
		spec := limited("curl -sS $CORREO_API; getent hosts secret.example; bash -c 'echo x > /dev/udp/127.0.0.1/53'; ls /proc/self/fd/4; " + ownServer)
		spec.Sandbox.Private = private
		contains(t, succeed(t, newRunner(t), spec, Turn{API: "http://127.0.0.1:7465"}).Answer, "served 127.0.0.1:7465", "its own", "No such file")
	}
	if _, err := queries.WriteTo([]byte("ours"), &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 53}); err != nil {
		t.Fatal(err)
	}
	first := make([]byte, 512)
	if n, _, err := queries.ReadFrom(first); err != nil || string(first[:n]) != "ours" {
		t.Errorf("a turn's packet came out: %q, %v", first[:n], err)
	}

	var ports string
	spec := limited("true")
	spec.Command = []string{"sh", "-c", "echo $HTTP_PROXY >&2; echo done"}
	succeed(t, newRunner(t), spec, Turn{Progress: func(string) { ports = read(t, "/proc/net/tcp") }})
	if listening := strings.Count(ports, " 0A "); listening != 2 {
		t.Errorf("beside the test's two, ports were open on the machine:\n%s", ports)
	}
	checked, err := newRunner(t).Check(t.Context(), spec, []string{"curl", "-s", "http://listed.example"})
	contains(t, fmt.Sprint(checked.Output, err), "Correo refused listed.example")
}

func TestTheOperatorsProxyIsHonoured(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	proxytest.Serve(t, "127.0.0.1:3128", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		said := fmt.Sprintf("upstream %s %s %v\n", r.Method, r.Host, r.Header.Get("Proxy-Authorization") != "")
		if r.Method != http.MethodConnect {
			fmt.Fprint(w, said)
			return
		}
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if _, err := http.ReadRequest(buffered.Reader); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(said), said)
		}
	}))
	proxytest.Serve(t, ":80", site)
	t.Setenv("HTTP_PROXY", "http://olive:hunter2@127.0.0.1:3128")
	t.Setenv("HTTPS_PROXY", "http://olive:hunter2@127.0.0.1:3128")
	t.Setenv("NO_PROXY", "listed.example")
	spec := limited("cat /proc/*/environ; curl -s inside.example listed.example other.example unknown.docs.example; curl -sp inside.example a.docs.example",
		"inside.example", "listed.example", "*.docs.example")
	spec.Env = []string{"HTTPS_PROXY"}
	answer := succeed(t, newRunner(t), spec, Turn{}).Answer
	contains(t, answer, "upstream GET inside.example true", "upstream CONNECT inside.example:80 true", "upstream CONNECT "+proxytest.Public+":80",
		"served listed.example", "refused other.example", "cannot be checked from here")
	lacks(t, answer, "hunter2", "HTTPS_PROXY=[", ":3128")
}

func TestAScriptWithoutAnInterpreterRunsBehindTheProxy(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	spec := limited("")
	spec.Dir = t.TempDir()
	spec.Command = []string{filepath.Join(spec.Dir, "agent")}
	if err := os.WriteFile(spec.Command[0], []byte("echo it ran"), 0o700); err != nil {
		t.Fatal(err)
	}
	contains(t, succeed(t, newRunner(t), spec, Turn{}).Answer, "it ran")
}

func TestWithoutASandboxALimitedAgentRefusesToRun(t *testing.T) {
	r := newRunner(t)
	r.unconfined = true
	spec := limited("true")
	spec.Sandbox.Private = false
	contains(t, fail(t, r, spec, Turn{}).Detail, "its network is limited, but")
}
