package check

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/unixuser"
)

// checker holds what the roles of one check share, so that each thing is worked out once.
type checker struct {
	manifest *manifest.Manifest
	options  manifest.Options
	reader   *claude.Reader
	access   unixuser.Access
	// interrupted returns an error once the check should stop.
	interrupted func() error
	// manifestOnly means that this machine is not the roles' host, so its accounts and permissions say nothing.
	manifestOnly bool

	// hookError is what came of running fleet's hook.
	hookError func() error
	// gitStatus says, for the real path of each generated file, what git makes of it.
	gitStatus  func() map[string]git.Answer
	fleetFiles func() []fleetFile
	// missingPrograms holds those that a sandbox needs and this host lacks.
	missingPrograms func() []string
	// namespaceError is what came of making the sandbox's namespaces as a user.
	namespaceError func(unixuser.Owner) error
	// buildVersion is that of the host's Claude Code, or "" if there is none that answers.
	buildVersion func() string
	// siteOf says where a confined role stands, and sources where the manifest's files are.
	siteOf  func(*policy.Role) confine.Site
	sources func() []confine.Source
	// offLimits holds the places that no confined command may write.
	offLimits func() confine.OffLimits
	// roleDirs holds the real folders of the roles of every host.
	roleDirs func() map[string]bool

	present     parallel.Memo[string, bool]
	sharedFiles parallel.Memo[*claude.Layer, *settingsFile]
	worktrees   parallel.Memo[string, []string]
	projectCode parallel.Memo[rule.Rule, bool]
}

func newChecker(m *manifest.Manifest, options manifest.Options) *checker {
	c := &checker{manifest: m, options: options, reader: claude.NewReader(options.ManagedDir)}
	c.missingPrograms = sync.OnceValue(confine.MissingPrograms)
	c.siteOf = plan.Sites(m, options)
	c.sources = sync.OnceValue(func() []confine.Source { return confine.SourcesOf(plan.ManifestFiles(m)) })
	c.offLimits = sync.OnceValue(func() confine.OffLimits { return confine.NewOffLimits(options.StateDir, m.Roles) })
	c.fleetFiles = sync.OnceValue(func() []fleetFile { return listFleetFiles(c) })
	c.roleDirs = sync.OnceValue(func() map[string]bool {
		dirs := map[string]bool{}
		for _, role := range m.Roles {
			dirs[c.reader.RealPath(role.Dir)] = true
		}
		return dirs
	})
	return c
}

// startPrograms runs the hook and git while the roles' files are being read.
func (c *checker) startPrograms(ctx context.Context, roles []*policy.Role, planned *plan.Plan) (wait func()) {
	c.hookError = sync.OnceValue(func() error {
		if planned.HookAwaitsApproval {
			return nil
		}
		return hookcmd.Try(ctx, c.options.Hook)
	})
	var trials parallel.Memo[unixuser.Owner, error]
	c.namespaceError = func(user unixuser.Owner) error {
		return trials.Get(user, func(user unixuser.Owner) error { return confine.TryNamespaces(ctx, user) })
	}
	c.buildVersion = sync.OnceValue(func() string { return versionOfBuild(ctx, c.options.Claude) })
	c.gitStatus = sync.OnceValue(func() map[string]git.Answer { return c.askGit(ctx, roles) })
	var running sync.WaitGroup
	running.Go(func() { _ = c.hookError() })
	running.Go(func() { c.gitStatus() })
	return running.Wait
}

// roleChecker is what every family knows of one role, and where it reports.
type roleChecker struct {
	*checker
	role *policy.Role
	// planned is what a sync would do to the role. It is nil for [outsideFamilies].
	planned *plan.Role
	// dir is the role's real folder, and repository the top of its working tree, or "".
	dir, repository string
	// user has no home if userErr is set.
	user    claude.User
	userErr error
	// rules is the model of the role's policy in its own folder.
	rules *rule.Set
	// layers holds the settings that a plain start loads, and files what is wrong in each.
	layers claude.Layers
	files  []*settingsFile

	roleResult
}

// roleResult is what the families found in one role.
type roleResult struct {
	causes []Cause
	// undecided counts the expect cases that the model cannot decide.
	undecided int
}

func (c *checker) forRole(role *policy.Role) *roleChecker {
	rc := &roleChecker{checker: c, role: role, dir: c.reader.RealPath(role.Dir)}
	rc.repository = c.reader.Repository(rc.dir)
	if c.manifestOnly {
		rc.user = assumedUser(role)
	} else {
		rc.user, rc.userErr = claude.UserOf(role)
	}
	rc.rules = role.Rules(rule.Place{
		Project: rc.dir, Home: rc.user.Home, Resolve: c.reader.RealPath,
		Exists: func(path string) bool { return c.present.Get(path, exists) },
	})
	return rc
}

// hostLayers reads the settings that a plain start of the role loads on this host.
func (rc *roleChecker) hostLayers() claude.Layers { return rc.reader.Layers(rc.role.Dir, rc.user) }

// run puts the role, with those settings, to each family.
func (rc *roleChecker) run(layers claude.Layers, families []family) roleResult {
	rc.layers = layers
	for _, layer := range rc.layers {
		rc.files = append(rc.files, scanOnce(rc, layer))
	}
	for _, check := range families {
		check(rc)
	}
	return rc.roleResult
}

func (rc *roleChecker) report(causes ...Cause) {
	for _, found := range causes {
		found.Pos = sourceOf(rc, found.Pos)
		rc.causes = append(rc.causes, found)
	}
}

// project returns the folder that Claude Code files the role under.
func (rc *roleChecker) project() string {
	if rc.repository == "" {
		return rc.dir
	}
	return rc.reader.Project(rc.repository)
}

// may reports whether the role's user can reach path and has the wanted right to it.
func (rc *roleChecker) may(want unixuser.Right, path string) bool {
	return rc.access.Permits(rc.user.Owner, want, path)
}

// mayReplace reports whether the role's user can write path, or make it anew.
func (rc *roleChecker) mayReplace(path string) bool {
	if rc.manifestOnly {
		return rc.role.User == "" // Only the host knows what another user may write.
	}
	if rc.user.IsSelf() || rc.may(unixuser.Write, path) {
		return true
	}
	return rc.may(unixuser.Write|unixuser.Execute, filepath.Dir(path))
}

// covers reports whether one of the role's lists provably matches every call that r would match there.
func (rc *roleChecker) covers(list rule.List, r rule.Rule) bool {
	_, proven := rc.rules.ProvablyCovers(list, r)
	return proven
}

// denies reports whether the role's denies refuse every call that r is written for.
func (rc *roleChecker) denies(r rule.Rule) bool {
	_, overruled := rc.rules.Overrules(r)
	return overruled
}

// refuses reports whether a deny surely matches a call.
func (rc *roleChecker) refuses(call rule.Call) bool {
	answer, _ := rc.rules.Matches(rule.Deny, call)
	return answer == rule.Yes
}

// serverNames returns the MCP servers that a start in the role's folder finds.
func (rc *roleChecker) serverNames() (names []string) {
	for _, entry := range rc.role.Servers {
		names = append(names, entry.Value.Name)
	}
	for _, file := range rc.reader.MCPFiles(rc.dir) {
		for _, server := range file.Servers {
			names = append(names, server.Name)
		}
	}
	return names
}

// gains reports whether an allow from elsewhere gives the role more than it has.
func (rc *roleChecker) gains(r rule.Rule) bool {
	return !rc.covers(rule.Allow, r) && !rc.denies(r)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
