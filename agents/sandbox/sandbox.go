// Package sandbox runs a turn's program, decides what that sees of this machine, and ends all
// that it has started, also when the engine is killed.
//
// On Linux with bubblewrap a program cannot see Correo's own files or other agents' folders, and in
// a private sandbox it cannot see the operator's. [Confinement] says what holds on this machine.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"correo/agents/base/fileutil"
	"correo/agents/base/remedy"
	"correo/agents/sandbox/proxy"
)

// Settings are what a turn sees of the operator's files. With the zero value it
// sees all but Correo's own.
type Settings struct {
	// Private gives the turn an empty home, which is thrown away, and makes the
	// rest of the system read-only. Without bubblewrap the turn fails.
	Private bool
	// Read and Write are further paths that a private turn may read, or change.
	Read, Write []string
}

// ToolFiles are a coding tool's own files, which a private sandbox treats by kind.
type ToolFiles struct {
	Folders   []string // hold the rest, and start empty as the home does
	Settings  []string // patterns; a file is copied, and a folder is read-only
	SignIn    []string // copied, and renewed tokens are copied back
	Sessions  []string // folders of the agent's own, kept between its turns
	Programs  []string // what it runs, besides its own program
	Approvals []string // folders that are hidden in any sandbox
}

// Sandbox is where one turn runs.
type Sandbox struct {
	Settings
	Dir     string // where the program runs
	Scratch string // the turn's own folder
	Mail    string // the conversation's files, if the turn has any
	Store   string // if Dir is a conversation's clone, the repository that holds its history
	Own     string // the agent's folder under Work
	Env     Env
	Files   ToolFiles

	Work      string   // holds a folder for each agent
	Hide      []string // Correo's own folders and files
	OtherDirs []string // where the agents work

	// A private sandbox with Caches is fit for development. It keeps the agent's package caches
	// in that folder, shows the toolchains on PATH, and gives git the Identity.
	Caches   string
	Identity Identity

	// Proxy, if set, is the program's only network. Offline gives it none, where that can be done.
	Proxy   *proxy.Proxy
	Offline bool

	SSHAgent  bool // the operator has named SSH_AUTH_SOCK for this agent
	ReadsOnly bool // its program cannot change the project, which so needs no guarding
	Off       bool // lets tests run as on a system without bubblewrap

	// Warn reports what the operator should know of the turn.
	Warn func(line string)

	overtaken bool // see [Sandbox.SignInOvertaken]
}

// HomeInfix follows a turn's name in that of its private home, which lies beside its own folder.
const HomeInfix = ".home-"

// confine wraps a command line in the sandbox, where there is one. The caller
// must call release once the program has ended.
func (s *Sandbox) confine(argv []string) (_ []string, release func(), err error) {
	release = func() {}
	if s.Proxy != nil && (s.Off || !probed().LimitsNetwork) {
		return nil, nil, cmp.Or(CanLimitNetwork(), errors.New("its network is limited, but there is no sandbox"))
	}
	if s.Off || !probed().Sandboxed {
		return argv, release, s.checkUnconfined()
	}
	v := view{rootDir: {visibility: writable}}
	if s.Private {
		release, err = s.privateView(v, argv)
	} else {
		err = s.sharedView(v, argv)
	}
	if err != nil {
		return nil, nil, err
	}
	network := s.cutNetwork(v)
	if s.Proxy != nil {
		argv = s.throughProxy(argv)
	}
	return slices.Concat([]string{probed().bwrap}, v.rootMount(), isolation, network, gpus(), v.mounts(), []string{"--chdir", s.Dir, "--"}, argv), release, nil
}

// checkUnconfined refuses a turn whose limits only the sandbox can keep.
func (s *Sandbox) checkUnconfined() error {
	if s.Private {
		return noPrivateSandbox()
	}
	for _, path := range s.Files.Approvals {
		if entries, _ := os.ReadDir(path); len(entries) > 0 {
			return remedy.Wrap(fmt.Errorf("the approvals in %s would run commands without asking, and there is no sandbox to hide them", path),
				"remove them, or choose another level of access")
		}
	}
	return nil
}

func noPrivateSandbox() error {
	return remedy.Wrap(fmt.Errorf("its sandbox is private, but %s", cmp.Or(probed().why, "there is no sandbox")),
		"%s, or set the agent's sandbox to shared", cmp.Or(probed().Remedy, "install bubblewrap"))
}

// Unready returns why no turn could run with these settings on this machine.
func (s Settings) Unready() error {
	if s.Private && !probed().Sandboxed {
		return noPrivateSandbox()
	}
	for _, path := range slices.Concat(s.Read, s.Write) {
		if _, err := fileutil.Resolve(fileutil.ExpandHome(path)); err != nil {
			return missingSandboxPath(path)
		}
	}
	return nil
}

// Gap returns what these settings promise and this machine cannot keep, or nil.
func (s Settings) Gap() error {
	if s.Private && probed().Sandboxed && os.Getenv("DISPLAY") != "" && !canBlockAbstractSockets() {
		return remedy.New("this system cannot keep a private turn from the X11 display's abstract socket",
			"use Linux 6.12 or later with Landlock, or start the X server with `-nolisten local`")
	}
	return nil
}
