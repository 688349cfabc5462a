package check

import (
	"cmp"
	"fmt"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Cause is one thing that is wrong, whichever roles it bears on. Its text names
// no role, so that equal causes can be folded.
type Cause struct {
	Code     Code
	Severity Severity
	Pos      diag.Pos
	Message  string
	Hint     string
	// Reason is the manifest's, if it accepts the finding.
	Reason string
}

// Finding is a cause and the roles that it bears on: none, if it is about the
// fleet as a whole.
type Finding struct {
	Cause
	Roles []string
}

// Report is what a check found, errors first.
type Report struct {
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

func cause(code Code, pos diag.Pos, format string, args ...any) Cause {
	return Cause{Code: code, Severity: codes[code].severity, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

func (c Cause) hint(format string, args ...any) Cause {
	c.Hint = fmt.Sprintf(format, args...)
	return c
}

func inFile(path string) diag.Pos { return diag.Pos{File: path} }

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
		c.Reason = reasonFor(role, c.Code)
		if names := f.roles[c]; len(names) == 0 || names[len(names)-1] != role.Name {
			f.roles[c] = append(names, role.Name)
		}
	}
}

// addForFleet notes a cause that is no role's. It is accepted if every role
// accepts it, as they do when defaults does.
func (f *collector) addForFleet(c Cause, roles []*policy.Role) {
	for _, role := range roles {
		if c.Reason = reasonFor(role, c.Code); c.Reason == "" {
			break
		}
	}
	f.roles[c] = nil
}

func (f *collector) report() *Report {
	r := &Report{Undecided: f.undecided}
	for c, roles := range f.roles {
		if c.Reason == "" {
			r.Findings = append(r.Findings, Finding{c, roles})
		} else {
			r.Accepted = append(r.Accepted, Finding{c, roles})
		}
	}
	slices.SortFunc(r.Findings, compare)
	slices.SortFunc(r.Accepted, compare)
	return r
}

func compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Code, b.Code), a.Pos.Compare(b.Pos),
		cmp.Compare(a.Message, b.Message), slices.Compare(a.Roles, b.Roles), cmp.Compare(a.Hint, b.Hint))
}

func reasonFor(role *policy.Role, code Code) string {
	for _, a := range role.Accept {
		if Code(a.Code) == code && !codes[code].final {
			return a.Reason
		}
	}
	return ""
}

// validateAccepts refuses a code that would accept nothing.
func validateAccepts(m *manifest.Manifest) error {
	var known []string
	for _, code := range Codes() {
		known = append(known, string(code))
	}
	var problems diag.List
	seen := map[policy.Acceptance]bool{}
	for _, a := range m.Require.NeverAccept {
		if _, ok := codes[Code(a.Code)]; !ok {
			problems.Add(a.Pos, "never_accept: no finding has the code %q", a.Code).Hintf("%s", diag.Choices(a.Code, known))
		}
	}
	for _, role := range m.Roles {
		for _, a := range role.Accept {
			switch t, ok := codes[Code(a.Code)]; {
			case seen[a]:
			case !ok:
				problems.Add(a.Pos, "accept: no finding has the code %q", a.Code).Hintf("%s", diag.Choices(a.Code, known))
			case t.final:
				problems.Add(a.Pos, "accept: %s cannot be accepted", a.Code).
					Hintf("a file that cannot be read is never a pass; remove this line, and mend the file")
			}
			seen[a] = true
		}
	}
	return problems.Err()
}

// in gives a cause the severity that it has for a rule or a case of that list.
func (c Cause) in(list rule.List) Cause {
	if list == rule.Deny && codes[c.Code].errorInDeny {
		c.Severity = Error
	}
	return c
}
