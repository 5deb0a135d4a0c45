package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/runner"
	"correo/agents/sandbox"
	"correo/agents/store"
	"correo/agents/workspace"
	"correo/mail/account"
	"correo/mail/account/signin"
	"correo/mail/carrier/sending"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/health"
	"correo/mail/listen"
	"correo/mail/watch"
)

// Diagnostics is the doctor.
type Diagnostics struct{ parts Examined }

// Examined are the parts that the doctor looks at.
type Examined struct {
	Settings    *settings.Live
	Credentials *account.Credentials
	DB          *store.DB
	Sending     *sending.Monitor
	Listeners   *listen.Listeners
	Problems    *health.List
	Runner      *runner.Runner
	Running     Running
	Polls       func() bool // the engine has found that it must look for new mail
}

// NewDiagnostics joins those actions to their parts.
func NewDiagnostics(parts Examined) *Diagnostics { return &Diagnostics{parts} }

// findings collects the doctor's checks.
type findings []control.Check

func (f *findings) pass(name, format string, args ...any) {
	*f = append(*f, control.Check{Name: name, Result: control.Pass, Detail: fmt.Sprintf(format, args...)})
}

func (f *findings) warn(name, detail, remedy string) {
	*f = append(*f, control.Check{Name: name, Result: control.Warn, Detail: detail, Remedy: remedy})
}

// fail records an error with its own remedy, or if it has none with the one given.
func (f *findings) fail(name string, err error, otherwise string) {
	cause, step := remedy.Split(err)
	*f = append(*f, control.Check{Name: name, Result: control.Fail, Detail: cause, Remedy: cmp.Or(step, otherwise)})
}

func (o *Diagnostics) Doctor(ctx context.Context) ([]control.Check, error) {
	s := o.parts.Settings.Fresh(ctx)
	var f findings
	if !o.parts.Running() {
		f.warn("engine", "not running, so mail waits", "run `correo` or `correo serve`, or keep it running with `correo service install`")
	} else {
		f.pass("engine", "running, with agents served at %s", o.parts.Listeners.Addresses().API)
	}
	if err := o.parts.DB.Check(ctx); err != nil {
		f.fail("database", err, "restore it from a backup")
	} else {
		f.pass("database", "%s is sound", o.parts.Settings.Get().Home.Database())
	}
	if s.Mailbox.Address == "" {
		f.fail("mailbox", account.ErrNoMailbox, "")
	} else {
		o.checkMailbox(ctx, s, &f)
		checkProof(s, &f)
	}
	o.checkAgents(ctx, s, &f)
	for _, problem := range o.parts.Problems.All(ctx) {
		f.addProblem(problem)
	}
	return f, ctx.Err()
}

// addProblem fails the check that a problem belongs to, unless that has failed by itself:
// the doctor is never green while the list of problems is red.
func (f *findings) addProblem(p health.Problem) {
	name := "engine"
	switch p.Kind {
	case health.Stopped, health.Connecting: // the doctor is often run before the engine
		return
	case health.Failing, health.Unready, health.Removed:
		name = "agent " + p.Subject
	case health.Database, health.NoMailbox, health.Reading, health.Sending:
		name = string(p.Kind)
	case health.Copying:
		name = "folders"
	case health.Deferred:
		name = string(health.Reading)
	}
	if name != "engine" && slices.ContainsFunc(*f, func(c control.Check) bool { return c.Name == name && c.Result == control.Fail }) {
		return
	}
	failed := control.Check{
		Name: name, Result: control.Fail, Detail: strings.TrimSuffix(p.Cause+": "+p.Detail, ": "),
		Remedy: cmp.Or(p.Remedy, "fix that, and the engine takes it up by itself"),
	}
	if i := slices.IndexFunc(*f, func(c control.Check) bool { return c.Name == name && c.Result == control.Pass }); i >= 0 {
		(*f)[i] = failed
	} else {
		*f = append(*f, failed)
	}
}

func (o *Diagnostics) checkMailbox(ctx context.Context, s *settings.Snapshot, f *findings) {
	if !s.Embedded {
		if err := o.parts.Credentials.Stored(s.Mailbox); err != nil {
			f.fail("secrets", err, "run `correo connect "+s.Mailbox.Address+"`")
			return
		}
		f.pass("secrets", "kept in %s", o.parts.Credentials.PlaceName(o.parts.Credentials.Place(s.Mailbox)))
	}
	var survey *watch.Survey
	server, err := o.parts.Credentials.Account(s.Mailbox, signin.IMAP)
	if err == nil {
		survey, err = watch.Look(ctx, server)
	}
	if _, refused := errors.AsType[*signin.AuthError](err); refused {
		f.fail("reading", err, account.AuthRemedy(s.Mailbox)+", then run `correo connect "+s.Mailbox.Address+"`")
	} else if err != nil {
		f.fail("reading", err, "check the network, and mailbox.imap in config.yaml")
	} else {
		f.pass("reading", "signed in to %s as %s", s.Mailbox.IMAP, server.Login)
		o.checkFolders(survey, f)
	}

	way := s.CarrierConfig().Name
	if s.SendsBySMTP() {
		way = s.Mailbox.SMTP
	}
	switch report, err := o.parts.Sending.Check(ctx); {
	case err != nil:
		f.fail("sending", err, "check the password or key and the server, or choose another carrier with `correo carrier set`")
	case len(report.Warnings) > 0:
		f.warn("sending", way+" takes our mail", strings.Join(report.Warnings, " "))
	default:
		f.pass("sending", "%s takes our mail", way)
	}
}

