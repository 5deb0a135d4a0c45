package directory

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
)

// TokenKind says what a token gives access to. None allows an operator's action.
type TokenKind string

// The kinds of token.
const (
	InstanceToken   TokenKind = "instance"   // one instance's card and inbox
	TurnToken       TokenKind = "turn"       // an agent that Correo runs, until its turn ends
	EnrollmentToken TokenKind = "enrollment" // a profile's card and instances, and no inbox
	JoinKey         TokenKind = "join"       // joining the directory
	VerifyToken     TokenKind = "verify"     // the verification routes alone
)

// Caller is the identity behind a token.
type Caller struct {
	Kind TokenKind
	// ID is stable and no secret: the instance's, the profile's or the key's id.
	ID string
	// Profile is set for all but join keys and verification tokens.
	Profile string
	// Verify is true for a verification token and for an agent with that grant.
	Verify bool
	// Turn is set for a turn's token.
	Turn Turn
}

// Turn is the work that a turn's token was minted for.
type Turn struct {
	Request int64 // the request that the turn answers
	Hops    int
}

// Key is a join key or a verification token, without its value.
type Key struct {
	ID        string    `json:"id"`
	Kind      TokenKind `json:"kind"`
	CreatedAt time.Time `json:"created_at"`
}

// storedToken is a token as it is kept.
type storedToken struct {
	hash    string
	kind    TokenKind
	subject string
	purpose purpose
	created time.Time
	turn    Turn
}

// purpose separates one subject's tokens, so that a new one retires only those of the same purpose.
type purpose string

const (
	forHolder purpose = ""      // the one token that its holder was shown
	forChat   purpose = "chat"  // fetched again each time that a chat resumes
	forWatch  purpose = "watch" // fetched by a process that only waits
)

func (p purpose) kept() int {
	if p == forHolder {
		return 1
	}
	return 16
}

// A plain hash is enough for 130 random bits.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (d *Directory) newToken(kind TokenKind, subject string) (string, storedToken) {
	token := "correo_" + string(kind) + "_" + rand.Text()
	return token, storedToken{hash: hash(token), kind: kind, subject: subject, created: d.now()}
}

func (d *Directory) mint(tx *store.Tx, kind TokenKind, subject string, p purpose) (string, error) {
	token, g := d.newToken(kind, subject)
	g.purpose = p
	if _, err := tx.Exec(`INSERT INTO tokens VALUES (?, ?, ?, ?, ?)`, g.fields()...); err != nil {
		return "", err
	}
	retired, err := store.All(store.InTx, tx, store.Column[string], `DELETE FROM tokens WHERE rowid IN (
		SELECT rowid FROM tokens WHERE subject = ? AND purpose = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?) RETURNING hash`,
		subject, p, p.kept())
	d.onCommit(tx, func() {
		d.tokens[g.hash] = g
		for _, old := range retired {
			delete(d.tokens, old)
		}
	})
	return token, err
}

// Authenticate says whose token this is, and notes an instance as present.
func (d *Directory) Authenticate(token string) (Caller, error) {
	sum := hash(token)
	d.mu.Lock()
	defer d.mu.Unlock()
	g, known := d.tokens[sum]
	caller := Caller{Kind: g.kind, ID: g.subject, Verify: g.kind == VerifyToken, Turn: g.turn}
	switch g.kind {
	case EnrollmentToken:
		caller.Profile = g.subject
	case InstanceToken, TurnToken:
		var m *member
		m, known = d.members[g.subject]
		if known {
			m.LastSeen, m.unsaved = d.now(), true
			caller.Profile, caller.Verify = m.ProfileID, m.Verify
		}
	}
	if !known {
		return Caller{}, refusal.Unauthorized.Errorf("this token is unknown or was revoked; ask the operator for a new one")
	}
	return caller, nil
}

// MintTurn returns a token for one turn of an instance, and the function that
// ends it. It is never stored, so it also ends with the process.
func (d *Directory) MintTurn(instance string, turn Turn) (token string, end func()) {
	token, g := d.newToken(TurnToken, instance)
	g.turn = turn
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tokens[g.hash] = g
	return token, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.tokens, g.hash)
	}
}

// MintKey returns a new [JoinKey] or [VerifyToken], good until its id is revoked.
func (d *Directory) MintKey(ctx context.Context, kind TokenKind) (token, id string, err error) {
	if kind != JoinKey && kind != VerifyToken {
		return "", "", refusal.Invalid.Errorf("a token of the kind %q belongs to an instance or a profile", kind)
	}
	id = string(kind) + "-" + hash(rand.Text())[:8]
	err = d.change(ctx, func(tx *store.Tx) (err error) {
		token, err = d.mint(tx, kind, id, forHolder)
		return err
	})
	return token, id, err
}

// presetTokenID is the [Key] of a verification token that the operator chose.
const presetTokenID = "verify-preset"

// PresetVerifyToken makes a value of the operator's choosing a [VerifyToken]. It
// is never stored, so it ends with the process.
func (d *Directory) PresetVerifyToken(token string) error {
	const shortest = 16
	if len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return refusal.Invalid.Errorf("a token needs at least %d ASCII characters, and no spaces", shortest)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if known, ok := d.tokens[hash(token)]; ok && known.kind != VerifyToken {
		return refusal.Conflict.Errorf("that is already a token of the kind %q", known.kind)
	} else if !ok {
		d.tokens[hash(token)] = storedToken{hash: hash(token), kind: VerifyToken, subject: presetTokenID, created: d.now()}
	}
	return nil
}

// Keys lists the join keys and verification tokens in force, oldest first.
func (d *Directory) Keys() []Key {
	d.mu.RLock()
	defer d.mu.RUnlock()
	keys := []Key{}
	for _, g := range d.tokens {
		if g.kind == JoinKey || g.kind == VerifyToken {
			keys = append(keys, Key{ID: g.subject, Kind: g.kind, CreatedAt: g.created})
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return keys
}

// Revoke ends what has that id: an instance, a profile with all its instances,
// or a [Key]. An agent of config.yaml only loses its tokens.
func (d *Directory) Revoke(ctx context.Context, id string) error {
	return d.change(ctx, func(tx *store.Tx) error {
		members := d.findMembers(func(m *member) bool { return m.ID == id || m.ProfileID == id })
		_, notProfile := d.Profile(id)
		switch {
		case len(members) > 0 && members[0].Agent != "":
			return d.dropTokens(tx, members[0].ID)
		case notProfile == nil:
			return d.dropProfile(tx, id)
		case len(members) > 0:
			return d.removeMember(tx, members[0])
		case slices.ContainsFunc(d.Keys(), func(k Key) bool { return k.ID == id }):
			return d.dropTokens(tx, id)
		}
		return refusal.NotFound.Errorf("no instance, profile or key has the id %.64q; `correo directory` lists them", id)
	})
}

// removeMember drops an instance, and its profile too if nothing could use that again.
func (d *Directory) removeMember(tx *store.Tx, m member) error {
	canEnrol, errTokens := hasTokens(tx, m.ProfileID)
	shared, err := store.Column[bool](tx.QueryRow(`SELECT count(*) > 1 FROM instances WHERE profile_id = ?`, m.ProfileID))
	if err := cmp.Or(errTokens, err); err != nil {
		return err
	}
	if canEnrol || shared {
		return d.dropMember(tx, m)
	}
	return d.dropProfile(tx, m.ProfileID)
}
