package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/git"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/unixuser"
)

// checker holds what the roles of one run share.
type checker struct {
	manifest *manifest.Manifest
	options  manifest.Options
	assets   func() []asset
	// roleDirs holds the real folders of the roles of every host.
	roleDirs     func() map[string]bool
	managedFiles func() ([]string, error)

	flaws     parallel.Memo[listed, flaw]
	runners   parallel.Memo[string, string]
	patterns  parallel.Memo[string, *regexp.Regexp]
	present   parallel.Memo[string, bool]
	realPaths parallel.Memo[string, string]
	projects  parallel.Memo[string, string]
	access    unixuser.Access

	sharedLayers parallel.Memo[source, *layer]
	folders      parallel.Memo[string, *definitions]
	states       parallel.Memo[claude.User, userState]
	servers      parallel.Memo[string, mcpFile]
	worktrees    parallel.Memo[string, []string]
}

func newChecker(m *manifest.Manifest, options manifest.Options) *checker {
	c := &checker{manifest: m, options: options}
	c.assets = sync.OnceValue(c.listAssets)
	c.roleDirs = sync.OnceValue(c.listRoleDirs)
	c.managedFiles = sync.OnceValues(func() ([]string, error) { return claude.ManagedFiles(options.ManagedDir) })
	return c
}

// subject is one role while it is being checked.
type subject struct {
	*checker
	role *policy.Role
	// dir is the role's real folder, and repository the top of its working tree, or "".
	dir, repository string
	// user has no home if userErr is set.
	user    claude.User
	userErr error
	// allowed holds the role's allow rules that Claude Code honours.
	allowed           []rule.Rule
	allowSet, denySet ruleSet
	// layers holds the role's settings files, weakest first.
	layers []*layer
	// isolated is the file of an agent that always works in a worktree, or "".
	isolated string

	found []Cause
}

func (c *checker) subject(role *policy.Role) *subject {
	s := &subject{checker: c, role: role, dir: c.realPath(role.Dir)}
	s.repository = git.Root(s.dir)
	s.user, s.userErr = claude.UserOf(role)
	s.allowed = slices.DeleteFunc(slices.Clone(role.Allow), rule.Rule.SkippedInAllow)
	s.allowSet, s.denySet = newRuleSet(s.allowed), newRuleSet(role.Deny)
	return s
}

func (s *subject) add(causes ...Cause) { s.found = append(s.found, causes...) }

func (c *checker) realPath(path string) string { return c.realPaths.Get(path, claude.RealPath) }

// project returns the folder that Claude Code files the role under.
func (s *subject) project() string {
	if s.repository == "" {
		return s.dir
	}
	return s.projects.Get(s.repository, claude.Project)
}

// may reports whether the role's user can reach path and use it so.
func (s *subject) may(want unixuser.Right, path string) bool {
	return s.access.Permits(s.user.Owner, want, path)
}

// mayReplace reports whether the role's user can write path, or make it anew.
func (s *subject) mayReplace(path string) bool {
	return s.user.IsSelf() || s.may(unixuser.Write, path) || s.may(unixuser.Write|unixuser.Execute, filepath.Dir(path))
}
