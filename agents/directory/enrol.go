package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"correo/agents/refusal"
	"correo/agents/store"
)

const (
	localKind     = "local"
	maxSessionKey = 200
	// A local chat without a key cannot come back once its process has ended. Unless it is killed, it leaves by itself.
	keylessLife = 7 * 24 * time.Hour
)

// Applicant describes an instance or a profile to be added.
type Applicant struct {
	Name, Kind, Project string
	// SessionKey, given again, resumes the same instance with one more token.
	SessionKey string
	Card
}

// Enrolled is an instance and its token, which is shown this once.
type Enrolled struct {
	Instance Instance `json:"instance"`
	Token    string   `json:"token"`
	Resumed  bool     `json:"resumed"`
}

func (a Applicant) clean() (_ Applicant, err error) {
	a.Name, a.Kind, a.Project = strings.TrimSpace(a.Name), strings.TrimSpace(a.Kind), strings.TrimSpace(a.Project)
	a.Card, err = a.Clean()
	if err != nil {
		return a, err
	}
	return a, cmp.Or(refusal.Longer("name", a.Name, maxName), refusal.Longer("kind", a.Kind, maxName),
		refusal.Longer("project", a.Project, MaxDescription), refusal.Longer("session_key", a.SessionKey, maxSessionKey))
}

// cleanNamed is for an applicant that has no profile to take its name from.
func (a Applicant) cleanNamed() (Applicant, error) {
	a, err := a.clean()
	if err != nil {
		return a, err
	}
	return a, refusal.Blank("name", a.Name)
}

func (d *Directory) newProfile(id string, a Applicant) Profile {
	return Profile{ID: id, Name: a.Name, Kind: cmp.Or(a.Kind, "agent"), Project: a.Project, Card: a.withDefaults(Card{}), CreatedAt: d.now()}
}

// Join enrols an instance under a new profile, which copies its card.
func (d *Directory) Join(ctx context.Context, a Applicant) (Enrolled, error) {
	a, err := a.cleanNamed()
	if err != nil {
		return Enrolled{}, err
	}
	return d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) {
		return d.enrol(tx, d.newProfile(uuid.NewString(), a), "join "+a.Name, a, forChat)
	})
}

// CreateProfile makes a profile with its first instance, and returns the token
// that enrols more.
func (d *Directory) CreateProfile(ctx context.Context, a Applicant) (first Enrolled, enrollment string, err error) {
	a, err = a.cleanNamed()
	if err != nil {
		return Enrolled{}, "", err
	}
	first, err = d.inEnrollment(ctx, func(tx *store.Tx) (_ Enrolled, err error) {
		p := d.newProfile(uuid.NewString(), a)
		if enrollment, err = d.mint(tx, EnrollmentToken, p.ID, forHolder); err != nil {
			return Enrolled{}, err
		}
		return d.enrol(tx, p, p.ID, Applicant{Name: a.Name, SessionKey: a.SessionKey}, forChat)
	})
	return first, enrollment, err
}

// CreateProfileFor makes a profile whose first member is an existing instance, and
// returns the token that enrols more. What the applicant leaves empty is copied from that instance.
func (d *Directory) CreateProfileFor(ctx context.Context, instance string, a Applicant) (first Enrolled, enrollment string, err error) {
	a, err = a.cleanNamed()
	if err != nil {
		return Enrolled{}, "", err
	}
	first, err = d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) {
		m, errMember := d.member(instance)
		shown, errShown := d.Instance(instance)
		grouped, err := hasTokens(tx, m.ProfileID)
		switch err := cmp.Or(errMember, errShown, err); {
		case err != nil:
			return Enrolled{}, err
		case m.Agent != "":
			return Enrolled{}, refusal.Conflict.Errorf("%s has its profile from config.yaml, and cannot leave it", m.Agent)
		case grouped:
			return Enrolled{}, refusal.Conflict.Errorf("this instance already belongs to the profile %s", m.ProfileID)
		}
		a.Kind, a.Project, a.Card = cmp.Or(a.Kind, shown.Kind), cmp.Or(a.Project, shown.Project), a.withDefaults(shown.Card)
		p := d.newProfile(uuid.NewString(), a)
		if enrollment, err = d.mint(tx, EnrollmentToken, p.ID, forHolder); err != nil {
			return Enrolled{}, err
		}
		return Enrolled{Instance: m.Instance}, d.moveMember(tx, m, p)
	})
	return first, enrollment, err
}

