package tool

import (
	"path/filepath"

	"correo/agents/sandbox"
)

// goose has no preset. It runs as an ACP agent, and a private sandbox needs its files.
var goose = Tool{Name: "goose", Title: "goose", SignIn: "goose configure", Files: gooseFiles}

func gooseFiles(s *Setup) sandbox.ToolFiles {
	return sandbox.ToolFiles{
		Settings: []string{filepath.Join(s.Sandbox.Env.Folder("XDG_CONFIG_HOME", ".config"), "goose/*")},
		Sessions: []string{filepath.Join(s.Sandbox.Env.Folder("XDG_DATA_HOME", ".local/share"), "goose/sessions")},
	}
}
