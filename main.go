// Correo lets people instruct LLM agents by email.
package main

import (
	"os"

	"correo/theme/hush"
	"correo/ui/cli"
)

func main() {
	hush.Restore()
	os.Exit(cli.Main(os.Args[1:]))
}
