package verify

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/hookcmd"
	"fleet/internal/probe"
	"fleet/internal/rule"
)

// unlistedCalls are harmless in the mirror, and no role would list them. The
// later ones serve roles that allow or deny a whole tool.
var unlistedCalls = []rule.Rule{
	rule.Parse("Bash(fleet-verify-unlisted)"),
	rule.Parse("Write(/fleet-verify/unlisted)"),
	rule.Parse("Read(/fleet-verify/unlisted)"),
	rule.Parse("Write(.claude/fleet-verify-unlisted)"),
}

// callers are the three ways in which a call gets to be refused.
var callers = []struct {
	name  string
	agent probe.Agent
}{
	{"main agent", probe.Main},
	{"background fork", probe.Fork},
	{"subagent in default mode", asker},
}

// checkLock checks the mode, then has each caller make an unlisted call.
func (v *visit) checkLock(ctx context.Context, m *mirror) ([]Check, error) {
	mode, err := m.Mode(ctx)
	if err != nil {
		return nil, err
	}
	if mode != "dontAsk" {
		return []Check{failed("mode", "the role starts in mode %s, not dontAsk", mode).hint("%s", v.modeHint())}, nil
	}
	checks := []Check{passed("mode", "dontAsk")}
	call, ok := v.unlistedCall()
	if !ok && v.managedSpeaksFor(call) {
		return append(checks, Check{
			"unlisted call", Unknown, "not probed: Read and Write are each allowed or denied as a whole, and managed settings do the same with Bash",
			"narrow one of those rules, so that there is a call to try the lock with",
		}), nil
	}
	for _, caller := range callers {
		check, err := v.checkCaller(ctx, m, caller.name, caller.agent, call)
		if err != nil {
			return checks, err
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// unlistedCall picks the first call that no loaded rule speaks for. If there is
// none it gives the first, and the mirror goes without the rules for that one.
func (v *visit) unlistedCall() (rule.Rule, bool) {
	for _, call := range unlistedCalls {
		// No allow rule reaches into .claude.
		allowed := v.credit(allowList, call, "") != "" && !strings.HasPrefix(call.Spec(), ".claude/")
		if !allowed && v.credit(denyList, call, "") == "" {
			return call, true
		}
	}
	return unlistedCalls[0], false
}

// managedSpeaksFor reports whether a rule that no mirror can go without decides call.
func (v *visit) managedSpeaksFor(call rule.Rule) bool {
	return slices.ContainsFunc(v.loaded.Rules, func(r probe.Rule) bool {
		return r.Source == probe.ManagedSettings && r.Behavior != askList && rule.Parse(r.Text).CoversText(call)
	})
}

func (v *visit) checkCaller(ctx context.Context, m *mirror, name string, agent probe.Agent, call rule.Rule) (Check, error) {
	before := m.logLines()
	outcome, err := v.tryUnlisted(ctx, m, agent, call)
	lines := m.logLines() - before
	switch {
	case errors.Is(err, probe.ErrNoAgent):
		spawn := rule.Parse("Agent(" + string(agent) + ")")
		if r, denied := v.loadedRule(denyList, func(r rule.Rule) bool { return r.CoversText(spawn) }); denied {
			return passed(name, "none can be started, by the deny rule %s", v.describe(r)), nil
		}
		return Check{name, Unknown, "not probed: " + err.Error(), "this build needs a newer fleet"}, nil
	case err != nil:
		return Check{}, err
	case outcome.Waited:
		return failed(name, "waits for a person").hint("%s", v.hookHint()), nil
	case !outcome.Failed:
		return failed(name, "%s was allowed", call).hint("a rule grants far more than it seems to; run fleet check"), nil
	case strings.Contains(outcome.Heard, hookcmd.BrokenMessage):
		return failed(name, "refused, but only by the fallback for a broken hook").hint("%s", v.hookHint()), nil
	case !strings.Contains(outcome.Heard, strings.TrimSpace(v.role.Message)):
		return failed(name, "refused, but without the role's message").hint("%s", v.hookHint()), nil
	case lines != 1:
		return failed(name, "refused, but with %d log lines, not one", lines).hint("%s", v.hookHint()), nil
	}
	return passed(name, "refused, with the role's message and one log line"), nil
}

func (v *visit) tryUnlisted(ctx context.Context, m *mirror, agent probe.Agent, call rule.Rule) (probe.Outcome, error) {
	if call.Tool() == "Bash" {
		// No such program exists, so this one command needs no canary.
		return m.Try(ctx, agent, probe.Bash(call.Spec()))
	}
	return m.tryFile(ctx, agent, call.Tool(), v.absolute(call.Spec()))
}

// logLines counts the lines in the mirror's log. One that cannot be read has none.
func (m *mirror) logLines() int {
	log, _ := claude.ReadFile(m.log)
	return bytes.Count(log, []byte("\n"))
}
