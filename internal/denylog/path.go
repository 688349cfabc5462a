package denylog

import (
	"os"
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
	// The log may be another host's, so what is missing here can still be a folder there.
	info, statErr := os.Stat(file)
	switch {
	case !path.IsAbs(file) || path.Clean(file) != file || strings.HasSuffix(file, " "):
		return noRule("its path is not a plain absolute one")
	case strings.ContainsAny(file, `*?[]\`):
		return noRule("in a rule its path would be a pattern")
	case statErr == nil && info.IsDir(), holdsAny(file, role.Dir, t.Cwd):
		return noRule("a rule for a folder would cover all that is in it")
	}
	spec, inside := below(role.Dir, file)
	if !inside {
		spec = "/" + file
	}
	if name := protectedIn(spec); name != "" && tool == "Edit" {
		return protects(name)
	}
	for _, deny := range role.Deny {
		// A role that may not read a file is not meant to write it.
		if (deny.Tool() == tool || deny.Tool() == "Read") && mayMatch(deny.Spec(), file, role.Dir, t.Cwd) {
			return deniedBy(deny)
		}
	}
	advice := Advice{Rule: ruleFor(tool, spec)}
	if statErr != nil && isNamedLikeAFolder(file) {
		advice.Note = "if that is a folder, this covers all that is in it"
	}
	return advice
}

// below returns file as a path from dir, with a leading slash, if it is inside.
func below(dir, file string) (string, bool) {
	rest, inside := strings.CutPrefix(file, dir+"/")
	return "/" + rest, inside
}

// protectedIn returns the first protected name along file, or "".
func protectedIn(file string) string {
	for name := range strings.SplitSeq(file, "/") {
		if slices.Contains(Protected, strings.ToLower(name)) {
			return name
		}
	}
	return ""
}

func protects(name string) Advice {
	return noRule("Claude Code protects %s, whatever is allowed", name)
}

func isNamedLikeAFolder(file string) bool {
	ext := path.Ext(strings.TrimPrefix(path.Base(file), "."))
	return ext == "" || ext == ".d"
}

// holdsAny reports whether file is one of dirs, or a folder above one.
func holdsAny(file string, dirs ...string) bool {
	return file == "/" || slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(dir+"/", file+"/") })
}
