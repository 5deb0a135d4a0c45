package runner

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

// acp runs an agent over the Agent Client Protocol, with one process for each turn.
func (j *job) acp(ctx context.Context) (Result, error) {
	if err := unenforced(j.spec); err != nil {
		return Result{}, err
	}
	j.Access, j.OverACP = tool.Ask, true
	return j.resumeOrStart(ctx, tool.Behind(j.spec.ACP[0]), (*call).runACP)
}

func (c *call) runACP(ctx context.Context, out *tool.Outcome) error {
	argv := c.job.spec.ACP
	if c.tool.ACPArgs != nil {
		more, err := c.tool.ACPArgs(c.Call)
		if err != nil {
			return notStarted(err)
		}
		argv = slices.Concat(argv, more)
	}
	if self, err := os.Executable(); err == nil {
		c.Sandbox.Files.Programs = append(c.Sandbox.Files.Programs, self) // as an MCP server on stdio
	}

	// The process outlives ctx for a moment, so that it can be cancelled in the
	// protocol's own way, save its session and report what it spent.
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	context.AfterFunc(ctx, func() { time.AfterFunc(sandbox.Grace, kill) })

	client := &acpClient{call: c, out: out, before: out.Speech, interrupt: interrupt, calls: map[acp.ToolCallId]acpToolCall{}}
	responses, forward := io.Pipe()
	stdout := newEventWriter(func(message []byte) { client.receive(message, forward) }, c.Log.Stderr)
	stdin, exited := make(chan io.WriteCloser, 1), make(chan error, 1)
	go func() {
		defer forward.Close()
		exited <- c.job.execute(running, argv, func(w io.WriteCloser) { stdin <- w }, stdout)
	}()

	var requests io.WriteCloser
	select {
	case requests = <-stdin:
	case err := <-exited:
		return cmp.Or[error](err, &Error{Cause: "stopped with an error", Detail: notACP})
	}
	client.conn = acp.NewConnection(client.handle, requests, responses)
	client.conn.SetLogger(slog.New(slog.DiscardHandler))
	err := client.converse(running, ctx)
	cancelled := ctx.Err()
	requests.Close()
	responses.Close()
	interrupt() // an agent that stays after its stdin has closed is killed
	exit := <-exited

	client.mu.Lock()
	defer client.mu.Unlock()
	failure, refused := errors.AsType[*acp.RequestError](err)
	switch {
	case out.Permission != nil:
		return nil
	case cancelled != nil:
		out.Failure = "cancelled"
	case err != nil && !client.greeted:
		out.Failure = notACP
	case refused:
		out.Failure = fmt.Sprintf("%s %s", failure.Message, failure.Data)
		out.SignedOut = failure.Code == acp.NewAuthRequired(nil).Code || failure.Code == 401
	case err != nil:
		out.Failure = err.Error()
	default:
		return nil
	}
	return exit
}

const notACP = "it did not answer in the Agent Client Protocol; check its command, which often needs `acp` or `--acp`"

// converse opens the session and sends the prompt. When interrupted ends, it asks
// the agent to stop, and goes on waiting for its response until ctx ends.
func (a *acpClient) converse(ctx, interrupted context.Context) error {
	greeting, err := acp.SendRequest[acp.InitializeResponse](a.conn, interrupted, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: tool.MCPName, Version: "1"},
	})
	if err != nil {
		return err
	}
	a.greeted = true
	if greeting.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the Agent Client Protocol, and Correo speaks version %d",
			greeting.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	id, err := a.openSession(interrupted, greeting.AgentCapabilities)
	if err != nil {
		return err
	}
	prompt := []acp.ContentBlock{acp.TextBlock(a.prompt())}
	if greeting.AgentCapabilities.PromptCapabilities.Image {
		images, _ := pickImages(interrupted, a.job.turn.Attachments) // it has the rest as files
		for _, image := range images {
			prompt = append(prompt, acp.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}

	a.mu.Lock()
	a.out.ID, a.prompting = string(id), true
	a.mu.Unlock()
	defer context.AfterFunc(interrupted, func() { a.cancel(id) })()
	response, err := acp.SendRequest[acp.PromptResponse](a.conn, ctx, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: id, Prompt: prompt})

	a.mu.Lock()
	defer a.mu.Unlock()
	if u := response.Usage; u != nil {
		a.out.Usage = tool.Usage{InputTokens: int(max(u.InputTokens, u.TotalTokens-u.OutputTokens)), OutputTokens: int(u.OutputTokens)}
	}
	if err != nil || response.StopReason == acp.StopReasonEndTurn {
		return err
	}
	if a.out.Last == "" {
		return fmt.Errorf("it stopped with the reason %s", response.StopReason)
	}
	a.out.CutOff = response.StopReason == acp.StopReasonMaxTokens || response.StopReason == acp.StopReasonMaxTurnRequests
	return nil
}

func (a *acpClient) cancel(id acp.SessionId) {
	// If this fails, the process is killed all the same.
	_ = a.conn.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: id})
}
