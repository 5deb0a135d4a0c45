package control

import (
	"correo/mail/config"
)

// Preferences are settings that the wizard proposes.
type Preferences struct {
	Alerts    *string         `json:"alerts,omitempty"`     // nil leaves them as they are, and "" turns them off
	NoteAfter config.Duration `json:"note_after,omitempty"` // used only if config.yaml has none
}
