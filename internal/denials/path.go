package denials

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// Protected names files and folders where Claude Code refuses an unattended
// write whatever is allowed.
var Protected = []string{
	".bash_profile", ".bashrc", ".claude", ".claude.json", ".git", ".gitconfig", ".gitmodules",
	".husky", ".idea", ".mcp.json", ".npmrc", ".profile", ".vscode", ".zprofile", ".zshrc",
}

// forPath offers a rule for the one file. Inside the role's folder it starts from
// there, so that it holds on every host.
func forPath(role *policy.Role, tool string, t *Tally) Advice {
	file := t.Input
	switch {
	case !path.IsAbs(file) || path.Clean(file) != file || strings.HasSuffix(file, " "):
		return noRule("its path is not a plain absolute one")
	case strings.ContainsAny(file, `*?[]\`):
		return noRule("in a rule its path would be a pattern")
	case isFolder(file, role.Dir, t.Cwd):
		return noRule("a rule for a folder would cover all that is in it")
	}
	spec, inside := below(role.Dir, file)
	if !inside {
		spec = "/" + file
	}
	for name := range strings.SplitSeq(spec, "/") {
		if tool == "Edit" && slices.Contains(Protected, strings.ToLower(name)) {
			return noRule("Claude Code protects %s, whatever is allowed", name)
		}
	}
	for _, deny := range role.Deny {
		// A role that may not read a file is not meant to write it.
		if (deny.Tool() == tool || deny.Tool() == "Read") && mayMatch(deny.Spec(), file, role.Dir, t.Cwd) {
			return deniedBy(deny)
		}
	}
	return Advice{Rule: ruleFor(tool, spec)}
}

// below returns file as a path from dir, with a leading slash, if it is inside.
func below(dir, file string) (string, bool) {
	rest, inside := strings.CutPrefix(file, dir+"/")
	return "/" + rest, inside
}

// isFolder reports whether file is known to be a folder, as one of dirs or a
// folder above one. The disk cannot be asked: the log may be another host's.
func isFolder(file string, dirs ...string) bool {
	return file == "/" || slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(dir+"/", file+"/") })
}
