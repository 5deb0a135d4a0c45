package alert

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/mail/health"
)

func TestEachProblemIsToldOnceAndSoIsItsEnd(t *testing.T) {
	start := time.Now()
	reading := health.Problem{Kind: health.Reading, Cause: "cannot read mail", Remedy: "connect again", Since: start}
	failing := health.Problem{Kind: health.Failing, Subject: "scout", Cause: "scout fails", Detail: "token hunter2", Since: start}
	var standing []health.Problem
	var mailed string
	o := Options{
		DB: storetest.Open(t, Schema), To: func() string { return "you@example.com" },
		Problems: func(context.Context) ([]health.Problem, error) { return slices.Clone(standing), nil },
		Mail:     func(_ *store.Tx, _, _, text string) error { mailed += text; return nil },
	}
	a := New(o)
	for _, step := range []struct {
		minute   int
		problems []health.Problem
		want     string
	}{
		{0, []health.Problem{reading, failing}, "Needs you: `scout fails`"},
		{9, []health.Problem{reading, failing}, ""},
		{10, []health.Problem{reading, failing}, "`cannot read mail`\n\nWhat to do: connect again."},
		{11, []health.Problem{failing}, ""}, // as just after a restart
		{12, []health.Problem{reading}, "This is over: `scout fails`"},
		{13, nil, ""},
		{14, nil, "This is over: `cannot read mail`"},
		{15, nil, ""},
	} {
		standing, mailed = step.problems, ""
		if step.minute == 11 {
			a = New(o)
		}
		err := a.look(t.Context(), start.Add(time.Duration(step.minute)*time.Minute))
		if err != nil || !strings.Contains(mailed, step.want) || step.want == "" && mailed != "" || strings.Contains(mailed, "hunter2") {
			t.Errorf("minute %d: %q, %v; want %q", step.minute, mailed, err, step.want)
		}
	}
}
