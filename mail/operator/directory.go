package operator

import (
	"cmp"
	"context"
	"os"

	"correo/agents/api"
	"correo/agents/base/remedy"
	"correo/agents/directory"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/listen"
)

// Directory shows the agents' directory, and decides who may be in it.
type Directory struct {
	settings  *settings.Live
	directory *directory.Directory
	work      *work.Service
	listeners *listen.Listeners
	feed      *feed.Feed
	running   Running
}

// NewDirectory joins those actions to their parts.
func NewDirectory(
	live *settings.Live, dir *directory.Directory, requests *work.Service, listeners *listen.Listeners, events *feed.Feed, running Running,
) *Directory {
	return &Directory{live, dir, requests, listeners, events, running}
}

func (o *Directory) Search(ctx context.Context, q directory.Query) ([]directory.Match, error) {
	o.settings.Fresh(ctx)
	matches, _, err := o.directory.Discover(q)
	return matches, err
}

func (o *Directory) SearchPartial(_ context.Context, q directory.Query) ([]directory.Match, error) {
	near, err := o.directory.NearbyFor(q, 0)
	return near.Partial, err
}

func (o *Directory) Keys(context.Context) ([]directory.Key, error) { return o.directory.Keys(), nil }

func (o *Directory) MintKey(ctx context.Context, kind directory.TokenKind) (key control.Key, err error) {
	key.Value, key.ID, err = o.directory.MintKey(ctx, kind)
	key.API = o.apiURL(ctx)
	use := "lets an agent join the directory, by POST " + key.API + "/join"
	if kind == directory.VerifyToken {
		use = "opens the verification routes at " + key.API + ", and nothing else"
	}
	key.Outcome, err = done(o.feed, err, "This key %s. It is shown only once. To end it, revoke %s.", use, key.ID)
	return key, err
}

// apiURL is where the API is, or will be when the engine runs.
func (o *Directory) apiURL(ctx context.Context) string {
	o.settings.Fresh(ctx)
	return o.listeners.Addresses().Planned
}

func (o *Directory) RenewToken(ctx context.Context, agent string) (control.AgentAdded, error) {
	s := o.settings.Fresh(ctx)
	token, err := o.directory.MintPull(ctx, agent)
	if err != nil {
		return control.AgentAdded{}, err
	}
	program, _ := os.Executable() // without it, the lines name the one on PATH
	setup := api.Setup{Agent: agent, Program: cmp.Or(program, "correo"), URL: o.apiURL(ctx), Token: token}
	if os.Getenv("CORREO_HOME") != "" {
		setup.Home = o.settings.Get().Home.State
	}
	return control.AgentAdded{
		Outcome: said("%s has a new token, shown only once. Its old one has ended.", agent),
		Name:    agent, Address: s.AddressOf(agent), Token: token, Setup: setup.Lines(),
	}, nil
}

func (o *Directory) Enrol(ctx context.Context, local directory.Local) (control.Enrolled, error) {
	o.settings.Fresh(ctx)
	url := o.listeners.Addresses().Local
	if !o.running() {
		return control.Enrolled{}, control.ErrNoEngine
	} else if url == "" {
		return control.Enrolled{}, remedy.New("the engine is not serving agents", "`correo status` says why")
	}
	enrolled, err := o.directory.EnrolLocal(ctx, local)
	o.feed.Touch()
	return control.Enrolled{Enrolled: enrolled, API: url}, err
}

func (o *Directory) Revoke(ctx context.Context, id string) (control.Outcome, error) {
	instance, _ := o.directory.Instance(id) // it may be a profile or a key
	if instance.Agent != "" {
		return done(o.feed, o.work.Revoke(ctx, id), "The tokens of %s no longer work. It stays in config.yaml.", instance.Agent)
	}
	return done(o.feed, o.work.Revoke(ctx, id), "Revoked %s, for good: its tokens no longer work.", cmp.Or(instance.Name, id))
}
