package check

import (
	"cmp"
	"slices"

	"fleet/internal/policy"
)

// Report is what a check found, errors first.
type Report struct {
	// Findings are those that stand, and Accepted those for which the manifest gives a reason.
	Findings, Accepted []Finding
	// Undecided counts the expect cases that only a build can decide.
	Undecided int
}

// Count returns how many of the findings that stand have that severity.
func (r *Report) Count(severity Severity) int {
	n := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Finished reports whether every file that bears on the roles could be read.
func (r *Report) Finished() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code == Unreadable })
}

// collector gathers each cause once, with all its roles.
type collector struct {
	roles     map[Cause][]string
	undecided int
}

func newCollector() *collector { return &collector{roles: map[Cause][]string{}} }

// addRole notes what was found in role.
func (f *collector) addRole(role *policy.Role, result roleResult) {
	f.undecided += result.undecided
	for _, c := range result.causes {
		c = c.judgedBy(role)
		if names := f.roles[c]; len(names) == 0 || names[len(names)-1] != role.Name {
			f.roles[c] = append(names, role.Name)
		}
	}
}

// addForFleet notes a cause that is no role's. It is accepted if every role
// accepts it, as they do when defaults does.
func (f *collector) addForFleet(c Cause, roles []*policy.Role) {
	for _, role := range roles {
		if c = c.judgedBy(role); c.Reason == "" {
			break
		}
	}
	f.roles[c] = nil
}

func (f *collector) report() *Report {
	r := &Report{Undecided: f.undecided}
	for c, roles := range f.roles {
		if c.Reason == "" {
			r.Findings = append(r.Findings, Finding{Cause: c, Roles: roles})
		} else {
			r.Accepted = append(r.Accepted, Finding{Cause: c, Roles: roles})
		}
	}
	slices.SortFunc(r.Findings, compareFindings)
	slices.SortFunc(r.Accepted, compareFindings)
	return r
}

// compareFindings puts errors first, and then sorts by code and position.
func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Code, b.Code), a.Pos.Compare(b.Pos),
		cmp.Compare(a.Message, b.Message), slices.Compare(a.Roles, b.Roles), cmp.Compare(a.Hint, b.Hint))
}

// Fails reports whether there is an error or, if the check is strict, any finding.
func (r *Report) Fails(strict bool) bool {
	return r.Count(Error) > 0 || (strict && len(r.Findings) > 0)
}
