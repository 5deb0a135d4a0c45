package runner

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/agents/attachment"
	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

const maxRounds = 16 // of tool calls in one turn

type chatMessage struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// conversation is a model's turn. Correo keeps the history and runs the tools.
type conversation struct {
	chat    *chat
	mcp     *mcpTools
	system  string
	history []Exchange
	turn    Turn
	images  []attachment.File // those of the attachments that the model is shown
	texts   string            // the others, quoted
	unread  []Unread
	calls   []json.RawMessage // the tool calls so far, and their results
}

func (r *Runner) runModel(ctx context.Context, spec Spec, turn Turn, log *progressLog) (result Result, err error) {
	c := conversation{history: recent(turn.History, maxHistory), turn: turn}
	c.gatherAttachments(ctx)
	if c.chat, err = newChat(*spec.Model, r.retryAfter, log); err != nil {
		return result, err
	}
	c.mcp = openMCPTools(ctx, turn, log)
	defer c.mcp.close()
	c.system = textutil.Paragraphs(fmt.Sprintf("You are %s, an agent reached through Correo. Your final message is sent back as the answer. "+
		"Write it in Markdown.", spec.Name),
		standingInstructions(spec), c.mcp.instructions)

	var speech tool.Speech
	for range maxRounds {
		reply, err := c.ask(ctx, log)
		result.Usage = c.chat.spent
		if err != nil {
			return result, err
		}
		speech.Say(reply.text())
		if len(reply.ToolCalls) == 0 {
			result.Answer = markIfCutOff(speech.Answer(), reply.cutShort)
			result.Activity.Unread = c.unread
			return result, nil
		}
		speech.BeginCall()
		log.Step(string(reply.Content))
		c.calls = append(c.calls, reply.raw)
		for _, call := range reply.ToolCalls {
			c.calls = append(c.calls, loosejson.Encode(chatMessage{"tool", c.mcp.call(ctx, call), call.ID}))
		}
	}
	return result, &Error{Cause: "gave no answer", Detail: fmt.Sprintf("the model was still calling tools after %d rounds", maxRounds), Kind: NoAnswer}
}

func (c *conversation) gatherAttachments(ctx context.Context) {
	var unseen []Unread
	c.texts, c.unread = inlineTexts(ctx, c.turn.Attachments)
	c.images, unseen = pickImages(ctx, c.turn.Attachments)
	c.unread = append(c.unread, unseen...)
}

// ask gets the model's next message. A model that takes no images or tools, or
// less history, is asked again without them.
func (c *conversation) ask(ctx context.Context, log *progressLog) (chatReply, error) {
	for {
		messages := []json.RawMessage{loosejson.Encode(chatMessage{Role: "system", Content: c.system})}
		for _, e := range c.history {
			messages = append(messages, loosejson.Encode(chatMessage{Role: "user", Content: e.Prompt}))
			messages = append(messages, loosejson.Encode(chatMessage{Role: "assistant", Content: e.Answer}))
		}
		reply, err := c.chat.complete(ctx, slices.Concat(append(messages, c.request()), c.calls), c.mcp.tools)
		refusal, ok := errors.AsType[*chatError](err)
		switch {
		case !ok:
			return reply, err
		case len(c.images) > 0 && refusal.rejectsImages():
			log.Step("the model cannot take the images; asking without them")
			for _, image := range c.images {
				c.unread = append(c.unread, unreadBecause(image, "is an image, and this model takes none"))
			}
			c.images = nil
		case len(c.history) > 0 && refusal.overflows():
			log.Step("the conversation is too long for the model; dropping its older half")
			c.history = c.history[(len(c.history)+1)/2:]
		case len(c.mcp.tools) > 0 && (refusal.lacksTools() || refusal.overflows()):
			log.Step("the model cannot take tools; asking without them")
			c.mcp.tools = nil
		default:
			return reply, refusal.explain()
		}
	}
}

type contentPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

// request is the turn's own message: plain text, or a list of parts if it has images.
func (c *conversation) request() json.RawMessage {
	text := textutil.Paragraphs(c.turn.Prompt, c.texts, describeUnread(c.unread))
	if len(c.images) == 0 {
		return loosejson.Encode(chatMessage{Role: "user", Content: text})
	}
	parts := []contentPart{{Type: "text", Text: text}}
	for _, image := range c.images {
		part := contentPart{Type: "image_url"}
		part.Image.URL = "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, contentPart{Type: "text", Text: "The attachment " + attachment.SafeName(image.Name) + ":"}, part)
	}
	return loosejson.Encode(struct {
		Role    string        `json:"role"`
		Content []contentPart `json:"content"`
	}{"user", parts})
}

func (r chatReply) text() string {
	text := string(r.Content)
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") { // some servers leave the reasoning in
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}
