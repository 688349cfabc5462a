package confine

import (
	"path"
	"slices"
	"strings"
)

// ToolchainOf returns the toolchain that a program belongs to, or "". It knows a program by any path
// to it and with any version, as in .venv/bin/python3.12.
func ToolchainOf(program string) string {
	program = strings.TrimRight(path.Base(program), "0123456789.")
	for name, t := range toolchains {
		if slices.Contains(t.programs, program) || slices.Contains(t.helpers, program) {
			return name
		}
	}
	return ""
}
