package check

import (
	"fmt"
	"regexp"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// list is the name of a list of rules.
type list string

const (
	allow list = "allow"
	deny  list = "deny"
	ask   list = "ask"
)

// listed is a rule and the list that it stands in.
type listed struct {
	rule.Rule
	in list
}

// flaw is why a rule does nothing. The zero value is no flaw.
type flaw struct {
	code Code
	why  string
	// meant is the corrected rule; advice stands in where there is none.
	meant  rule.Rule
	advice string
}

// reportFlaw reports a rule that does not do what it seems to, and whether it is one.
func reportFlaw(rc *roleChecker, r listed, pos diag.Pos) bool {
	f := flawIn(rc, r)
	if f.code == "" {
		return false
	}
	f = corrected(rc, f, r.in)
	c := cause(f.code, pos, "%s %s %s", r.in, r.Rule, f.why)
	switch {
	case f.meant.IsZero():
		c = c.hint("%s", f.advice)
	case r.in == deny && rc.denies(f.meant), r.in == allow && rc.allowSet.covers(f.meant):
		rc.report(c.hint("remove it: another rule already does what was meant"))
		return true
	case r.in == allow && (opensUp(rc, f.meant) != "" || len(fleetFilesReached(rc, f.meant)) > 0):
		c = c.hint("remove it, or name just what the role needs: %s would allow too much", f.meant)
	default:
		c = c.hint("write %s", f.meant)
	}
	if r.in == deny && codes[f.code].errorInDeny {
		c.Severity = Error
	}
	rc.report(c)
	return true
}

// corrected mends f's correction in turn: a rule can have several flaws, as
// write(/etc/x) does, and a hint must have none.
func corrected(rc *roleChecker, f flaw, in list) flaw {
	const most = 8
	for range most {
		if f.meant.IsZero() {
			return f
		}
		next := flawIn(rc, listed{f.meant, in})
		if next.code == "" {
			return f
		}
		f.meant, f.advice = next.meant, next.advice
	}
	f.meant, f.advice = rule.Parse(""), "write it anew, or remove it"
	return f
}

func flawIn(rc *roleChecker, r listed) flaw {
	f := rc.flaws.Get(r, flawOf)
	if f.code == "" {
		return misanchored(rc, r.Rule)
	}
	// $PWD/etc is in the role's folder, and as /etc it would be taken for the system's.
	if f.code == PathLiteral && projectVariable.MatchString(r.Spec()) && misanchored(rc, f.meant).code != "" {
		f.meant = withSpec(r.Tool(), "."+f.meant.Spec())
	}
	return f
}

// flawOf finds what is wrong with a rule in whichever role it stands.
func flawOf(r listed) flaw {
	for _, find := range []func(listed) flaw{toolFlaw, parameterFlaw, webFlaw, syntaxFlaw, commandFlaw, spaceFlaw, compoundFlaw, pathFlaw} {
		if f := find(r); f.code != "" {
			return f
		}
	}
	return flaw{}
}

func withSpec(tool, spec string) rule.Rule {
	if spec == "" {
		return rule.Parse(tool)
	}
	return rule.Parse(tool + "(" + spec + ")")
}

var (
	mainParameter  = regexp.MustCompile(`^(?:command|file_path|url): *(.+)$`)
	otherParameter = regexp.MustCompile(`^(?:run_in_background|dangerouslyDisableSandbox|isolation|model|subagent_type):`)
)

func parameterFlaw(r listed) flaw {
	// In Bash(command:*), command is the shell's own word.
	if m := mainParameter.FindStringSubmatch(r.Spec()); m != nil && r.Rule.String() != "Bash(command:*)" {
		const why = "never matches, because a tool's main input cannot be named"
		if r.Tool() == "WebFetch" {
			return hostFlaw(ParameterRule, why, m[1])
		}
		return flaw{code: ParameterRule, why: why, meant: withSpec(r.Tool(), m[1])}
	}
	if r.in == allow && otherParameter.MatchString(r.Spec()) {
		return flaw{code: ParameterRule, why: "never matches, because only a deny can name a parameter", advice: "remove it, and deny the values that you do not want"}
	}
	return flaw{}
}

// pathReaders maps each tool whose own path rules are ignored to the one that counts.
var pathReaders = map[string]string{"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Glob": "Read", "Grep": "Read"}

func pathFlaw(r listed) flaw {
	// Tool(*) is the whole tool.
	if reader, ok := pathReaders[r.Tool()]; ok && r.Spec() != "" && r.Spec() != "*" {
		why := fmt.Sprintf("never matches, because the paths of %s are looked up in %s rules", r.Tool(), reader)
		return flaw{code: PathIgnored, why: why, meant: withSpec(reader, r.Spec())}
	}
	if !r.IsPath() {
		return flaw{}
	}
	return literalFlaw(r.Rule)
}
