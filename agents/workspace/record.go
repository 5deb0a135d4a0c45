package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/refusal"
	"correo/secrets/atomicfile"
)

// record is what is kept of a conversation's clone. It outlasts the clone.
type record struct {
	Agent   string `json:"agent"`
	Thread  string `json:"thread"`
	Subject string `json:"subject"`
	Source  string `json:"source"` // the operator's repository
	Store   string `json:"store"`  // its name, which stays if that repository moves
	Private bool   `json:"private"`
	// Review is set if the answer of the latest turn was to wait for a reviewer.
	Review *Review `json:"review,omitempty"`

	Branch   string `json:"branch"`
	BaseName string `json:"base_name"`
	Base     string `json:"base"`
	// NewBase is a later commit of the base that others have brought into the branch. It counts once the saved work has it.
	NewBase string `json:"new_base,omitempty"`

	// Commit is the latest that is saved. Version counts how often it has moved, and Files what it changes.
	Commit  string `json:"commit"`
	Version int    `json:"version"`
	Files   int    `json:"files"`
	// Others are the further branches that turns have made in the clone, by name.
	Others map[string]string `json:"others,omitempty"`

	Pushed  string `json:"pushed,omitempty"`
	Pushing string `json:"pushing,omitempty"` // noted first, so that after a kill it is not taken for others' work
	// OldestToPush keeps an earlier version from undoing a push, or others' rewrite.
	OldestToPush int      `json:"oldest_to_push,omitempty"`
	Tip          string   `json:"tip,omitempty"`       // where the remote's branch was last seen
	Theirs       string   `json:"theirs,omitempty"`    // the latest commit that others have pushed to the branch
	Replaced     string   `json:"replaced,omitempty"`  // the tip that others have rewritten, until the clone has followed
	Conflicts    []string `json:"conflicts,omitempty"` // the files in which a merge has left markers

	// OnBase means that the clone has the base checked out, for its setup, and so holds no work.
	OnBase bool      `json:"on_base,omitempty"`
	SetUp  bool      `json:"set_up"`
	UsedAt time.Time `json:"used_at"`
}

func (r record) conversation() Conversation { return Conversation{r.Agent, r.Thread} }

func (r record) ref() string { return "refs/heads/" + r.Branch }

// unpublished reports whether there is work that only the store has.
func (r record) unpublished() bool {
	return r.Commit != r.Base && r.Commit != r.Pushed || len(r.Others) > 0
}

func readRecord(dir string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("read %s: %w", filepath.Join(dir, recordFile), err)
	}
	return r, nil
}

// recordOf refuses a conversation that has never had a clone.
func (m *Manager) recordOf(c Conversation) (record, error) {
	r, err := readRecord(m.dirOf(c))
	if errors.Is(err, os.ErrNotExist) {
		return r, refusal.NotFound.Errorf("%s has no clone for this conversation yet", c.Agent)
	}
	return r, err
}

// update changes a record, or makes it. A push and a turn may both be doing so.
func (m *Manager) update(c Conversation, change func(*record)) (record, error) {
	path := filepath.Join(m.dirOf(c), recordFile)
	m.lockOf(path).Lock()
	defer m.lockOf(path).Unlock()
	r, err := readRecord(m.dirOf(c))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return r, err
	}
	change(&r)
	data, err := json.Marshal(r)
	if err != nil {
		return r, err
	}
	return r, atomicfile.Write(path, data)
}

const branchPrefix = "correo/"

// branchName has a few plain words of the subject, and enough of the thread's digest to be its own.
func branchName(subject string, c Conversation) string {
	const maxWords, maxLetters = 5, 20
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(subject))
	words := strings.FieldsFunc(unaccented, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	words = words[:min(len(words), maxWords)]
	for i, word := range words {
		words[i] = word[:min(len(word), maxLetters)]
	}
	if len(words) == 0 {
		words = []string{"change"}
	}
	return branchPrefix + strings.Join(words, "-") + "-" + digest(c.Agent + " " + c.Thread)[:6]
}

var replyPrefix = lazyregexp.New(`(?i)^((re|fwd?|aw|sv):\s*)+`)

// titleOf is a subject as the first line of a commit's message.
func titleOf(subject string) string {
	return cmp.Or(textutil.Truncate(replyPrefix().ReplaceAllString(textutil.OneLine(subject), ""), 72), "Change")
}

func (r *record) addConflicts(files []string) {
	all := slices.Concat(r.Conflicts, files)
	slices.Sort(all)
	r.Conflicts = slices.Compact(all)
}
