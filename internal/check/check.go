// Package check finds, without starting Claude Code, what keeps a role from being
// locked down as the manifest says. It writes nothing, and the only programs that
// it runs are git, the configured hook and claude --version.
//
// Every kind of finding is defined in codes.go. See [Code] for how to add one.
package check

import (
	"context"
	"runtime"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
)

// family looks at one aspect of a role, and reports what it finds to the role's checker.
type family func(*roleChecker)

// outsideFamilies find what changes a role from outside its rules. They run no
// program and need no plan, so fleet show uses them too.
var outsideFamilies = slices.Concat(extensionFamilies, []family{
	checkUser,
	checkSettingsFiles,
	checkOutsideGrants,
	checkSwitches,
	checkSkillsFolderPlugins,
})

// extensionFamilies find the sandbox settings, hooks, plugins, agents and skills that widen a role. Those can come
// from the host's files or from the manifest.
var extensionFamilies = []family{
	checkSandbox,
	checkOtherHooks,
	checkEnabledPlugins,
	checkAgentsAndSkills,
}

// manifestFamilies find what is wrong in the manifest itself. They run no program, and need neither a plan
// nor a settings file.
var manifestFamilies = []family{
	checkAllows,
	checkRiskyOptions,
	checkDenies,
	checkExpectations,
	checkOwnSandbox,
	checkExposedManifest,
	checkConfinement,
	checkReach,
	checkLiteralSecrets,
	checkInheritedSecrets,
	checkDeclaredSecrets,
}

// families is all that a check does to each role. Their order does not matter.
var families = slices.Concat(outsideFamilies, manifestFamilies, []family{
	checkTrust,
	checkMCPApprovals,
	checkServerPrograms,
	checkActionPrograms,
	checkRuleDialogs,
	checkImports,
	checkNamespaces,
	checkSandboxOfBuild,
	checkToolchains,
	checkUnownedKeys,
	checkOwnHook,
	checkLog,
	checkInSync,
	checkGitStatus,
	checkLinkedWorktrees,
})

// Fleet is what a check starts from.
type Fleet struct {
	Manifest *manifest.Manifest
	// Options are the resolved ones.
	Options manifest.Options
	// Roles are those to check, and Plan is what a sync would do to the same roles.
	Roles []*policy.Role
	Plan  *plan.Plan
	// Whole adds the findings that are no one role's.
	Whole    bool
	Progress parallel.Progress
}

// Check looks at every role. It fails only if ctx ends, or if the manifest accepts a code that is unknown or
// cannot be accepted. A file that cannot be read is a finding.
func (f Fleet) Check(ctx context.Context) (*Report, error) {
	if err := validateAccepts(f.Manifest); err != nil {
		return nil, err
	}
	c := newChecker(f.Manifest, f.Options)
	c.interrupted = ctx.Err
	wait := c.startPrograms(ctx, f.Roles, f.Plan)
	results := make([]roleResult, len(f.Roles))
	parallel.Each(ctx, len(f.Roles), runtime.GOMAXPROCS(0), f.Progress, func(i int) {
		rc := c.forRole(f.Roles[i])
		rc.planned = f.Plan.Roles[i]
		results[i] = rc.run(rc.hostLayers(), families)
	})
	wait()
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return f.collect(results, slices.Concat(unlistedFolders(c, f.Plan), openCeiling(f.Manifest.Require))), nil
}

// collect makes a report of each role's result and, in a check of the whole fleet, of the causes that are no role's.
func (f Fleet) collect(results []roleResult, ofFleet []Cause) *Report {
	found := newCollector()
	for i, result := range results {
		found.addRole(f.Roles[i], result)
	}
	if f.Whole {
		for _, cause := range ofFleet {
			found.addForFleet(cause, f.Manifest.Roles)
		}
	}
	return found.report()
}

var errInterrupted = diag.Errorf("interrupted before every role was checked")

// Outside returns what widens or disarms role from outside its rules, and the files
// that might and cannot be read. It runs no program.
func Outside(ctx context.Context, role *policy.Role, m *manifest.Manifest, options manifest.Options) (*Report, error) {
	c := newChecker(m, options)
	c.interrupted = ctx.Err
	rc := c.forRole(role)
	result := rc.run(rc.hostLayers(), append(slices.Clone(outsideFamilies), checkOwnGrants))
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	result.causes = slices.DeleteFunc(result.causes, func(cause Cause) bool {
		traits := codes[cause.Code]
		unchecked := traits.unacceptable || cause.Code == UnknownUser
		return !traits.widens && !unchecked && cause.Code != OutOfSync
	})
	found := newCollector()
	found.addRole(role, result)
	return found.report(), nil
}
