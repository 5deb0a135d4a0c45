package tool

import (
	"strconv"
	"strings"

	"github.com/google/shlex"

	"correo/agents/base/lazyregexp"
)

// Command is a shell command that a tool has reported.
type Command struct {
	Line   string `json:"line"`
	Ending Ending `json:"ending"`
	Status int    `json:"status,omitempty"` // of one that has failed, if the tool tells it

	id string
}

// Ending is what became of a command.
type Ending string

// The endings.
const (
	Unfinished Ending = "unfinished"
	Succeeded  Ending = "succeeded"
	Failed     Ending = "failed"
	Refused    Ending = "refused"
	Ran        Ending = "ran" // and the tool does not tell how that went
)

// maxCommands bounds those that are kept of one run. The latest count for most.
const maxCommands = 200

// StartCommand notes a command under the id of its call, unless that is known.
func (o *Outcome) StartCommand(id, line string) {
	if line == "" || o.command(id) != nil {
		return
	}
	o.Commands = append(o.Commands, Command{Line: line, Ending: Unfinished, id: id})
	o.Commands = o.Commands[max(0, len(o.Commands)-maxCommands):]
}

// EndCommand notes how a call has ended, if it was a command that was let run.
func (o *Outcome) EndCommand(id string, ending Ending) {
	if c := o.command(id); c != nil && c.Ending != Refused {
		c.Ending = ending
	}
}

// ExitCommand is [Outcome.EndCommand] for a known exit status.
func (o *Outcome) ExitCommand(id string, status int) {
	if status == 0 {
		o.EndCommand(id, Succeeded)
		return
	}
	o.EndCommand(id, Failed)
	if c := o.command(id); c != nil {
		c.Status = status
	}
}

// exitInText is how the tools word a status at the start or the end of a command's output.
var exitInText = lazyregexp.New(`\AExit code (\d+)|Command exited with code:? (\d+)\s*\z`)

// FailCommand notes a call that has failed, with the status that its result names.
func (o *Outcome) FailCommand(id, result string) {
	o.EndCommand(id, Failed)
	if match := exitInText().FindStringSubmatch(result); match != nil {
		status, _ := strconv.Atoi(match[1] + match[2])
		o.ExitCommand(id, max(status, 1))
	}
}

func (o *Outcome) command(id string) *Command {
	for i := range o.Commands {
		if o.Commands[i].id == id {
			return &o.Commands[i]
		}
	}
	return nil
}

// WithoutShell takes a command out of the `bash -lc` that Codex puts around it.
func WithoutShell(line string) string {
	words, err := shlex.Split(line)
	if err != nil || len(words) != 3 || !strings.HasSuffix(words[0], "sh") || words[1] != "-lc" && words[1] != "-c" {
		return line
	}
	return words[2]
}
