package mail

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/mail/control"
)

func (e *Engine) Search(ctx context.Context, q directory.Query) ([]directory.Match, error) {
	e.current(ctx)
	matches, _, err := e.directory.Discover(q)
	return matches, err
}

func (e *Engine) Keys(context.Context) ([]directory.Key, error) { return e.directory.Keys(), nil }

func (e *Engine) MintKey(ctx context.Context, kind directory.TokenKind) (key control.Key, err error) {
	key.Value, key.ID, err = e.directory.MintKey(ctx, kind)
	key.API = e.apiURL(ctx)
	use := "lets an agent join the directory, by POST " + key.API + "/join"
	if kind == directory.VerifyToken {
		use = "opens the verification routes at " + key.API + ", and nothing else"
	}
	key.Outcome, err = e.done(err, "This key %s. It is shown only once. To end it, revoke %s.", use, key.ID)
	return key, err
}

// apiURL is where the API is, or will be when the engine runs.
func (e *Engine) apiURL(ctx context.Context) string {
	return cmp.Or(e.doors.url(), e.apiDoor(e.current(ctx)).url())
}

func (e *Engine) RenewToken(ctx context.Context, agent string) (control.AgentAdded, error) {
	s := e.current(ctx)
	token, err := e.directory.MintPull(ctx, agent)
	if err != nil {
		return control.AgentAdded{}, err
	}
	program, _ := os.Executable() // without it, the lines name the one on PATH
	setup := api.Setup{Agent: agent, Program: cmp.Or(program, "correo"), URL: e.apiURL(ctx), Token: token}
	if os.Getenv("CORREO_HOME") != "" {
		setup.Home = e.options.Home.State
	}
	return control.AgentAdded{
		Outcome: said("%s has a new token, shown only once. Its old one has ended.", agent),
		Name:    agent, Address: s.addressOf(agent), Token: token, Setup: setup.Lines(),
	}, nil
}

func (e *Engine) Enrol(ctx context.Context, local directory.Local) (control.Enrolled, error) {
	e.current(ctx)
	url := e.doors.localURL()
	if e.running() == nil {
		return control.Enrolled{}, control.ErrNoEngine
	} else if url == "" {
		return control.Enrolled{}, fmt.Errorf("the engine is not serving agents: %s", e.notes.get().problems[apiProblem])
	}
	enrolled, err := e.directory.EnrolLocal(ctx, local)
	e.feed.Touch()
	return control.Enrolled{Enrolled: enrolled, API: url}, err
}

func (e *Engine) Revoke(ctx context.Context, id string) (control.Outcome, error) {
	instance, _ := e.directory.Instance(id) // it may be a profile or a key
	if instance.Agent != "" {
		return e.done(e.turns.Revoke(ctx, id), "The tokens of %s no longer work. It stays in config.yaml.", instance.Agent)
	}
	return e.done(e.turns.Revoke(ctx, id), "Revoked %s, for good: its tokens no longer work.", cmp.Or(instance.Name, id))
}
