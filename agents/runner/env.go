package runner

import (
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"correo/agents/runner/tool"
)

// inherited are the variables that locate files and set the locale. None holds a
// secret.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NO_PROXY", "no_proxy",
	"CORREO_HOME", // so that `correo` in a turn finds this engine, which refuses it
}

var inheritedOnWindows = []string{
	"SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "TEMP", "TMP",
	"USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "ProgramData", "ProgramFiles",
}

// proxies are inherited unless they hold a password.
var proxies = []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}

func inheritedByAll() []string {
	names := slices.Clone(inherited)
	if runtime.GOOS == "windows" {
		names = append(names, inheritedOnWindows...)
	}
	for _, name := range proxies {
		if !holdsPassword(name) {
			names = append(names, name)
		}
	}
	return names
}

func holdsPassword(proxy string) bool { return strings.Contains(os.Getenv(proxy), "@") }

// Inherited names the variables that turns take from this process, for any tool. A
// service needs the same ones. withheld are the proxies that hold a password.
func Inherited() (names, withheld []string) {
	names = inheritedByAll()
	for _, t := range tool.All() {
		names = append(names, t.Env...)
	}
	for _, name := range proxies {
		if holdsPassword(name) {
			withheld = append(withheld, name)
		}
	}
	return names, withheld
}

func (j *job) buildEnv() error {
	j.Sandbox.Env = []string{"TERM=dumb", "NO_COLOR=1", "PWD=" + j.Sandbox.Dir}
	j.Sandbox.Env.Inherit(inheritedByAll()...)
	for _, name := range j.spec.Env {
		value, err := j.runner.lookup(name)
		if err != nil {
			return err
		}
		j.log.addSecret(value)
		j.Sandbox.Env.Set(name, value)
	}
	j.bypassProxy()
	j.Sandbox.Env.Set("CORREO_AGENT", j.spec.Name)
	j.Sandbox.Env.Set("CORREO_THREAD", j.turn.Thread)
	j.Sandbox.Env.Set("CORREO_SENDER", j.turn.Sender)
	j.Sandbox.Env.Set("CORREO_ATTACHMENTS", j.MailPath(tool.AttachmentsDir))
	j.Sandbox.Env.Set("CORREO_FILES", j.MailPath(tool.FilesDir))
	j.Sandbox.Env.Set("CORREO_OUTBOX", j.MailPath(tool.OutboxDir))
	j.Sandbox.Env.Set("CORREO_HISTORY", j.Path(historyFile))
	j.Sandbox.Env.Set("CORREO_API", j.turn.API)
	j.Sandbox.Env.Set("CORREO_TOKEN", j.turn.Token)
	return nil
}

// bypassProxy keeps requests to Correo, which carry the turn's token, from a proxy.
func (j *job) bypassProxy() {
	proxied := func(name string) bool { return j.Sandbox.Env.Get(name) != "" }
	if !slices.ContainsFunc(slices.Concat(proxies, []string{"ALL_PROXY", "all_proxy"}), proxied) {
		return
	}
	hosts := strings.FieldsFunc(j.Sandbox.Env.Get("NO_PROXY")+","+j.Sandbox.Env.Get("no_proxy"), func(r rune) bool { return r == ',' || r == ' ' })
	hosts = append(hosts, "127.0.0.1", "localhost")
	if api, err := url.Parse(j.turn.API); err == nil && api.Hostname() != "" {
		hosts = append(hosts, api.Hostname())
	}
	if slices.Contains(hosts, "*") { // which means every host only when it stands alone
		hosts = []string{"*"}
	}
	slices.Sort(hosts)
	list := strings.Join(slices.Compact(hosts), ",")
	j.Sandbox.Env.Set("NO_PROXY", list)
	j.Sandbox.Env.Set("no_proxy", list)
}

func (r *Runner) lookup(name string) (string, error) {
	lookup := r.Lookup
	if lookup == nil {
		lookup = os.LookupEnv
	}
	value, ok := lookup(name)
	if !ok {
		return "", fmt.Errorf("%[1]s has no value; run `correo secret set %[1]s`, or set it in the engine's environment", name)
	}
	return value, nil
}