// Enrol adds an instance to a profile. The applicant's Name is the instance's own.
func (d *Directory) Enrol(ctx context.Context, profile string, a Applicant) (Enrolled, error) {
	a, err := a.clean()
	if err != nil {
		return Enrolled{}, err
	}
	return d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) {
		p, err := d.Profile(profile)
		if err != nil {
			return Enrolled{}, err
		}
		return d.enrol(tx, p, p.ID, a, forChat)
	})
}

// Local is a process that the operator started and that needs a token. With
// neither Key nor Agent it becomes a new instance.
type Local struct {
	Key     string `json:"key,omitempty"`     // resumes the instance last enrolled with it
	Agent   string `json:"agent,omitempty"`   // takes a pull agent's inbox
	Project string `json:"project,omitempty"` // such as the working folder's name; its chats share a profile
	// Watch marks a process that only waits. However often one is started, the
	// tokens of the instance's chats stay good.
	Watch bool `json:"watch,omitempty"`
}

// EnrolLocal gives a token to one of the operator's own processes.
func (d *Directory) EnrolLocal(ctx context.Context, l Local) (Enrolled, error) {
	why := forChat
	if l.Watch {
		why = forWatch
	}
	if l.Agent != "" {
		return d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) { return d.mintPull(tx, l.Agent, why) })
	}
	a, err := Applicant{Name: cmp.Or(l.Project, "chat"), Kind: localKind, Project: l.Project, SessionKey: l.Key}.clean()
	if err != nil {
		return Enrolled{}, err
	}
	return d.inEnrollment(ctx, func(tx *store.Tx) (Enrolled, error) {
		id := stableID("local " + a.Name)
		p, unknown := d.Profile(id)
		if unknown != nil {
			p = d.newProfile(id, a)
		}
		return d.enrol(tx, p, localKind, Applicant{SessionKey: a.SessionKey}, why)
	})
}

func (d *Directory) inEnrollment(ctx context.Context, f func(*store.Tx) (Enrolled, error)) (e Enrolled, err error) {
	err = d.change(ctx, func(tx *store.Tx) (err error) {
		e, err = f(tx)
		return err
	})
	if err != nil {
		return Enrolled{}, err
	}
	e.Instance, err = d.Instance(e.Instance.ID)
	return e, err
}

// enrol resumes the instance that has the applicant's key within scope, or else
// adds one to p.
func (d *Directory) enrol(tx *store.Tx, p Profile, scope string, a Applicant, why purpose) (Enrolled, error) {
	var session string
	if a.SessionKey != "" {
		session = hash(scope + "\x00" + a.SessionKey)
	}
	var m member
	known := d.findMembers(func(m *member) bool { return session != "" && m.session == session })
	if len(known) > 0 {
		m = known[0]
	} else {
		if d.size() >= maxInstances {
			return Enrolled{}, refusal.Busy.Errorf("the directory is full at %d instances; the operator can revoke some", maxInstances)
		}
		id := uuid.NewString()
		m = member{Instance: Instance{ID: id, InstanceName: p.Name + "-" + id[:4], ProfileID: p.ID, CreatedAt: d.now()}, session: session}
		if p.equal(Card{}) {
			p.Card = a.withDefaults(Card{})
		}
		if err := d.putProfile(tx, p); err != nil {
			return Enrolled{}, err
		}
	}
	m.InstanceName, m.Project, m.Card = cmp.Or(a.Name, m.InstanceName), cmp.Or(a.Project, m.Project), a.withDefaults(m.Card)
	m.LastSeen = d.now()
	if err := d.putMember(tx, m); err != nil {
		return Enrolled{}, err
	}
	token, err := d.mint(tx, InstanceToken, m.ID, why)
	return Enrolled{Instance: m.Instance, Token: token, Resumed: len(known) > 0}, err
}

func (d *Directory) size() int {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return len(d.members)
}

// Stale lists the ids of the instances that joined by themselves and have not
// been seen since before, or for a week if nothing could resume them.
func (d *Directory) Stale(before time.Time) []string {
	now := d.now()
	var ids []string
	for _, m := range d.findMembers(func(m *member) bool {
		keyless := m.session == "" && d.profiles[m.ProfileID].Kind == localKind
		return m.Agent == "" && (m.LastSeen.Before(before) || keyless && now.Sub(m.LastSeen) > keylessLife)
	}) {
		ids = append(ids, m.ID)
	}
	slices.Sort(ids)
	return ids
}
