package manifest

import (
	"cmp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// Load reads the manifest and its included files, for a caller that does not consult the state.
func (src Source) Load() (*Manifest, error) {
	data, err := src.Read()
	if err != nil {
		return nil, err
	}
	return src.Parse(data)
}

// Parse turns the text of a manifest into roles. Any mistake in the top file is an error.
func (src Source) Parse(data []byte) (*Manifest, error) {
	return (&reader{Source: src}).parseAndResolve(data)
}

// ParseDraft is [Source.Parse] for a manifest that is about to be given roles, and so need not have any.
func (src Source) ParseDraft(data []byte) (*Manifest, error) {
	return (&reader{Source: src, draft: true}).parseAndResolve(data)
}

func (r *reader) parseAndResolve(data []byte) (*Manifest, error) {
	parsed, err := r.parseFiles(data)
	if err != nil {
		return nil, err
	}
	if err := parsed.RefusedSettings.Err(); err != nil {
		return nil, err
	}
	return parsed.Resolve(nil), nil
}

// Parsed is a manifest whose files have each been read, but not yet put together. In between, the
// caller can find the state by the options, and look up which file each role was last synced from.
type Parsed struct {
	// Options holds what the top file sets.
	Options Options
	// RefusedSettings holds the mistakes under settings in the top file, if it has no others. An upgrade
	// can bring such a mistake, and it concerns only the roles that have the setting. Nothing may be
	// synced while there is one, and a role may start only if [CheckSettingsAtStart] passes it.
	RefusedSettings diag.List

	manifest *Manifest
	teams    []*team
}

// ParseFiles reads the manifest and its included files. It fails for a mistake in the top file,
// other than those in [Parsed.RefusedSettings].
func (src Source) ParseFiles() (*Parsed, error) {
	data, err := src.Read()
	if err != nil {
		return nil, err
	}
	return (&reader{Source: src}).parseFiles(data)
}

func (r *reader) parseFiles(data []byte) (*Parsed, error) {
	left := newBudget()
	root, err := r.tree(data, left)
	if err != nil {
		return nil, err
	}
	fields := r.fields(root, "the manifest", topKeys)
	if !r.checkVersion(fields["version"]) {
		return nil, r.problems.Err()
	}
	if isNull(fields["roles"]) && isNull(fields["include"]) && root.Kind != yaml.SequenceNode && !r.draft {
		r.problem(cmp.Or(fields["roles"], root), "the manifest lists no roles").
			Hintf("list at least roles: [{name: NAME}], add some with fleet import DIR, or write roles: []")
	}
	m := r.readTop(fields)
	m.Texts = map[string][]byte{r.Name: data}
	m.matches = map[string][]string{}
	teams := r.included(fields["include"], m)
	if r.countProblems() > 0 {
		return nil, r.problems.Err()
	}
	parseTeams(teams, m.top, left)
	return &Parsed{Options: m.Options, RefusedSettings: r.problems, manifest: m, teams: teams}, nil
}

// readTop reads the keys of the top file, each after those that it depends on.
func (r *reader) readTop(fields map[string]*yaml.Node) *Manifest {
	m := &Manifest{Source: r.Source, withdrawn: map[*policy.Role][]change.Change{}}
	m.Options = r.options(fields["options"])
	r.hookProgram = m.Options.Hook
	r.library = newLibrary(r.Source, m.Options.StateDir)

	res := &resolver{excepts: map[ruleEntry]bool{}, ownEntries: map[*policy.Role]OwnEntries{}}
	r.secrets = r.readSecrets(fields["secrets"])
	res.topSecrets = r.secrets
	res.actions = r.actions(fields["actions"])
	res.profiles = r.readProfiles(fields["profiles"], profiles{})
	res.require = r.require(fields["require"], res.names)
	res.forbid = withSecretDenies(r.forbidden(fields["forbid"]), r.secrets)
	res.defaults = r.layer(diag.Pos{File: r.Name}, r.fields(fields["defaults"], "defaults", layerKeys), "defaults")
	// This reports the mistakes under defaults.use even if there is no role.
	res.stack().push(res.defaults, nil)

	m.top = res
	m.Roles = res.roles(fields["roles"])
	m.Profiles = res.names
	m.Require = res.require
	m.OwnEntries = res.ownEntries
	return m
}

// checkVersion reports whether the file is of the version that this fleet reads.
func (r *reader) checkVersion(n *yaml.Node) bool {
	if n == nil || n.Value == strconv.Itoa(Version) {
		return true
	}
	// The keys of another version would only add noise.
	r.problems = nil
	r.problem(n, "this fleet reads manifests of version %d, not %q", Version, n.Value).
		Hintf("write version: %d, or upgrade fleet", Version)
	return false
}

// Resolve puts the files together, and must be called only once. owners holds the file that each
// claim was last synced from. It matters only if [Parsed.NeedsState] is true, and it may be nil.
func (p *Parsed) Resolve(owners map[Claim]string) *Manifest {
	m := p.manifest
	m.dependsOnState = p.NeedsState()
	if m.dependsOnState {
		p.settleClaims(owners)
	}
	m.addTeams(p.teams)
	m.top.warnOfUnusedExcepts()
	m.Warnings = slices.Concat(m.top.warnings, m.Warnings).Sorted()
	m.Sources = m.top.library.contents()
	m.Hash = m.hash()
	return m
}
