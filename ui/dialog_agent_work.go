package ui

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/runner/tool"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/ui/widget"
)

// The choices of the row "Works".
const (
	inTheFolder = "in the folder itself"
	inClones    = "in a clone per conversation"
)

// workChoice is the one row that sets an agent up for coding tasks: full access, a private sandbox, a limited network, clones and /push.
type workChoice struct {
	*widget.Input
	folder string // that the offer is, or will be, about
	offer  workspace.Offer
	loader loader
}

func (f *agentForm) addWorkRow(hasFolder func() bool) {
	f.work.Input = &widget.Input{
		Label: "Works", Options: []string{inTheFolder, inClones},
		When: func() bool { return hasFolder() && (f.canOfferClones() || f.base.Clones()) },
	}
	if f.base.Clones() {
		f.work.With(inClones)
	}
	f.describeWork()
	f.form.Inputs = append(f.form.Inputs, f.work.Input)
	f.changed = f.inspectFolder
}

func (f *agentForm) canOfferClones() bool {
	return f.work.offer.Repository && f.m.status.Confinement.Sandboxed
}

func (f *agentForm) worksInClones() bool { return f.work.When() && f.work.Choice() == inClones }

// setsUpCoding reports whether the row stands for the access and the sandbox too. An agent that has clones already keeps its own.
func (f *agentForm) setsUpCoding() bool { return f.worksInClones() && !f.base.Clones() }

// inspectFolder finds out whether the folder is a repository, each time that it is another.
func (f *agentForm) inspectFolder() tea.Cmd {
	folder := f.dir.Text()
	if folder == f.work.folder {
		return nil
	}
	f.work.folder = folder
	return load(f.m, &f.work.loader, with(f.m.Operator.InspectFolder, folder), func(offer workspace.Offer) {
		f.work.offer = offer
		f.describeWork()
		isNew := f.purpose == firstAgent || f.purpose == newAgent
		if isNew && f.canOfferClones() && f.access.When() && f.access.Choice() == string(tool.Read) {
			f.work.With(inClones)
		}
	})
}

func (f *agentForm) describeWork() {
	f.work.Hint = "A clone is recommended for coding. The agent may do anything to it, in a private sandbox, and your repository stays as it is. " +
		"Each answer has the patch"
	if remote := f.work.offer.Remote; remote != "" {
		f.work.Hint += ", and replying /push publishes its branch to " + remote
	}
	f.work.Hint += "."
	if f.m.status.Confinement.LimitsNetwork && !f.base.Clones() {
		f.work.Hint += " Beyond its model, it reaches only the hosts that you or a sender allow."
	}
}

func (f *agentForm) readWork(a *config.Agent) {
	if !f.worksInClones() {
		a.DropWorkspace()
	}
	if !f.setsUpCoding() {
		return
	}
	a.Workspace = config.WorkspaceClone
	a.Push = f.work.offer.Remote
	a.Sandbox = config.SandboxPrivate
	if f.m.status.Confinement.LimitsNetwork {
		a.Network = cmp.Or(a.Network, config.NetworkAsk)
	}
	if a.Preset != "" {
		a.Access = string(tool.Full)
	}
}
