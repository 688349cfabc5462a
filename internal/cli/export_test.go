package cli

import (
	"io"

	"github.com/spf13/cobra"
)

// NewRootCommand returns fleet's commands, for tests that read their help and parse their flags.
func NewRootCommand() *cobra.Command {
	return rootCommand(&app{output: newOutput(io.Discard, io.Discard)})
}