func (o *Diagnostics) checkFolders(survey *watch.Survey, f *findings) {
	const harmless = "nothing, unless those seconds matter"
	switch {
	case !survey.Idle:
		f.warn("idle", "the server has no IDLE, so it is polled every five seconds", harmless)
	case o.parts.Polls():
		f.warn("idle", "the server offers IDLE, but has not announced new mail, so it is polled every five seconds", harmless)
	default:
		f.pass("idle", "the server offers IDLE, to announce new mail; what it leaves out is found within 15 seconds")
	}
	f.pass("folders", "INBOX (%s) and any named after an agent are read; junk: %s; copies go to %s",
		textutil.Count(survey.Messages, "message"), cmp.Or(survey.Junk, "none found"), cmp.Or(survey.Sent, "Sent, made when first needed"))
}

func checkProof(s *settings.Snapshot, f *findings) {
	how := "by verifying their DKIM signatures here, which needs DNS"
	if s.Gate.Provider != "" {
		how = fmt.Sprintf("by the Authentication-Results of %s, and otherwise %s", s.Gate.Provider, how)
	}
	before := len(*f)
	if s.Gate.AcceptSPF && s.Gate.Provider == "" {
		f.warn("proof", "accept_spf does nothing, since no provider's header is believed", "set mailbox.authserv, or remove accept_spf")
	} else if s.Gate.AcceptSPF {
		f.warn("proof", "senders are proven "+how+", or by SPF, which anyone who shares their mail server can pass",
			"turn on DKIM for them, and remove mailbox.accept_spf")
	}
	if s.Gate.AcceptUnsignedTo {
		f.warn("proof", "senders are proven "+how+", but mail that they sent elsewhere can be replayed here",
			"remove mailbox.accept_unsigned_to if nobody needs it")
	}
	if s.Mailbox.AcceptInternal {
		f.warn("proof", "mail that Microsoft 365 marks as internal needs no signature", "remove mailbox.accept_internal, unless coworkers write to it")
	}
	if domains := slices.Sorted(maps.Keys(s.Mailbox.Signers)); len(domains) > 0 {
		f.warn("proof", "a tenant's default key stands for "+textutil.Few(domains), "once they have DKIM, remove them from mailbox.signers")
	}
	if len(*f) == before {
		f.pass("proof", "senders are proven %s", how)
	}
	switch {
	case len(s.Allow) > 0:
		f.pass("list", "%s may write", describeEntries(s.Allow))
	case s.Gate.Phrase == "":
		f.warn("list", "nobody may write yet", "start the engine to pair by mail, or run `correo allow ADDRESS`")
	default:
		f.warn("list", "nobody may write yet", fmt.Sprintf("mail the phrase %s from another account, or run `correo allow ADDRESS`", s.Gate.Phrase))
	}
}

func (o *Diagnostics) checkAgents(ctx context.Context, s *settings.Snapshot, f *findings) {
	if len(s.Agents) == 0 {
		f.warn("agents", "there are none", "add one with `correo agent add NAME --preset claude`, or `correo agent add NAME -- COMMAND`")
	}
	for _, agent := range s.Agents {
		switch name, err := "agent "+agent.Name, s.Unready(agent, o.parts.Credentials.Key); {
		case err != nil:
			f.fail(name, err, "")
		case agent.Pull:
			f.pass(name, "pulls its own inbox, and so runs unconfined")
		default:
			o.checkRunner(ctx, s.Spec(agent, o.parts.Credentials.Key), f)
		}
		for _, warning := range runner.Warnings(s.Spec(agent, o.parts.Credentials.Key)) {
			detail, step := remedy.Split(warning)
			f.warn("agent "+agent.Name, detail, step)
		}
	}
	if protection := sandbox.Confinement(); protection.Sandboxed {
		f.pass("confinement", "%s", protection.Detail)
	} else {
		f.warn("confinement", protection.Detail, protection.Remedy)
	}
}

func (o *Diagnostics) checkRunner(ctx context.Context, spec runner.Spec, f *findings) {
	version, differs := errors.AsType[runner.VersionError](o.parts.Runner.CheckVersion(ctx, spec))
	if version.Unfit {
		f.fail("agent "+spec.Name, version, "")
		return
	}
	o.checkSandbox(ctx, spec, f)
	if differs {
		detail, step := remedy.Split(version)
		f.warn("agent "+spec.Name, detail, step)
	}
}

// checkSandbox tries what a coding task needs. Only an agent that works in clones fails for want of a commit.
func (o *Diagnostics) checkSandbox(ctx context.Context, spec runner.Spec, f *findings) {
	name := "agent " + spec.Name
	trial := "`correo agent try " + spec.Name + "` runs a trial turn"
	if spec.Model != nil || runtime.GOOS == "windows" { // the one has no sandbox, and the other no shell
		f.pass(name, "has what it needs; %s", trial)
		return
	}
	if spec.Workspace.Clone {
		if err := workspace.Check(ctx, spec.Dir, spec.Workspace); err != nil {
			f.fail(name, err, "")
			return
		}
	}
	const setUpGit = "install git, and set user.name and user.email with `git config --global`"
	switch err := o.parts.Runner.Probe(ctx, spec); {
	case err == nil:
		f.pass(name, "has what it needs, and has run a command and a commit where its turns run; %s", trial)
	case !errors.Is(err, runner.ErrNoCommit):
		f.fail(name, err, "check its dir and its sandbox")
	case spec.Workspace.Clone:
		f.fail(name, err, setUpGit)
	default:
		f.warn(name, "has what it needs, but "+err.Error(), "if it is to commit, "+setUpGit)
	}
}
