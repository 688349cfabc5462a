package fleet

import (
	"os"
	"os/exec"
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
)

// ShimOptions are the options of fleet run that a shim can fix.
type ShimOptions struct {
	FailOnRefusal bool
	// PassFlags and Vars are as in [RunOptions].
	PassFlags []string
	Vars      []string
}

// Shim returns a script that stands in for claude. It names everything in full, so
// that neither the launcher's folder nor its variables choose the manifest or the build.
func Shim(f *Fleet, role *policy.Role, o ShimOptions) (string, error) {
	if err := claude.CheckPassedFlags(o.PassFlags); err != nil {
		return "", err
	}
	if _, err := parseVars(role, o.Vars); err != nil {
		return "", err
	}
	build, err := claude.Find(f.Options.Claude)
	if err != nil {
		return "", err
	}
	// The path that fleet was started by outlasts an upgrade, where its target may not.
	self, err := exec.LookPath(os.Args[0])
	if err == nil {
		self, err = filepath.Abs(self)
	}
	if err != nil {
		return "", diag.Errorf("cannot find fleet's own program: %w", err).Hintf("start fleet by its path")
	}
	script := "#!/bin/sh\n"
	script += "# Stands in for claude: runs the role " + role.Name + " in the current folder. fleet shim wrote it.\n"
	script += "exec " + hookcmd.Quote(self) + " run " + hookcmd.Quote(role.Name) + " --dir . --drop-overrides"
	if o.FailOnRefusal {
		script += " --fail-on-refusal"
	}
	for _, name := range o.PassFlags {
		script += " --pass-flag=" + hookcmd.Quote(name)
	}
	for _, assignment := range o.Vars {
		script += " --var " + hookcmd.Quote(assignment)
	}
	paths := []struct{ flag, path string }{
		{flag: "manifest", path: f.Manifest.Path()},
		{flag: "claude", path: build},
		{flag: "hook", path: f.Options.Hook},
		{flag: "state-dir", path: f.Options.StateDir},
		{flag: "managed-dir", path: f.Options.ManagedDir},
	}
	for _, option := range paths {
		script += " \\\n\t--" + option.flag + " " + hookcmd.Quote(option.path)
	}
	if f.config.Flags.Changed("host") {
		script += " --host " + hookcmd.Quote(f.Options.Host)
	}
	return script + " \\\n\t-- \"$@\"\n", nil
}
