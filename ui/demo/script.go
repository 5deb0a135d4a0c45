package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"correo/agents/base/backoff"
)

const label = "*I am a scripted stand-in, not a model. `correo demo -- COMMAND` puts your own agent here.*\n"

// Script takes one turn of a scripted agent, under the contract of any command.
func Script(ctx context.Context, agent string) error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	_, request, _ := strings.Cut(string(prompt), "\n\n") // what is above is Correo's header
	says := func(word string) bool { return agent == "scout" && strings.Contains(strings.ToLower(request), word) }
	switch decision := os.Getenv("CORREO_DECISION"); {
	case agent == coder:
		return mendPrices()
	case decision != "":
		fmt.Printf("That was %s, and I only pretend: no branch has been touched.\n\n%s", decision, label)
	case says("delete"):
		return os.WriteFile(os.Getenv("CORREO_ASK"), []byte("git branch --delete old-login old-search"), 0o600)
	case says("slow"):
		const pages = 120
		for page := 1; page <= pages && backoff.Sleep(ctx, time.Second) == nil; page++ {
			fmt.Fprintf(os.Stderr, "reading page %d of %d; reply /stop\n", page, pages)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Print("I have read them all.\n\n", label)
	default:
		fmt.Print(answer(agent, os.Getenv("CORREO_SENDER"), request))
	}
	return nil
}

func answer(agent, sender, request string) string {
	if agent == "clerk" {
		var list strings.Builder
		for _, sentence := range strings.FieldsFunc(request, func(r rune) bool { return strings.ContainsRune(".?!\n", r) }) {
			sentence = strings.TrimSpace(sentence)
			if sentence != "" {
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

Reply to this, and I get it in the same conversation. Ask me to **delete** something, and I need your yes. Ask for something **slow**, and reply /stop.

%s`, sender, len(strings.Fields(request)), label)
}
