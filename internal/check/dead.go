package check

import (
	"fmt"
	"regexp"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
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
	policy.Rule
	in list
}

// flaw is why a rule does nothing. The zero value is no flaw.
type flaw struct {
	code Code
	why  string
	// meant is the corrected rule; advice stands in where there is none.
	meant  policy.Rule
	advice string
}

// dead reports a rule that does not do what it seems to, and whether it is one.
func (s *subject) dead(rule listed, pos diag.Pos) bool {
	f := s.flawIn(rule)
	if f.code == "" {
		return false
	}
	// A rule can have several flaws, as write(/etc/x) does, and a hint must have none.
	for range 3 {
		if f.meant == "" {
			break
		}
		if next := s.flawIn(listed{f.meant, rule.in}); next.code != "" {
			f.meant, f.advice = next.meant, next.advice
		}
	}
	c := cause(f.code, pos, "%s %s %s", rule.in, rule.Rule, f.why).hint("%s", f.advice)
	if f.meant != "" {
		if rule.in == deny && s.denies(f.meant) || rule.in == allow && s.allowSet.covers(f.meant) {
			s.add(c.hint("remove it: another rule already does what was meant"))
			return true
		}
		c = c.hint("write %s", f.meant)
	}
	if rule.in == deny && codes[f.code].errorInDeny {
		c.Severity = Error
	}
	s.add(c)
	return true
}

func (s *subject) flawIn(rule listed) flaw {
	if f := s.flaws.Get(rule, flawOf); f.code != "" {
		return f
	}
	return s.misanchored(rule.Rule)
}

// flawOf finds what is wrong with a rule in whichever role it stands.
func flawOf(rule listed) flaw {
	for _, find := range []func(listed) flaw{toolFlaw, parameterFlaw, webFlaw, syntaxFlaw, commandFlaw, spaceFlaw, compoundFlaw, pathFlaw} {
		if f := find(rule); f.code != "" {
			return f
		}
	}
	return flaw{}
}

func withSpec(tool, spec string) policy.Rule {
	if spec == "" {
		return policy.Rule(tool)
	}
	return policy.Rule(tool + "(" + spec + ")")
}

var (
	mainParameter  = regexp.MustCompile(`^(?:command|file_path|url): *(.+)$`)
	otherParameter = regexp.MustCompile(`^(?:run_in_background|dangerouslyDisableSandbox|isolation|model|subagent_type):`)
)

func parameterFlaw(rule listed) flaw {
	// In Bash(command:*), command is the shell's own word.
	if m := mainParameter.FindStringSubmatch(rule.Spec()); m != nil && rule.Rule != "Bash(command:*)" {
		f := flaw{code: ParameterRule, why: "never matches, because a tool's main input cannot be named", meant: withSpec(rule.Tool(), m[1])}
		if rule.Tool() == "WebFetch" {
			f.meant = domainRule(m[1])
		}
		return f
	}
	if rule.in == allow && otherParameter.MatchString(rule.Spec()) {
		return flaw{code: ParameterRule, why: "never matches, because only a deny can name a parameter", advice: "remove it, and deny the values that you do not want"}
	}
	return flaw{}
}

func webFlaw(rule listed) flaw {
	spec := rule.Spec()
	switch host, named := strings.CutPrefix(spec, "domain:"); {
	case spec == "" || spec == "*":
	case rule.Tool() == "WebFetch" && (!named || strings.Contains(host, "://")):
		return flaw{code: SkippedRule, why: "is skipped, because WebFetch takes domain:HOST", meant: domainRule(strings.TrimPrefix(strings.TrimSpace(host), "domain:"))}
	case rule.Tool() == "WebSearch" && strings.ContainsAny(spec, "*?"):
		return flaw{code: SkippedRule, why: "is skipped, because WebSearch takes no wildcard", meant: "WebSearch"}
	}
	return flaw{}
}

func domainRule(address string) policy.Rule {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return withSpec("WebFetch", "domain:"+host)
}

// pathReaders maps each tool whose own path rules are ignored to the one that counts.
var pathReaders = map[string]string{"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Glob": "Read", "Grep": "Read"}

func pathFlaw(rule listed) flaw {
	// Tool(*) is the whole tool.
	if reader, ok := pathReaders[rule.Tool()]; ok && rule.Spec() != "" && rule.Spec() != "*" {
		why := fmt.Sprintf("never matches, because the paths of %s are looked up in %s rules", rule.Tool(), reader)
		return flaw{code: PathIgnored, why: why, meant: withSpec(reader, rule.Spec())}
	}
	if !rule.IsPath() {
		return flaw{}
	}
	return literalFlaw(rule.Rule)
}
