package check

import (
	"regexp"
	"slices"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/git"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// checker holds what the roles of one run share.
type checker struct {
	manifest *manifest.Manifest
	options  manifest.Options
	assets   func() []asset
	// roleDirs holds the real folders of the roles of every host.
	roleDirs     func() map[string]bool
	managedFiles func() ([]string, error)

	flaws     memo[listed, flaw]
	runners   memo[string, string]
	patterns  memo[string, *regexp.Regexp]
	present   memo[string, bool]
	realPaths memo[string, string]
	projects  memo[string, string]
	rights    memo[access, bool]
	groups    memo[int, []string]

	sharedLayers memo[source, *layer]
	folders      memo[string, *definitions]
	states       memo[claude.User, userState]
	servers      memo[string, mcpFile]
	worktrees    memo[string, []string]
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
	allowed           []policy.Rule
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
	s.allowed = slices.DeleteFunc(slices.Clone(role.Allow), policy.Rule.SkippedInAllow)
	s.allowSet, s.denySet = newRuleSet(s.allowed), newRuleSet(role.Deny)
	return s
}

func (s *subject) add(causes ...Cause) { s.found = append(s.found, causes...) }

func (c *checker) realPath(path string) string { return c.realPaths.get(path, claude.RealPath) }

// project returns the folder that Claude Code files the role under.
func (s *subject) project() string {
	if s.repository == "" {
		return s.dir
	}
	return s.projects.get(s.repository, claude.Project)
}
