//go:build unix

package runner

import "testing"

// acpStandIn opens a session that offers $1. It answers a prompt with what it was last asked
// to set, in two messages, and stops for the reason $2.
const acpStandIn = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	result={}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":1}';;
	*session/new*) result='{"sessionId":"s",'$1'}';;
	*session/set_*) mode=$(echo "$line" | sed 's/.*"\(value\|modeId\)":"\([a-z]*\)".*/\2/');;
	*session/prompt*)
		for chunk in 'a:In mode ' "a:$mode." 'b:And so'; do
			printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk",'
			printf '"messageId":"%s","content":{"type":"text","text":"%s"}}}}\n' "${chunk%%:*}" "${chunk#*:}"
		done
		result='{"stopReason":"'$2'"}';;
	esac
	echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done`

func TestAnACPAgentIsPutInItsAskingMode(t *testing.T) {
	const choices = `[{"value":"code","name":"Code"},{"value":"ask","name":"Ask"}]`
	for _, offer := range []string{
		`"modes":{"currentModeId":"code","availableModes":[{"id":"code","name":"Code"},{"id":"ask","name":"Ask"}]}`,
		`"modes":{"currentModeId":"default","availableModes":[{"id":"default","name":"Default"},{"id":"ask","name":"Ask"}]}`,
		`"configOptions":[{"id":"how","category":"mode","name":"How","type":"select","currentValue":"code","options":` + choices + `}]`,
		`"configOptions":[{"id":"mode","name":"Mode","type":"select","currentValue":"code","options":[{"group":"g","name":"G","options":` + choices + `}]}]`,
	} {
		spec := Spec{Name: "scout", ACP: []string{"sh", "-c", acpStandIn, "sh", offer, "end_turn"}}
		if answer := succeed(t, newRunner(t), spec, Turn{}).Answer; answer != "In mode ask.\n\nAnd so" {
			t.Errorf("with %s, it answers %q", offer, answer)
		}
	}
}

func TestAnACPAnswerThatWasCutOffSaysSo(t *testing.T) {
	spec := Spec{Name: "scout", ACP: []string{"sh", "-c", acpStandIn, "sh", `"modes":null`, "max_tokens"}}
	contains(t, succeed(t, newRunner(t), spec, Turn{}).Answer, "And so", "cut short")
}
