package operator

import (
	"cmp"
	"context"

	"correo/agents/base/textutil"
	"correo/agents/work"
	"correo/mail/control"
)

func (o *Work) Pause(ctx context.Context, agent string) (control.Outcome, error) {
	if err := o.checkAgentOrAll(ctx, agent); err != nil {
		return control.Outcome{}, err
	}
	return done(o.feed, o.work.Pause(ctx, agent),
		"Paused %s. Running turns finish. Mail is still read and waits, and each sender is told once.", cmp.Or(agent, "all agents"))
}

func (o *Work) Resume(ctx context.Context, agent string) (control.Outcome, error) {
	if err := o.checkAgentOrAll(ctx, agent); err != nil {
		return control.Outcome{}, err
	}
	queued, err := o.work.Resume(ctx, agent)
	if queued == 0 {
		return done(o.feed, err, "Resumed %s. Nothing was waiting for that.", cmp.Or(agent, "all agents"))
	}
	return done(o.feed, err, "Resumed %s. %s will be worked on%s.", cmp.Or(agent, "all agents"), textutil.Count(queued, "request"), o.running.when())
}

func (o *Work) checkAgentOrAll(ctx context.Context, agent string) error {
	s := o.settings.Fresh(ctx)
	if agent == work.AllAgents {
		return nil
	}
	_, err := agentIn(s.Config, agent)
	return err
}

func (o *Work) TellAgent(ctx context.Context, words control.TurnText) (control.Outcome, error) {
	o.settings.Fresh(ctx)
	ownTurn, err := o.work.Tell(ctx, words.Turn, words.Text)
	if ownTurn {
		return done(o.feed, err, "The agent will read that in a turn of its own%s. Its answer is for you, and nothing is mailed.", o.whenTurn(ctx, words.Turn))
	}
	return done(o.feed, err, "The agent will read that with the request, before it answers the sender.")
}

func (o *Work) AnswerSender(ctx context.Context, words control.TurnText) (control.Outcome, error) {
	o.settings.Fresh(ctx)
	before, err := o.work.AnswerInstead(ctx, words.Turn, words.Text)
	if before.Answer != 0 {
		return done(o.feed, err, "Your answer goes out%s, marked as yours. It follows the earlier one, which is not taken back.", o.running.when())
	}
	return done(o.feed, err, "Your answer goes out%s, marked as yours. %s does no more for that request.", o.running.when(), before.Agent)
}

// whenTurn says how soon the agent of a turn can work again.
func (o *Work) whenTurn(ctx context.Context, turn int64) string {
	r, _ := work.OfTurn(ctx, o.db, turn) // the action itself reports a turn that is not there
	return o.whenAgent(ctx, r.Agent)
}

func (o *Work) whenAgent(ctx context.Context, agent string) string {
	if paused, _ := work.IsPaused(ctx, o.db, agent); paused {
		return " once " + agent + " is resumed"
	}
	return o.running.when()
}
