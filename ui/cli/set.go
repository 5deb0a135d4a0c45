package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/config"
	"correo/mail/control"
)

// settingList is the result of `correo set` without a value.
type settingList struct {
	Settings []config.Setting `json:"settings"`
}

func (a *app) set() *cobra.Command {
	list := view(a, listSettings, showSettings)
	change := a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
		return op.Set(ctx, control.Assignment{Key: args[0], Value: config.ValueOf(args[0], args[1:])})
	})
	return &cobra.Command{
		Use: "set [KEY [VALUE]]", Short: "List the settings, or change one",
		Long: "Change one setting of config.yaml. It applies at once. A bad value changes nothing, and an empty one is the default.\n" +
			"Without a value, list the settings whose keys begin with KEY.",
		Example: "  correo set limits.turns_per_day 300\n  correo set agents.scout.access ask\n  correo set alerts ''\n  correo set agents.scout\n" +
			"  correo set agents.clerk.command -- my-agent --quiet",
		ValidArgsFunction: completing(settingKeys),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return list(cmd, args)
			}
			return change(cmd, args)
		},
	}
}

func settingKeys(c *config.Config) (keys []string) {
	for _, setting := range c.Settings() {
		keys = append(keys, setting.Key)
	}
	return keys
}

func listSettings(ctx context.Context, op control.Operator, args []string) (settingList, error) {
	all, err := op.Settings(ctx)
	if err != nil || len(args) == 0 {
		return settingList{all}, err
	}
	matching := slices.DeleteFunc(all, func(s config.Setting) bool { return !strings.HasPrefix(s.Key, args[0]) })
	if len(matching) == 0 {
		return settingList{}, fmt.Errorf("no setting begins with %q; `correo set` lists them", args[0])
	}
	return settingList{matching}, nil
}

func showSettings(p *page, list settingList) {
	rows(p, list.Settings, "", []string{"KEY", "VALUE", "MEANING"}, func(s config.Setting) []string {
		value := short(s.Value)
		if value == "" && s.Default != "" {
			value = "(" + s.Default + ")"
		}
		return []string{s.Key, value, s.About}
	})
}
