package demo

import (
	"fmt"
	"strings"
)

const label = "*I am a scripted stand-in, not a model. `correo demo -- COMMAND` puts your own agent here.*\n"

// Script is a scripted agent's answer to its prompt.
func Script(agent, sender, prompt string) string {
	_, request, _ := strings.Cut(prompt, "\n\n") // what is above is Correo's header
	if agent == "clerk" {
		var list strings.Builder
		for _, sentence := range strings.FieldsFunc(request, func(r rune) bool { return strings.ContainsRune(".?!\n", r) }) {
			if sentence = strings.TrimSpace(sentence); sentence != "" {
				list.WriteString("- " + sentence + "\n")
			}
		}
		return "Noted, as a checklist:\n\n" + list.String() + "\n" + label
	}
	return fmt.Sprintf(`Your mail passed the gate. Here is what reached me:

| What | Found |
|---|---|
| Proven sender | %s |
| Words | %d |

Reply to this, and I get it in the same conversation.

%s`, sender, len(strings.Fields(request)), label)
}
