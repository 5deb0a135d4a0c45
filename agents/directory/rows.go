package directory

import (
	"context"
	"fmt"
	"maps"

	"correo/agents/store"
)

// Each function here makes a change twice: in the transaction, and in memory
// once that has committed.

func (p *Profile) fields() []any {
	return []any{&p.ID, &p.Name, &p.Kind, &p.Project, store.JSON(&p.Card), store.JSON(&p.declared), store.Time(&p.CreatedAt)}
}

func (m *member) fields() []any {
	return []any{&m.ID, &m.ProfileID, &m.InstanceName, &m.Project, store.JSON(&m.Card), &m.session,
		&m.Agent, &m.Address, &m.Wakeable, &m.Verify, store.Time(&m.CreatedAt), store.Time(&m.LastSeen)}
}

func (t *storedToken) fields() []any {
	return []any{&t.hash, &t.kind, &t.subject, &t.purpose, store.Time(&t.created)}
}

func scan[T any, P interface {
	*T
	fields() []any
}](row store.Row) (*T, error) {
	v := new(T)
	return v, row.Scan(P(v).fields()...)
}

func (d *Directory) load(ctx context.Context) error {
	profiles, err := store.All(ctx, d.db, scan[Profile], `SELECT id, name, kind, project, card, declared, created_at FROM profiles`)
	if err != nil {
		return err
	}
	for _, p := range profiles {
		d.profiles[p.ID] = p
	}
	members, err := store.All(ctx, d.db, scan[member], `SELECT id, profile_id, name, project, card, session,
		agent, address, wakeable, verify, created_at, last_seen FROM instances`)
	if err != nil {
		return err
	}
	for _, m := range members {
		d.cache(m)
	}
	tokens, err := store.All(ctx, d.db, scan[storedToken], `SELECT hash, kind, subject, purpose, created_at FROM tokens`)
	for _, g := range tokens {
		d.tokens[g.hash] = *g
	}
	return err
}

// change runs one change, which sees memory as every earlier one left it.
func (d *Directory) change(ctx context.Context, f func(*store.Tx) error) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	return d.db.Write(ctx, f)
}

func (d *Directory) onCommit(tx *store.Tx, f func()) {
	tx.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		f()
	})
}

func (d *Directory) putProfile(tx *store.Tx, p Profile) error {
	d.onCommit(tx, func() {
		d.profiles[p.ID] = &p
		for _, m := range d.members {
			if m.ProfileID == p.ID {
				m.index = indexOf(d.inherited(m, p.CreatedAt))
			}
		}
	})
	_, err := tx.Exec(`INSERT INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET kind = excluded.kind, card = excluded.card, declared = excluded.declared`, p.fields()...)
	return err
}

func (d *Directory) putMember(tx *store.Tx, m member) error {
	d.onCommit(tx, func() { d.cache(&m) })
	_, err := tx.Exec(`REPLACE INTO instances VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, m.fields()...)
	return err
}

func (d *Directory) cache(m *member) {
	if old, known := d.members[m.ID]; !known {
		d.profiles[m.ProfileID].Instances++
	} else if old.unsaved {
		m.LastSeen, m.unsaved = old.LastSeen, true
	}
	m.index = indexOf(d.inherited(m, m.LastSeen))
	d.members[m.ID] = m
}

// moveMember puts m in a new profile, and drops its old one if that is left empty.
func (d *Directory) moveMember(tx *store.Tx, m member, to Profile) error {
	from := m.ProfileID
	m.ProfileID, to.Instances = to.ID, 1
	if err := d.putProfile(tx, to); err != nil {
		return err
	}
	if err := d.putMember(tx, m); err != nil {
		return err
	}
	d.onCommit(tx, func() {
		if d.profiles[from].Instances--; d.profiles[from].Instances == 0 {
			delete(d.profiles, from)
		}
	})
	_, err := tx.Exec(`DELETE FROM profiles WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM instances WHERE profile_id = ?1)`, from)
	return err
}

func hasTokens(tx *store.Tx, subject string) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM tokens WHERE subject = ?)`, subject))
}

func (d *Directory) dropMember(tx *store.Tx, m member) error {
	d.onCommit(tx, func() {
		delete(d.members, m.ID)
		d.profiles[m.ProfileID].Instances--
	})
	if _, err := tx.Exec(`DELETE FROM instances WHERE id = ?`, m.ID); err != nil {
		return err
	}
	return d.dropTokens(tx, m.ID)
}

func (d *Directory) dropProfile(tx *store.Tx, id string) error {
	for _, m := range d.findMembers(func(m *member) bool { return m.ProfileID == id }) {
		if err := d.dropMember(tx, m); err != nil {
			return err
		}
	}
	d.onCommit(tx, func() { delete(d.profiles, id) })
	if _, err := tx.Exec(`DELETE FROM profiles WHERE id = ?`, id); err != nil {
		return err
	}
	return d.dropTokens(tx, id)
}

func (d *Directory) dropTokens(tx *store.Tx, subject string) error {
	d.onCommit(tx, func() {
		maps.DeleteFunc(d.tokens, func(_ string, g storedToken) bool { return g.subject == subject })
	})
	_, err := tx.Exec(`DELETE FROM tokens WHERE subject = ?`, subject)
	return err
}

// SavePresence writes when each instance was last seen. Requests only note that
// in memory, so call it now and then, and before closing.
func (d *Directory) SavePresence(ctx context.Context) error {
	seen := d.findMembers(func(m *member) bool { return m.unsaved })
	if len(seen) == 0 {
		return nil
	}
	return d.change(ctx, func(tx *store.Tx) error {
		for _, m := range seen {
			if _, err := tx.Exec(`UPDATE instances SET last_seen = ? WHERE id = ?`, store.At(m.LastSeen), m.ID); err != nil {
				return fmt.Errorf("save presence: %w", err)
			}
			d.onCommit(tx, func() {
				if live, ok := d.members[m.ID]; ok && live.LastSeen.Equal(m.LastSeen) {
					live.unsaved = false
				}
			})
		}
		return nil
	})
}
