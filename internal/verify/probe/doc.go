// Package probe puts tool calls to a real Claude Code build and reports what
// became of them.
//
// The build talks to a Messages API on loopback, which plays the model, and is
// driven over its stream-json protocol, as a remote client would drive it. No
// account and no network are involved.
//
// A probe is not a sandbox: a call that the build allows is executed. [Config.Inert]
// makes commands and WebFetch harmless. The file tools are up to the caller.
package probe
