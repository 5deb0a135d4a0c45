package cli

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/api"
	"correo/agents/directory"
	"correo/mail/config"
	"correo/mail/control"
)

func (a *app) directory() *cobra.Command {
	var query directory.Query
	var partial []directory.Match // shown to people only: --json lists whole matches
	search := &cobra.Command{
		Use: "directory [WORDS...]", Short: "List or search the agents' directory", Args: cobra.ArbitraryArgs,
		Example: "  correo directory\n  correo directory postgres --capability sql\n  correo directory revoke ID",
		RunE: view(a, func(ctx context.Context, op control.Operator, args []string) ([]directory.Match, error) {
			query.Text = strings.Join(args, " ")
			matches, err := op.Search(ctx, query)
			if err == nil && len(matches) == 0 {
				partial, _ = op.SearchPartial(ctx, query) // an older engine has none
			}
			return matches, err
		}, func(p *page, matches []directory.Match) {
			if len(partial) > 0 {
				p.line("Nobody has all those words. These have some:")
				matches = partial
			}
			rows(p, matches, "Nobody matches.", []string{"ID", "NAME", "PRESENCE", "CLAIMS"}, func(m directory.Match) []string {
				return []string{m.ID, m.Name, presence(m.Instance), strings.Join(append([]string{short(m.Description)}, m.Capabilities...), " #")}
			})
		}),
	}
	search.Flags().StringVar(&query.Capability, "capability", "", "only agents that claim this `capability`")
	return group(search, &cobra.Command{
		Use: "keys", Short: "List the join keys and verification tokens in force", Args: cobra.NoArgs,
		RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) ([]directory.Key, error) {
			return op.Keys(ctx)
		},
			func(p *page, keys []directory.Key) {
				rows(p, keys, "There are no keys.", []string{"ID", "KIND", "MADE"}, func(k directory.Key) []string {
					return []string{k.ID, string(k.Kind), moment(k.CreatedAt)}
				})
			}),
	}, &cobra.Command{
		Use: "revoke ID", Short: "End an instance, a profile or a key", Args: cobra.ExactArgs(1),
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return op.Revoke(ctx, args[0])
		}),
	})
}

func presence(i directory.Instance) string {
	switch {
	case i.Online:
		return "online"
	case i.Wakeable:
		return "wakeable"
	}
	return "offline"
}

// minting is a command that makes a key. The key alone goes to stdout, for $(…).
func (a *app) minting(use, short string, kind directory.TokenKind) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: act(a, func(ctx context.Context, op control.Operator, _ []string) (control.Key, error) {
			return op.MintKey(ctx, kind)
		},
			func(p *page, key control.Key) {
				aside("%s", key.Text)
				p.line("%s", key.Value)
			}),
	}
}

func identityFlags(cmd *cobra.Command, local *directory.Local) {
	cmd.Flags().StringVar(&local.Key, "key", "", "resume the instance that last used this `key`")
	cmd.Flags().StringVar(&local.Agent, "agent", "", "take the inbox of the pull agent with this `name`")
	cmd.MarkFlagsMutuallyExclusive("key", "agent")
}

// apiClient is an instance's client: by the token in the environment, as in a
// turn, or else by a token that the engine gives to the operator's own process.
func apiClient(ctx context.Context, local directory.Local) (api.Client, error) {
	if token := os.Getenv("CORREO_TOKEN"); token != "" && local.Key+local.Agent == "" {
		url := os.Getenv("CORREO_API")
		if o, err := engineOptions(); url == "" && err == nil {
			status, _ := clientOf(o).Status(ctx) // without an engine here, the usual address is tried
			url = status.LocalAPI
		}
		return api.Client{URL: cmp.Or(url, "http://"+config.DefaultListen), Token: token}, nil
	}
	o, err := engineOptions()
	if err != nil {
		return api.Client{}, err
	}
	if dir, err := os.Getwd(); err == nil {
		local.Project = filepath.Base(dir)
	}
	enrolled, err := clientOf(o).Enrol(ctx, local)
	// The engine may come back on another port, so each connection asks where it is.
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		status, err := clientOf(o).Status(ctx)
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(status.LocalAPI, "http://"))
	}
	return api.Client{URL: enrolled.API, Token: enrolled.Token, Transport: &http.Transport{DialContext: dial}}, err
}

func (a *app) mcp() *cobra.Command {
	var local directory.Local
	var skill bool
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the directory and an inbox over MCP on stdio", Args: cobra.NoArgs,
		Long: "Serve MCP on stdio for one chat. Each process becomes an instance of its own, which leaves when it closes, unless\n" +
			"--key resumes one, --agent takes a pull agent's, or CORREO_TOKEN (with CORREO_API) names one.",
		Example: "  correo mcp\n  correo mcp --agent chat\n  correo mcp --skill > SKILL.md",
		RunE: a.run(func(cmd *cobra.Command, _ []string) error {
			if skill {
				_, err := os.Stdout.WriteString(api.Skill())
				return err
			}
			client, err := apiClient(cmd.Context(), local)
			if err != nil {
				return err
			}
			if local.Key+local.Agent+os.Getenv("CORREO_TOKEN") == "" {
				signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or a client that has gone would end this before it has left
				defer leave(cmd.Context(), client)
			}
			return client.ServeMCP(cmd.Context(), os.Stdin, os.Stdout)
		}),
	}
	identityFlags(cmd, &local)
	cmd.Flags().BoolVar(&skill, "skill", false, "print the server's instructions as a skill file")
	return cmd
}

// leave ends an instance that nothing could resume. If that fails, it goes after a week.
func leave(ctx context.Context, client api.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = client.Leave(ctx)
}

func (a *app) agentWait() *cobra.Command {
	local := directory.Local{Watch: true}
	cmd := &cobra.Command{
		Use: "wait", Short: "Block until a request arrives, for hooks", Args: cobra.NoArgs,
		Example: "  correo agent wait --agent chat && notify-send 'Mail for your agent'",
		RunE: a.run(func(cmd *cobra.Command, _ []string) error {
			if local.Key+local.Agent+os.Getenv("CORREO_TOKEN") == "" {
				return wrongCall("say whose inbox to watch: --agent NAME, --key KEY, or a token in CORREO_TOKEN")
			}
			client, err := apiClient(cmd.Context(), local)
			if err != nil {
				return err
			}
			request, err := client.NextRequest(cmd.Context())
			if err != nil {
				return err
			}
			return output(a, request, func(p *page, m api.Message) { p.line("Request %d is waiting: %s", m.ID, m.Subject) })
		}),
	}
	identityFlags(cmd, &local)
	return cmd
}
