// Command fleet-hook is the Claude Code hook that fleet registers in every role.
// It logs one line and says no.
package main

import (
	"os"

	"fleet/internal/hook"
)

func main() {
	hook.Run(os.Args[1:], os.Stdin, os.Stdout)
}
