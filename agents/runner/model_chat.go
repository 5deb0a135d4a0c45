package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

const (
	chatTries   = 5
	maxChatWait = time.Minute
)

// noRedirectClient follows no redirect, which could carry a key or a token elsewhere.
func noRedirectClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// chat is a client of one chat completions endpoint.
type chat struct {
	url, model, key string
	firstWait       time.Duration
	log             *progressLog
	spent           tool.Usage
}

func newChat(m Model, firstWait time.Duration, log *progressLog) (*chat, error) {
	u, err := url.Parse(m.URL)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the model's url is not a web address; write it like http://localhost:11434/v1")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions") + "/chat/completions"
	c := &chat{url: u.String(), model: m.Name, firstWait: cmp.Or(firstWait, time.Second), log: log}
	if m.Key == nil {
		return c, nil
	}
	if u.Scheme == "http" && !isLocalHost(u.Hostname()) {
		return nil, fmt.Errorf("%s would get the model's key in the clear; use https", u.Host)
	}
	if c.key, err = m.Key(); err != nil {
		return nil, fmt.Errorf("read the model's key: %w", err)
	}
	c.key = strings.TrimSpace(c.key)
	log.addSecret(c.key)
	return c, nil
}

// isLocalHost reports whether a host is this machine or on a private network.
func isLocalHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

type chatReply struct {
	Content   tool.Text
	ToolCalls []toolCall `json:"tool_calls"`

	raw      json.RawMessage // sent back as it came, since some models need their reasoning returned
	cutShort bool
}

// complete retries temporary failures. It fails with a [*chatError] or ctx's error.
func (c *chat) complete(ctx context.Context, messages []json.RawMessage, tools []chatTool) (chatReply, error) {
	body, err := json.Marshal(struct {
		Model    string            `json:"model"`
		Messages []json.RawMessage `json:"messages"`
		Tools    []chatTool        `json:"tools,omitempty"`
	}{c.model, messages, tools})
	if err != nil {
		return chatReply{}, err
	}
	for try := 1; ; try++ {
		reply, failure := c.post(ctx, body)
		switch {
		case failure == nil:
			return reply, nil
		case try == chatTries || !failure.temporary():
			return reply, failure
		}
		pause := min(max(backoff.Delay(c.firstWait, maxChatWait, try-1), failure.wait), maxChatWait)
		c.log.Stderr(fmt.Sprintf("%v; trying again in %v", failure, pause))
		if err := backoff.Sleep(ctx, pause); err != nil {
			return reply, err
		}
	}
}

func (c *chat) post(ctx context.Context, body []byte) (chatReply, *chatError) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return chatReply{}, &chatError{status: http.StatusBadRequest, message: err.Error()}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := noRedirectClient(nil).Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, 2*tool.MaxAnswer))
	}
	if err != nil {
		return chatReply{}, &chatError{message: err.Error()}
	}
	reply, failure := c.read(response.StatusCode, body)
	if failure != nil {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		failure.wait, failure.message = time.Duration(seconds)*time.Second, textutil.Clip(c.log.redact(failure.message), maxLine)
	}
	return reply, failure
}

type chatResponse struct {
	Error   json.RawMessage
	Choices []struct {
		Message, Error json.RawMessage
		Finish         string `json:"finish_reason"`
	}
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
		Cost   float64
	}
}

func (c *chat) read(status int, body []byte) (chatReply, *chatError) {
	answer := loosejson.Decode[chatResponse](body)
	c.spent.Add(tool.Usage{Cost: answer.Usage.Cost, InputTokens: answer.Usage.Input, OutputTokens: answer.Usage.Output})
	if failure := errorIn(answer.Error, status); failure != nil {
		return chatReply{}, failure
	}
	if status != http.StatusOK || len(answer.Choices) == 0 {
		return chatReply{}, &chatError{status: status, message: "no chat completion in " + strings.Join(strings.Fields(string(body)), " ")}
	}
	choice := answer.Choices[0]
	if failure := errorIn(choice.Error, status); failure != nil {
		return chatReply{}, failure
	}
	if choice.Finish == "error" || choice.Finish == "content_filter" {
		return chatReply{}, &chatError{status: status, message: "the model stopped with the reason " + choice.Finish}
	}
	reply := loosejson.Decode[chatReply](choice.Message)
	reply.raw, reply.cutShort = choice.Message, choice.Finish == "length"
	return reply, nil
}
