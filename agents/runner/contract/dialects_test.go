//go:build contract

package contract

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

func encode[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// event writes a named event, whose data is its type and the other fields.
func event(w io.Writer, name, fields string, args ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", name, fmt.Sprintf(fields, args...))
}

func anthropic(w io.Writer, s step, id string) {
	event(w, "message_start", `, "message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", `+
		`"content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}`, id)
	index := 0
	block := func(start, delta string) {
		event(w, "content_block_start", `, "index": %d, "content_block": %s`, index, start)
		event(w, "content_block_delta", `, "index": %d, "delta": %s`, index, delta)
		event(w, "content_block_stop", `, "index": %d`, index)
		index++
	}
	if s.text != "" {
		block(`{"type": "text", "text": ""}`, `{"type": "text_delta", "text": `+encode(s.text)+`}`)
	}
	for i, call := range s.calls() {
		block(fmt.Sprintf(`{"type": "tool_use", "id": "%s_%d", "name": %q, "input": {}}`, id, i, call.tool),
			`{"type": "input_json_delta", "partial_json": `+encode(encode(call.input))+`}`)
	}
	event(w, "message_delta", `, "delta": {"stop_reason": %q}, "usage": {"output_tokens": 10}`, s.finish("end_turn", "tool_use", "max_tokens"))
	event(w, "message_stop", "")
}

// responses is for Codex, whose model reaches every tool through JavaScript.
func responses(w io.Writer, s step, id string) {
	event(w, "response.created", `, "response": {"id": "resp_%s"}`, id)
	message := `, "item": {"type": "message", "id": "msg_%s", "role": "assistant", "content": [{"type": "output_text", "text": %s}]}`
	if s.text != "" {
		event(w, "response.output_item.added", message, id, `""`)
		event(w, "response.output_text.delta", `, "item_id": "msg_%s", "delta": %s`, id, encode(s.text))
		event(w, "response.output_item.done", message, id, encode(s.text))
	}
	for i, call := range s.calls() {
		input := encode(call.input)
		if patch, ok := call.input["patch"]; ok {
			input = encode(patch)
		}
		event(w, "response.output_item.done",
			`, "item": {"type": "custom_tool_call", "call_id": "%s_%d", "namespace": "functions", "name": "exec", "input": %s}`,
			id, i, encode(fmt.Sprintf("text(JSON.stringify(await tools.%s(%s)))", call.tool, input)))
	}
	event(w, "response.completed", `, "response": {"id": "resp_%s", "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}`, id)
}

func google(w io.Writer, s step, _ string) {
	var parts []string
	if s.text != "" {
		parts = append(parts, `{"text": `+encode(s.text)+`}`)
	}
	for _, call := range s.calls() {
		arguments := strings.ReplaceAll(encode(call.input), `"true"`, "true")
		parts = append(parts, fmt.Sprintf(`{"functionCall": {"name": %q, "args": %s}}`, call.tool, arguments))
	}
	fmt.Fprintf(w, `data: {"candidates": [{"content": {"role": "model", "parts": [%s]}, "finishReason": %q}], `+
		`"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}}`+"\n\n",
		strings.Join(parts, ", "), s.finish("STOP", "STOP", "MAX_TOKENS"))
}

func chat(w io.Writer, s step, id string) {
	chunk := `data: {"id": "chat_` + id + `", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, %s}]%s}` + "\n\n"
	if s.text != "" {
		fmt.Fprintf(w, chunk, `"delta": {"role": "assistant", "content": `+encode(s.text)+`}`, "")
	}
	for i, call := range s.calls() {
		made := fmt.Sprintf(`{"index": %d, "id": "%s_%[1]d", "type": "function", "function": {"name": %[3]q, "arguments": %s}}`,
			i, id, call.tool, encode(encode(call.input)))
		fmt.Fprintf(w, chunk, `"delta": {"role": "assistant", "tool_calls": [`+made+`]}`, "")
	}
	fmt.Fprintf(w, chunk, `"delta": {}, "finish_reason": "`+s.finish("stop", "tool_calls", "length")+`"`,
		`, "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
