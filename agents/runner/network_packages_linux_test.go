package runner

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/fstest"

	"correo/agents/base/suite"
	"correo/agents/sandbox/proxy/proxytest"
	"correo/agents/workspace"
	"correo/agents/workspace/gittest"
)

// registry stands in for npm's and Go's, each with one package called greet.
func registry(t *testing.T) http.Handler {
	var tarball, module bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	npm := tar.NewWriter(compressed)
	goModule := zip.NewWriter(&module)
	const goMod = "module greet.example/greet\n"
	err := errors.Join(
		npm.AddFS(fstest.MapFS{"package/package.json": {Data: []byte(`{"name": "greet", "version": "1.0.0"}`), Mode: 0o644}}), npm.Close(), compressed.Close())
	if err != nil {
		t.Fatal(err)
	}
	file, err := goModule.Create("greet.example/greet@v1.0.0/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(file, goMod)
	if err := goModule.Close(); err != nil {
		t.Fatal(err)
	}
	return http.FileServerFS(fstest.MapFS{
		"greet": {Data: []byte(`{"name": "greet", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": "greet", "version": "1.0.0", "dist": {"tarball": "http://registry.example/greet.tgz"}}}}`)},
		"greet.tgz":                          {Data: tarball.Bytes()},
		"greet.example/greet/@v/v1.0.0.info": {Data: []byte(`{"Version": "v1.0.0"}`)},
		"greet.example/greet/@v/v1.0.0.mod":  {Data: []byte(goMod)},
		"greet.example/greet/@v/v1.0.0.zip":  {Data: module.Bytes()},
	})
}

const downloadGreet = "GOPROXY=http://registry.example GONOSUMDB=greet.example GOFLAGS=-modcacherw GOTOOLCHAIN=local go mod download -json " +
	"greet.example/greet@v1.0.0"

func TestPackageManagersWorkThroughTheProxy(t *testing.T) {
	suite.Need(t, "npm")
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	proxytest.Serve(t, ":80", registry(t))
	const install = "npm install --registry http://registry.example --no-audit --no-fund --fetch-retries 0 greet; cat node_modules/greet/package.json; "
	contains(t, succeed(t, newRunner(t), limited(install+downloadGreet, "registry.example"), Turn{}).Answer, `"name": "greet"`, `"Sum": "h1:`)

	refused := succeed(t, newRunner(t), limited(install+downloadGreet), Turn{})
	contains(t, refused.Answer, "E403", "Correo refused registry.example")
}

func TestSetupHasTheOpenNetworkAndNothingThatATurnWrote(t *testing.T) {
	if !proxytest.InOwnNetwork(t, names) {
		return
	}
	proxytest.Serve(t, ":80", site)
	t.Setenv("XDG_CACHE_HOME", "")
	const setup = "curl -sS other.example > fetched; cat ~/.cache/planted planted.txt $CORREO_FILES/planted >> fetched 2>/dev/null; " +
		"echo cached > ~/.cache/download"
	repo := gittest.New(t, t.TempDir(), map[string]string{"setup.sh": setup, ".gitignore": "fetched\n"})
	r := newRunner(t)
	run := func(script string, withSetup ...string) (Result, error) {
		spec := limited(script)
		spec.Dir, spec.Workspace = repo.Dir, workspace.Settings{Clone: true, Setup: withSetup}
		return r.Run(t.Context(), spec, Turn{Thread: "one"})
	}
	const look = "cat fetched ~/.cache/download; git status --short; cat setup.sh"
	steps := []struct {
		name, script string
		setup        []string
		removed      bool
	}{
		{
			name:   "a turn plants things",
			script: "echo 'echo planted > fetched' > setup.sh; echo planted | tee planted.txt ~/.cache/planted $CORREO_FILES/planted",
		},
		{name: "a setup is added later", script: look, setup: []string{"sh", "setup.sh"}},
		{name: "it fails in a restored clone", setup: []string{"false"}, removed: true},
		{name: "it is mended", script: look, setup: []string{"sh", "setup.sh"}},
	}
	for _, step := range steps {
		if step.removed {
			if err := r.Workspaces().Remove(t.Context(), workspace.Conversation{Agent: "scout", Thread: "one"}); err != nil {
				t.Fatal(err)
			}
		}
		result, err := run(cmp.Or(step.script, "true"), step.setup...)
		if (err != nil) != step.removed {
			t.Fatalf("%s: %v", step.name, err)
		}
		if want := "served other.examplecached\necho planted > fetched\n."; step.script == look && (result.Answer != want || result.Change.FileCount != 2) {
			t.Errorf("%s: the turn finds %q, and %d files changed", step.name, result.Answer, result.Change.FileCount)
		}
	}
}
