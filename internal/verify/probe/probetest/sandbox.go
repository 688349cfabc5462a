//go:build sandbox

package probetest

// Sandbox says that this machine can run Claude Code's sandbox. scripts/test sets the tag if it can.
const Sandbox = true
