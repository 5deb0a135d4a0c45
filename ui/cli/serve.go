package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/base/backoff"
	"correo/mail"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/theme"
)

func (a *app) serve() *cobra.Command {
	var inMemory embeddedFlags
	var insecure bool
	var metrics string
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the engine without a screen", Args: cobra.NoArgs,
		Long: "Run the engine without a screen, logging to stderr as key=value lines, or with --json as JSON.\n" +
			"`correo` and the subcommands attach to it. SIGTERM finishes or parks the work in hand.",
		Example: "  correo serve\n  correo serve --json --metrics 127.0.0.1:9465\n  correo serve --embedded --smtp-listen 127.0.0.1:2525",
		RunE: a.run(func(cmd *cobra.Command, _ []string) error {
			o, err := engineOptions()
			if err != nil {
				return err
			}
			o.Metrics, o.ListenInsecure = metrics, insecure
			o.VerifyToken = strings.TrimSpace(os.Getenv("CORREO_VERIFY_TOKEN"))
			if o.Embedded, err = inMemory.start(cmd); err != nil {
				return err
			} else if o.Embedded != nil {
				defer o.Embedded.Close()
			}
			return a.runEngine(cmd.Context(), o)
		}),
	}
	inMemory.addTo(cmd)
	cmd.Flags().StringVar(&metrics, "metrics", "", "serve Prometheus metrics at this `address`")
	cmd.Flags().BoolVar(&insecure, "listen-insecure", false, "serve agents in plain HTTP on an address that is not loopback")
	return cmd
}

func (a *app) runEngine(ctx context.Context, o mail.Options) error {
	engine, err := openOrAttach(ctx, o)
	if err != nil {
		return err
	} else if engine == nil {
		return fmt.Errorf("an engine is already running on %s; `correo` attaches to it, and `correo status` shows it", o.Home.State)
	}
	defer engine.Close()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // mail goes on when the log's reader has ended
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if a.json {
		log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	defer warnOnSuspend(func(text string) { log.Warn(text) })()
	history, err := engine.Operator.Next(ctx, feed.Cursor{})
	if err != nil {
		return err
	}
	wait, err := engine.Start(ctx)
	if err != nil {
		return err
	}
	if status, err := engine.Operator.Status(ctx); err == nil {
		logStart(log, status)
	}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		wait()
		stop()
	}()
	// Only the end of following can fail it, since the engine is this process's own.
	_ = follow(following, engine.Operator, history.Cursor, func(e feed.Event) error {
		logEvent(log, e)
		return nil
	})
	log.Info("stopped")
	return nil
}

func logStart(log *slog.Logger, s control.Status) {
	attrs := []slog.Attr{slog.String("version", version()), slog.String("config", s.ConfigFile), slog.String("api", s.API)}
	if s.Intake != "" {
		attrs = append(attrs, slog.String("smtp_listen", s.Intake))
	}
	log.LogAttrs(context.Background(), slog.LevelInfo, "started", attrs...)
	switch {
	case s.Mailbox.Address == "":
		log.Warn("no mailbox is connected; run `correo connect ADDRESS`")
	case s.Phrase != "" && s.Intake == "": // the phrase itself does not belong in a log
		log.Warn("nobody may write yet; `correo status` shows the pairing phrase")
	}
	if len(s.Agents) > 0 && !s.Confinement.Sandboxed {
		log.Warn(s.Confinement.Detail, "remedy", s.Confinement.Remedy)
	}
}

func logEvent(log *slog.Logger, e feed.Event) {
	level := map[feed.Level]slog.Level{feed.Warning: slog.LevelWarn, feed.Bad: slog.LevelError}[e.Level]
	attrs := []slog.Attr{slog.String("source", e.Source), slog.String("kind", string(e.Kind))}
	for _, attr := range []slog.Attr{slog.String("agent", e.Agent), slog.String("thread", e.Thread), slog.String("reason", string(e.Drop.Reason))} {
		if attr.Value.String() != "" {
			attrs = append(attrs, attr)
		}
	}
	if e.Count > 0 {
		attrs = append(attrs, slog.Int("count", e.Count))
	}
	log.LogAttrs(context.Background(), level, theme.Line(e.Text), attrs...)
}

// follow hands over each new or changed line of the feed, until ctx ends. A flood
// comes as a few lines with large counts.
func follow(ctx context.Context, op control.Operator, seen feed.Cursor, each func(feed.Event) error) error {
	for {
		update, err := op.Next(ctx, seen)
		for _, event := range update.Events {
			if err := each(event); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
		seen = update.Cursor
		_ = backoff.Sleep(ctx, 100*time.Millisecond) // Next still gives the last lines
	}
}
