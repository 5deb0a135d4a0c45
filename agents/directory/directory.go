// Package directory knows who the agents are: profiles, their instances, the
// cards that they publish and the tokens that authenticate them.
//
// A profile is a logical agent, and an instance is one of its chats. An agent of
// config.yaml is a profile with one instance, whose id follows from its name.
//
// The whole directory is held in memory and written through, so look-ups,
// discovery and presence touch no disk and may be used inside a transaction.
// Tokens are stored only as hashes.
package directory

import (
	"context"
	"fmt"
	"sync"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Schema creates the package's tables.
const Schema = `
CREATE TABLE profiles (
	id         TEXT PRIMARY KEY,
	name       TEXT NOT NULL,
	kind       TEXT NOT NULL,
	project    TEXT NOT NULL,
	card       TEXT NOT NULL,
	declared   TEXT NOT NULL, -- the card as config.yaml last had it
	created_at INTEGER NOT NULL
) STRICT;
CREATE TABLE instances (
	id         TEXT PRIMARY KEY,
	profile_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
	name       TEXT NOT NULL,
	project    TEXT NOT NULL,
	card       TEXT NOT NULL,
	session    TEXT NOT NULL, -- hash of the key that resumes it
	agent      TEXT NOT NULL, -- its name in config.yaml
	address    TEXT NOT NULL,
	wakeable   INTEGER NOT NULL,
	verify     INTEGER NOT NULL,
	created_at INTEGER NOT NULL,
	last_seen  INTEGER NOT NULL
) STRICT;
CREATE TABLE tokens (
	hash       TEXT PRIMARY KEY,
	kind       TEXT NOT NULL,
	subject    TEXT NOT NULL,
	purpose    TEXT NOT NULL,
	created_at INTEGER NOT NULL
) STRICT;`

// OnlineFor is how long an instance counts as online after a call.
const OnlineFor = 90 * time.Second

const maxInstances = 5000

// Profile is a logical agent.
type Profile struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Project string `json:"project"`
	Card
	CreatedAt time.Time `json:"created_at"`
	Instances int       `json:"instances_count"`

	declared Card
}

// Instance is one chat of a profile, with its own token and inbox. What it
// leaves empty is filled in from its profile.
type Instance struct {
	ID           string `json:"id"`
	Name         string `json:"name"` // the profile's
	InstanceName string `json:"instance_name"`
	Kind         string `json:"kind"`
	Project      string `json:"project"`
	ProfileID    string `json:"profile_id"`
	Card
	Agent     string    `json:"agent,omitempty"` // its name in config.yaml, if it is there
	Address   string    `json:"address,omitempty"`
	Wakeable  bool      `json:"wakeable"` // Correo starts it when a request arrives
	Verify    bool      `json:"verify"`   // it may start verification runs
	Online    bool      `json:"online"`
	CreatedAt time.Time `json:"created_at"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
}

// member is an instance as it is stored, with nothing inherited.
type member struct {
	Instance
	session string
	unsaved bool // LastSeen is newer than the database's
	index   index
}

// Directory is safe for concurrent use. Only one may be open on a database.
type Directory struct {
	db  *store.DB
	now func() time.Time

	// changing serialises changes, from their first read until the in-memory copy is updated.
	changing sync.Mutex

	mu       sync.RWMutex
	profiles map[string]*Profile
	members  map[string]*member
	tokens   map[string]storedToken // by hash
	absent   map[string]absentAgent // by name
}

// Open loads the directory. A nil now means [time.Now].
func Open(ctx context.Context, db *store.DB, now func() time.Time) (*Directory, error) {
	if now == nil {
		now = time.Now
	}
	d := &Directory{
		db: db, now: now,
		profiles: map[string]*Profile{}, members: map[string]*member{}, tokens: map[string]storedToken{}, absent: map[string]absentAgent{},
	}
	if err := d.load(ctx); err != nil {
		return nil, fmt.Errorf("read the directory: %w", db.Explain(err))
	}
	return d, nil
}

// Instance returns the instance with that id.
func (d *Directory) Instance(id string) (Instance, error) {
	m, err := d.member(id)
	if err != nil {
		return Instance{}, err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.inherited(&m, d.now()), nil
}

// Profile returns the profile with that id.
func (d *Directory) Profile(id string) (Profile, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	p, ok := d.profiles[id]
	if !ok {
		return Profile{}, refusal.NotFound.Errorf("no profile has the id %.64q", id)
	}
	return *p, nil
}

func (d *Directory) member(id string) (member, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	m, ok := d.members[id]
	if !ok {
		return member{}, refusal.NotFound.Errorf("no instance has the id %.64q; take the exact id from the directory", id)
	}
	return *m, nil
}

// findMembers returns copies of the members that match.
func (d *Directory) findMembers(match func(*member) bool) []member {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var found []member
	for _, m := range d.members {
		if match(m) {
			found = append(found, *m)
		}
	}
	return found
}

// inherited returns m with its profile's values filled in. The caller holds mu.
func (d *Directory) inherited(m *member, now time.Time) Instance {
	in := m.Instance
	in.Online = m.online(now)
	if p, ok := d.profiles[m.ProfileID]; ok {
		in.Name, in.Kind, in.Card = p.Name, p.Kind, m.withDefaults(p.Card)
		if in.Project == "" {
			in.Project = p.Project
		}
	}
	return in
}

// A clock set back must not keep an instance online until it catches up.
func (m *member) online(now time.Time) bool { return now.Sub(m.LastSeen).Abs() <= OnlineFor }
