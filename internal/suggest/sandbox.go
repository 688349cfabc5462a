package suggest

import (
	"cmp"
	"context"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

var (
	// AnyCommand is the allow that leaves a confined role's commands to its sandbox.
	AnyCommand = rule.Parse("Bash")
	// anyEdit lets the file tools write the launch folder, as commands can.
	anyEdit = rule.Parse("Edit(/**)")
)

// Sandbox says how far the policy lets a confined role rely on its sandbox.
type Sandbox struct {
	// Flaw says why the sandbox cannot be relied on to hold any command, or is "".
	Flaw string
	// Objection says why the role must not gain an entry under confine, or returns "".
	Objection func(policy.ConfineItem) string
}

// ConfinedReport is [Suggester.Report] for a confined role. It offers [AnyCommand] in place of a list
// that would not converge, and drafts what the sandbox lacked.
func (s *Suggester) ConfinedReport(ctx context.Context, sandbox Sandbox) (*Report, error) {
	report, err := s.Report(ctx)
	if err != nil || s.role.Retired {
		return report, err
	}
	var broad []rule.Rule
	runsAnything := slices.ContainsFunc(s.role.Allow, isAnyCommand)
	if !runsAnything && !s.converges(ctx, report) {
		report.BashWithheld = cmp.Or(s.objection(AnyCommand).Why, sandbox.Flaw)
		if report.BashWithheld == "" {
			broad = append(broad, AnyCommand)
			runsAnything = true
		}
	}
	if runsAnything {
		if s.asksToEdit(ctx, s.with(broad)) && s.objection(anyEdit) == (Obstacle{}) {
			broad = append(broad, anyEdit)
		}
		report = s.draft(ctx, broad)
	}
	s.draftToolchains(report, sandbox)
	s.draftHosts(report, sandbox)
	return report, context.Cause(ctx)
}

func isAnyCommand(r rule.Rule) bool { return r.IsCommand() && r.IsWholeTool() && r.Tool() == "Bash" }

// A list does not converge if it would miss at least minMisses different commands, and one in every missEvery.
const (
	minMisses = 5
	missEvery = 20
)

// converges reports whether the drafted list can be expected to fit the role's next commands. It would miss
// those that it leaves refused, and about as many new ones as there were commands whose rule no other needed.
// A command that [AnyCommand] would not help, or that goes round a deny, is no reason to offer it.
func (s *Suggester) converges(ctx context.Context, list *Report) bool {
	neededOnce := map[rule.Rule]bool{}
	for _, added := range list.Add {
		neededOnce[added.Rule] = added.Calls == 1 && added.Rule.IsCommand()
	}
	open := s.with([]rule.Rule{AnyCommand})
	isMiss := func(c RecordedCall) bool {
		rules := list.Advice(c).Rules
		fits := len(rules) > 0 && !slices.ContainsFunc(rules, func(r rule.Rule) bool { return neededOnce[r] })
		if fits || c.Tool != "Bash" || s.refused[c].Blocked != (Obstacle{}) {
			return false
		}
		v := open.judge(c)
		return v.Allowed == rule.Yes && !s.goesRoundDeny(open.at(c.Project), c, v)
	}
	var different, misses int
	inOrder(ctx, s.refusedCalls(), isMiss, func(c RecordedCall, missed bool) {
		if missed {
			different++
			misses += s.refused[c].Count
		}
	})
	return different < minMisses || misses*missEvery < s.commands
}

func (s *Suggester) goesRoundDeny(set *rule.Set, c RecordedCall, v rule.Verdict) bool {
	return slices.ContainsFunc(v.Parts, func(part rule.Part) bool {
		if len(withoutVariables(part.Words)) == 0 {
			return false
		}
		_, found := s.denyBehind(set, part, c.Dir)
		return found
	})
}

// asksToEdit reports whether a call is refused under some rules for an edit that [anyEdit] allows.
func (s *Suggester) asksToEdit(ctx context.Context, under *ruleSets) (asks bool) {
	editing := under.policy
	editing.Allow = append(slices.Clip(editing.Allow), anyEdit)
	withEdit := newRuleSets(editing, s.role.Place)
	inOrder(ctx, s.refusedCalls(), func(c RecordedCall) bool {
		if s.refused[c].Blocked != (Obstacle{}) || isPrivatePath(c.Input) {
			return false
		}
		return under.judge(c).Allowed == rule.No && withEdit.judge(c).Allowed == rule.Yes
	}, func(_ RecordedCall, helps bool) { asks = asks || helps })
	return asks
}
