// Command fleet keeps unattended Claude Code roles locked down from one manifest.
package main

import (
	"os"

	"fleet/internal/action/launcher"
	"fleet/internal/action/server"
	"fleet/internal/cli"
	"fleet/internal/system/supervise"
)

func main() {
	supervise.KeepIfAsked()
	server.BridgeIfAsked()
	launcher.LaunchIfAsked()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
