package check

import (
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// reasonFor returns the reason for which a role accepts a code, or "" if it does not.
func reasonFor(role *policy.Role, code Code) string {
	for _, a := range role.Accept {
		if Code(a.Code) == code && !codes[code].unacceptable {
			return a.Reason
		}
	}
	return ""
}

// isRaised reports whether a cause is an error although its code is that of a warning. Whoever accepts such a code
// has judged the warning, so the acceptance does not cover the error.
func (c Cause) isRaised() bool { return c.Severity == Error && codes[c.Code].severity == Warning }

// judgedBy returns the cause with the reason for which a role accepts it, if the role does.
func (c Cause) judgedBy(role *policy.Role) Cause {
	c.Reason = reasonFor(role, c.Code)
	if c.Reason != "" && c.isRaised() {
		c.Reason = ""
		c.Message += "; accept covers only the warnings of this code"
	}
	return c
}

// validateAccepts refuses the codes under accept and never_accept that would have no effect.
func validateAccepts(m *manifest.Manifest) error {
	var known []string
	for _, code := range Codes() {
		known = append(known, string(code))
	}
	var problems diag.List
	addUnknown := func(key string, entry policy.Acceptance) {
		problems.Add(entry.Pos, "%s: no finding has the code %q", key, entry.Code).
			Hintf("%s", diag.Choices(entry.Code, known))
	}
	for _, entry := range m.Require.NeverAccept {
		if _, ok := codes[Code(entry.Code)]; !ok {
			addUnknown("never_accept", entry)
		}
	}
	// Many roles can inherit one entry, and it is reported once.
	seen := map[policy.Acceptance]bool{}
	for _, role := range m.Roles {
		for _, entry := range role.Accept {
			switch traits, ok := codes[Code(entry.Code)]; {
			case seen[entry]:
			case !ok:
				addUnknown("accept", entry)
			case traits.unacceptable:
				problems.Add(entry.Pos, "accept: %s cannot be accepted", entry.Code).
					Hintf("a file that cannot be read is never a pass; remove this line, and mend the file")
			}
			seen[entry] = true
		}
	}
	return problems.Err()
}
