package mail

import (
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"correo/agents/api"
	"correo/agents/history"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/mailtest"
)

// openWorkWritten is when format 2 wrote testdata/open-work, a home with a request in each unfinished state.
// Each mail's subject names its state, and its Message-ID is that name at example.com.
var openWorkWritten = time.UnixMicro(1798543216680279)

// asIfJustWritten moves every time in a database on by its age, so that nothing in it has expired and no limit has lifted.
func asIfJustWritten(t *testing.T, path string, written time.Time) {
	db := must(sql.Open("sqlite", path))(t)
	defer db.Close()
	var statements string
	err := db.QueryRow(`
		SELECT group_concat(format('UPDATE "%w" SET "%w" = "%w" + %d WHERE "%w" BETWEEN %d AND %d',
			t.name, c.name, c.name, ?1, c.name, ?2, ?3), ';')
		FROM pragma_table_list AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.type = 'INTEGER'`,
		time.Since(written).Microseconds(), written.AddDate(0, 0, -1).UnixMicro(), written.AddDate(1, 0, 0).UnixMicro()).Scan(&statements)
	mailtest.Must(t, err)
	must(db.Exec(statements))(t)
	for _, table := range []string{"spending", "sender_spending"} {
		must(db.Exec(`UPDATE `+table+` SET day = ?`, time.Now().Format(time.DateOnly)))(t)
	}
}

// upgraded is a rig on a copy of testdata/open-work. Its engine has not started.
func upgraded(t *testing.T) *rig {
	t.Parallel()
	r := idle(t, mailtest.Loopback(t))
	home := r.options.Home
	mailtest.Must(t, os.CopyFS(home.State, os.DirFS(filepath.Join("testdata", "open-work"))))
	asIfJustWritten(t, home.Database(), openWorkWritten)
	r.Renumber()
	must(config.Update(home.ConfigFile(), func(c *config.Config) error {
		c.Mailbox = r.mailbox()
		c.Agents[0].Command = sh(`echo "decision: $CORREO_DECISION"; cat`)
		return nil
	}))(t)
	return r
}

func TestAnUpgradeKeepsEachRequestsState(t *testing.T) {
	r := upgraded(t)
	engine := must(Open(r.ctx, r.options))(t)
	defer engine.Close()

	type standing struct {
		state         history.State
		needsOperator bool
	}
	// What the release itself showed.
	want := map[string]standing{
		"booked":          {history.Sent, false},
		"answered":        {history.Sent, false},
		"asking":          {history.Waiting, true},
		"failed":          {history.Failed, true},
		"dismissed":       {history.Failed, false},
		"consulting":      {history.Waiting, false},
		"Count the rows.": {history.Queued, false},
		"draft":           {history.Draft, true},
		"standup":         {history.Draft, true},
		"held":            {history.Held, true},
		"merged":          {history.Merged, false},
		"running":         {history.Working, false},
		"queued":          {history.Queued, false},
		"unsent":          {history.Failed, true},
	}
	got := map[string]standing{}
	for _, request := range must(engine.Operator.Requests(r.ctx, 50))(t) {
		name, _, _ := strings.Cut(request.Subject, ",") // a schedule's subject goes on with the date
		got[name] = standing{request.State, request.NeedsOperator}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestOpenWorkIsFinishedAfterAnUpgrade(t *testing.T) {
	r := upgraded(t)
	r.start()

	// The turn that was cut short answers both of its senders, and the queue goes on.
	holds(t, r.mailWith(mailtest.Bo, "and a second").Plain, "First follow-up.")
	r.mailWith(mailtest.Ana, "and a second")
	r.ReplyTo("queued@example.com")

	for _, mailed := range must(r.Client.Replies(r.ctx))(t) {
		if mailed.Subject == "Re: asking" {
			r.Send(followUp(mailed.MessageID, "yes"))
		}
	}
	r.mailWith(mailtest.Ana, "decision: allowed")

	r.Send(followUp("failed@example.com", "/retry"))
	r.mailWith(mailtest.Ana, "Break.")

	r.Send(followUp("unsent@example.com", "/retry"))
	r.ReplyTo("unsent@example.com")

	must(r.Release(r.ctx, work.Selection{}))(t)
	r.mailWith(mailtest.Ana, "Two.")

	token := must(r.engine.secrets.Get("CHAT_TOKEN"))(t)
	base := must(r.Status(r.ctx))(t).API
	asked := must(api.Client{URL: base, Token: token}.NextRequest(r.ctx))(t)
	answer := fmt.Sprintf(`{"request_fingerprint": %q, "text": "Nine rows."}`, *asked.Fingerprint)
	must(call[struct{}](token, http.MethodPost, fmt.Sprintf("%s/messages/%d/reply", base, asked.ID), answer))(t)
	holds(t, r.ReplyTo("consulting@example.com").Plain, "Nine rows.")

	for _, draft := range must(r.Drafts(r.ctx))(t) {
		must(r.SendDraft(r.ctx, draft.ID))(t)
	}
	holds(t, r.ReplyTo("draft@example.com").Plain, "Done.", "Greet the year.")
	r.reaches("draft", history.Sent)

	r.quiet()
	if schedules := must(r.Schedules(r.ctx))(t); len(schedules) != 3 || schedules[0].Last != schedule.Reported {
		t.Errorf("the schedules are %+v", schedules)
	}
	for _, request := range must(r.Requests(r.ctx, 50))(t) {
		if request.NeedsOperator {
			t.Errorf("left over: %+v", request)
		}
	}
}
