package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"correo/mail/config"
	"correo/mail/control"
)

// coder is the agent that works in clones. The demo has it only where git is installed.
const coder = "coder"

const (
	pricesFile = "prices.py"
	prices     = "def total(prices, discount):\n    amount = sum(prices)\n    return amount + amount * discount\n"
)

var codingTask = control.Letter{
	To: "agents+coder@example.net", Subject: "Discounts raise the price", Text: "A discount is added and not taken off. Please fix it.",
}

// makeShop makes a small repository under dir, with a remote beside it, and returns the agent that works on it.
func makeShop(ctx context.Context, dir string, script []string) (config.Agent, error) {
	shop := filepath.Join(dir, "shop")
	if err := os.Mkdir(shop, 0o700); err != nil {
		return config.Agent{}, err
	}
	if err := os.WriteFile(filepath.Join(shop, pricesFile), []byte(prices), 0o600); err != nil {
		return config.Agent{}, err
	}
	for _, args := range [][]string{
		{"init", "--bare", "../shop.git"},
		{"init", "--initial-branch", "main"},
		{"remote", "add", "origin", "../shop.git"},
		{"config", "user.name", "You"},
		{"config", "user.email", you},
		{"add", pricesFile},
		{"commit", "--message", "Add up the prices"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir = shop
		git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
		if said, err := git.CombinedOutput(); err != nil {
			return config.Agent{}, fmt.Errorf("git %s: %w: %s", args[0], err, said)
		}
	}
	agent := scripted(script, coder, "mends one line, in a clone per conversation.")
	agent.Dir = shop
	agent.Workspace = config.WorkspaceClone
	agent.Push = "origin"
	return agent, nil
}

// mendPrices is the coder's turn.
func mendPrices() error {
	if err := os.WriteFile(pricesFile, []byte(strings.Replace(prices, "amount + amount", "amount - amount", 1)), 0o600); err != nil {
		return err
	}
	fmt.Print("The sign was wrong, and I have changed it. The clone, the patch and /push are real.\n\n", label)
	return nil
}
