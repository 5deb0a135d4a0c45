package runner

import (
	"os/exec"

	"correo/agents/runner/tool"
)

// Preset is a coding tool that Correo knows how to run.
type Preset struct {
	Name      string `json:"name"` // also its program's
	Title     string `json:"title"`
	Installed bool   `json:"installed"` // on PATH
}

// Presets lists the tools.
func Presets() (all []Preset) {
	for _, t := range tool.All() {
		_, err := exec.LookPath(t.Name)
		all = append(all, Preset{t.Name, t.Title, err == nil})
	}
	return all
}

// PresetNames lists the names that config.yaml knows the tools by.
func PresetNames() (names []string) {
	for _, t := range tool.All() {
		names = append(names, t.Name)
	}
	return names
}
