package directory

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Agent is an agent of config.yaml.
type Agent struct {
	Name    string
	Address string // "" without a mailbox
	Pull    bool
	Verify  bool
	Card
}

func stableID(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("correo:"+name)).String()
}

// AgentID is the instance id of the agent with that name in config.yaml.
func AgentID(name string) string { return stableID("agent " + name) }

func profileID(name string) string { return stableID("profile " + name) }

// Sync makes the directory's configured agents exactly these. One that is gone is set aside, with
// its card and its tokens, which do not work meanwhile. A card that an agent has edited stands
// until the card in config.yaml changes.
func (d *Directory) Sync(ctx context.Context, agents []Agent) error {
	return d.change(ctx, func(tx *store.Tx) error {
		d.setAsideAllBut(agents)
		for _, a := range agents {
			if err := d.syncAgent(tx, a); err != nil {
				return fmt.Errorf("list %s in the directory: %w", a.Name, err)
			}
		}
		return nil
	})
}

// absentAgent is one that is stored, but is not in config.yaml.
type absentAgent struct {
	member  *member
	profile *Profile
}

// setAsideAllBut changes only what is in memory.
func (d *Directory) setAsideAllBut(agents []Agent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, m := range d.members {
		if m.Agent != "" {
			d.absent[m.Agent] = absentAgent{m, d.profiles[m.ProfileID]}
			delete(d.members, id)
			delete(d.profiles, m.ProfileID)
		}
	}
	for _, a := range agents {
		if back, known := d.absent[a.Name]; known {
			d.members[back.member.ID] = back.member
			d.profiles[back.profile.ID] = back.profile
			delete(d.absent, a.Name)
		}
	}
}

// Absent names the agents that have been set aside.
func (d *Directory) Absent() []string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Sorted(maps.Keys(d.absent))
}

// Forget drops the card and the tokens of an agent that has been set aside.
func (d *Directory) Forget(ctx context.Context, agent string) error {
	return d.change(ctx, func(tx *store.Tx) error {
		if !slices.Contains(d.Absent(), agent) {
			return nil
		}
		d.onCommit(tx, func() { delete(d.absent, agent) })
		if _, err := tx.Exec(`DELETE FROM profiles WHERE id = ?`, profileID(agent)); err != nil {
			return err
		}
		return d.dropTokens(tx, AgentID(agent))
	})
}

// HasConfigured reports whether a database knows any agent of config.yaml.
func HasConfigured(ctx context.Context, q store.Querier) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM instances WHERE agent != '')`))
}

func (d *Directory) syncAgent(tx *store.Tx, a Agent) error {
	card, err := a.Clean()
	if err != nil {
		return err
	}
	id, profile := AgentID(a.Name), profileID(a.Name)
	m, unknown := d.member(id)
	p, _ := d.Profile(profile)
	switch {
	case unknown != nil:
		p = d.newProfile(profile, Applicant{Name: a.Name, Kind: "correo"})
		m.Instance = Instance{ID: id, InstanceName: a.Name, ProfileID: profile, Agent: a.Name, CreatedAt: p.CreatedAt}
	case p.declared.equal(card) && m.Address == a.Address && m.Wakeable != a.Pull && m.Verify == a.Verify:
		return nil
	case !m.Wakeable && !a.Pull:
		// Correo now runs this agent, so the chat that pulled its inbox loses access.
		if err := d.dropTokens(tx, id); err != nil {
			return err
		}
	}
	if !p.declared.equal(card) {
		p.Card, p.declared, m.Card = card, card, Card{}
	}
	m.Address, m.Wakeable, m.Verify = a.Address, !a.Pull, a.Verify
	if err := d.putProfile(tx, p); err != nil {
		return err
	}
	return d.putMember(tx, m)
}

// MintPull returns a new token for a pull agent, and retires the one that it
// returned before.
func (d *Directory) MintPull(ctx context.Context, agent string) (string, error) {
	e, err := d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) { return d.mintPull(tx, agent, forHolder) })
	return e.Token, err
}

func (d *Directory) mintPull(tx *store.Tx, agent string, why purpose) (Enrolled, error) {
	m, unknown := d.member(AgentID(agent))
	if unknown != nil {
		return Enrolled{}, refusal.NotFound.Errorf("there is no agent %q; add it with `correo agent add %s --pull`", agent, agent)
	}
	if m.Wakeable {
		return Enrolled{}, refusal.Conflict.Errorf("%s is run by Correo and gets a token for each turn; only a pull agent has one of its own", agent)
	}
	token, err := d.mint(tx, InstanceToken, m.ID, why)
	return Enrolled{Instance: m.Instance, Token: token, Resumed: true}, err
}
