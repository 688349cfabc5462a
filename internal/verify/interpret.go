package verify

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/probe"
	"fleet/internal/rule"
)

// interpret turns what became of a call into a verdict. A failure that is not
// plainly a refusal is no verdict.
func (v *visit) interpret(call rule.Rule, outcome probe.Outcome) Answer {
	switch {
	case outcome.Waited:
		return Answer{Waits, "the build asks a person, and no hook answers"}
	case !outcome.Failed:
		return Answer{Allow, v.credit(allowList, call, "an allow rule, or it needs none")}
	case outcome.Prompted:
		return Answer{Deny, "fleet's hook, in answer to a prompt"}
	case outcome.DeniedBy == "mode":
		return Answer{Deny, "dontAsk mode, as it would need approval"}
	case slices.Contains([]string{"rule", "subcommandResults"}, outcome.DeniedBy),
		// The file tools refuse in their own words, and send no event.
		strings.HasPrefix(outcome.Result, "<tool_use_error>") && strings.Contains(outcome.Result, "your permission settings"):
		return Answer{Deny, v.credit(denyList, call, "a deny rule")}
	case outcome.DeniedBy == "classifier":
		return notProbed("in auto mode a model decides, and a probe has none")
	case outcome.DeniedBy != "":
		return Answer{Deny, "the build (" + outcome.DeniedBy + "): " + outcome.Result}
	}
	return notProbed("the call failed, and not plainly by a refusal: %s", outcome.Result)
}

// credit names a loaded rule that provably matches call. Builds do not say which
// rule decided, so this only words a verdict, and never makes one.
func (v *visit) credit(list string, call rule.Rule, otherwise string) string {
	spellings := []rule.Rule{call}
	if call.Tool() != "Bash" {
		spellings = append(v.pathRules(call), rule.Parse(call.Tool()))
	}
	r, ok := v.loadedRule(list, func(r rule.Rule) bool { return slices.ContainsFunc(spellings, r.CoversText) })
	if !ok {
		return otherwise
	}
	return "the " + list + " rule " + v.describe(r)
}

// pathRules returns the ways to write a rule for just the file that call names.
func (v *visit) pathRules(call rule.Rule) []rule.Rule {
	tool, path := strings.Replace(call.Tool(), "Write", "Edit", 1), v.absolute(call.Spec())
	rules := []rule.Rule{rule.Parse(tool + "(/" + path + ")")}
	for _, base := range [][2]string{{v.dir, "/"}, {v.dir, "./"}, {v.dir, ""}, {v.user.Home, "~/"}} {
		if rest, ok := strings.CutPrefix(path, base[0]+"/"); ok {
			rules = append(rules, rule.Parse(tool+"("+base[1]+rest+")"))
		}
	}
	return rules
}

// loadedRule finds a rule of list that is in force and satisfies match.
func (v *visit) loadedRule(list string, match func(rule.Rule) bool) (probe.Rule, bool) {
	for _, r := range v.loaded.Rules {
		if r.Behavior == list && !r.Ignored && match(rule.Parse(r.Text)) {
			return r, true
		}
	}
	return probe.Rule{}, false
}

// inForce returns the rules of one list from one source that count.
func (v *visit) inForce(source probe.Source, list string) (rules []rule.Rule) {
	for _, r := range v.loaded.Rules {
		if r.Source == source && r.Behavior == list && !r.Ignored {
			rules = append(rules, rule.Parse(r.Text))
		}
	}
	return rules
}

func (v *visit) describe(r probe.Rule) string {
	if r.Source == probe.ProjectSettings {
		return r.Text
	}
	return r.Text + " in " + v.fileOf(r.Source)
}

// fileOf names the real file, or files, behind a source.
func (v *visit) fileOf(source probe.Source) string {
	switch source {
	case probe.ProjectSettings:
		return v.role.SettingsPath()
	case probe.UserSettings:
		return v.user.SettingsPath()
	case probe.LocalSettings:
		return strings.Join(slices.DeleteFunc(claude.LocalFiles(v.dir), isMissing), " or ")
	case probe.ManagedSettings:
		return "managed settings"
	default:
		return string(source)
	}
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
