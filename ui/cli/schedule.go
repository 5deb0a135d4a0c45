package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"correo/agents/base/textutil"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/control"
)

func (a *app) schedule() *cobra.Command {
	type result struct {
		Schedules []schedule.Schedule `json:"schedules"`
	}
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) (result, error) {
		all, err := op.Schedules(ctx)
		return result{all}, err
	}, func(p *page, r result) {
		rows(p, r.Schedules, "There are no schedules. `correo schedule add` makes one.", []string{"NAME", "AGENT", "TO", "WHEN", "NEXT", "LAST"},
			func(s schedule.Schedule) []string {
				var next string
				switch {
				case s.Paused != "":
					next = "paused " + s.Paused
				case s.Checking:
					next = "now: its check is running"
				case s.Held != "":
					next = "held: " + s.Held
				case !s.Next.IsZero(): // it is zero during a booking's only run
					next = moment(s.Next)
				}
				return []string{
					s.Name, s.Agent, textutil.Few(s.To), s.When, next,
					strings.TrimSuffix(string(s.Last)+": "+textutil.Truncate(s.Cause, 200), ": "),
				}
			})
	})
	named := func(use, short string, do func(control.Operator, context.Context, string) (control.Outcome, error)) *cobra.Command {
		return &cobra.Command{
			Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: scheduleNames,
			RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
				return do(op, ctx, args[0])
			}),
		}
	}
	return group(&cobra.Command{
		Use: "schedule", Aliases: []string{"schedules"}, Short: "Have an agent write at set times, and see what agents have booked", RunE: list,
	},
		&cobra.Command{Use: "ls", Aliases: []string{"list"}, Short: "List the schedules and bookings", Args: cobra.NoArgs, RunE: list},
		a.scheduleAdd(), a.scheduleEdit(),
		named("run", "Run one now", control.Operator.RunSchedule),
		named("pause", "Keep one from running", control.Operator.PauseSchedule),
		named("resume", "Go on with one that is paused", control.Operator.ResumeSchedule),
		named("rm", "Remove a schedule, or end a booking", control.Operator.RemoveSchedule))
}

var scheduleNames = completing(func(c *config.Config) (names []string) {
	for _, s := range c.Schedules {
		names = append(names, s.Name)
	}
	return names
})

func scheduleFlags(cmd *cobra.Command) *config.Schedule {
	s, set := &config.Schedule{}, cmd.Flags()
	set.SortFlags = false
	set.StringVar(&s.Agent, "agent", "", "the agent's `name`")
	set.StringVar(&s.Cron, "cron", "", "when: minute, hour, day, month and weekday, as one `line`")
	set.StringVar(&s.Zone, "zone", "", "the time `zone`, like Europe/Madrid; this machine's if left out")
	set.StringSliceVar((*[]string)(&s.To), "to", nil, "the listed `addresses` that get the report")
	set.StringVar(&s.Prompt, "prompt", "", "what the agent is asked each time")
	return s
}

func (a *app) scheduleAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME --agent A --cron LINE --to ADDRESS --prompt TEXT [-- CHECK...]", Short: "Add a schedule", Args: nameThenCommand,
		Long: "Add a schedule. A command after -- runs first: if it succeeds and prints nothing, no turn is spent,\nand otherwise the agent gets its output.",
		Example: "  correo schedule add standup --agent scout --cron '0 8 * * 1-5' --zone Europe/Madrid --to you@example.com \\\n" +
			"    --prompt 'What changed since yesterday?' -- git log --oneline --since=yesterday",
	}
	s := scheduleFlags(cmd)
	for _, name := range []string{"agent", "cron", "to", "prompt"} {
		_ = cmd.MarkFlagRequired(name) // it fails only for a flag that does not exist
	}
	cmd.RunE = a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
		s.Name, s.Check = args[0], args[1:]
		return op.AddSchedule(ctx, *s)
	})
	return cmd
}

func (a *app) scheduleEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "edit NAME [-- CHECK...]", Short: "Change what the flags name; " +
			"a bare -- removes the check", Args: nameThenCommand, ValidArgsFunction: scheduleNames,
	}
	s := scheduleFlags(cmd)
	cmd.RunE = a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
		all, err := op.Schedules(ctx)
		if err != nil {
			return control.Outcome{}, err
		}
		edited := config.Schedule{Name: args[0]} // if there is no such schedule, EditSchedule reports it
		if i := slices.IndexFunc(all, func(s schedule.Schedule) bool { return s.Name == args[0] }); i >= 0 {
			edited = config.ScheduleOf(all[i].Spec)
		}
		edited.Agent, edited.Cron, edited.Prompt = cmp.Or(s.Agent, edited.Agent), cmp.Or(s.Cron, edited.Cron), cmp.Or(s.Prompt, edited.Prompt)
		if cmd.Flags().Changed("zone") {
			edited.Zone = s.Zone
		}
		if s.To != nil {
			edited.To = s.To
		}
		if cmd.ArgsLenAtDash() >= 0 {
			edited.Check = args[1:]
		}
		return op.EditSchedule(ctx, edited)
	})
	return cmd
}
