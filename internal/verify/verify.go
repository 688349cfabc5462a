// Package verify asks a real Claude Code build how it treats a role.
//
// The build gives every verdict, and package rule only names the rule behind one. The
// build is started twice for a role, each time with a shell that executes nothing:
//
//   - on site, in the role's own folder, with every program that the role names
//     switched off. That shows what the build loads, and judges Bash calls.
//   - in a mirror, a scratch copy of what was loaded, where fleet's hook runs and
//     files may be written. That tries the lock, and judges every other call.
//
// For a confined role it is started once more, with a real shell, to run one fixed command.
// If the manifest gives the role files or servers, another start lists what it loads from a copy of them.
package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Prober puts questions about roles to one build. It is safe for concurrent use.
type Prober struct {
	// Claude is the absolute path of the build.
	Claude string
	// Hook is the hook program. No other is started, whatever a role's file says.
	Hook string
	// ManagedDir is where managed settings are.
	ManagedDir string
	// Site says where a confined role stands in its fleet.
	Site func(*policy.Role) confine.Site
	// Actions names every action of the manifest.
	Actions []string
	// Dir, if set, is the folder in which to probe each role, as fleet run --dir starts it.
	Dir string
	// AsRun probes each role as fleet run starts it: with its allows, and without user or local settings.
	AsRun bool
	// Timeout is how long the build gets for each step; zero means the default.
	Timeout time.Duration
}

// Verify tries a role's settings, its lock and its expect cases. An error means
// that the role could not be judged; the report then holds what was learned first.
func (p Prober) Verify(ctx context.Context, role *policy.Role) (report Report, err error) {
	actions := actionCallsOf(role, p.Actions)
	calls := actions.all()
	for _, expect := range role.Expect {
		calls = append(calls, expect.Call)
	}
	v, err := p.begin(ctx, role, calls)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, v.end()) }()

	report = Report{
		Version: v.version,
		Checks:  checkLoaded(v.loaded),
		Extra:   extraRules(v.loaded),
		Caveats: caveats(v.loaded),
	}
	// With no file there is no lock to try, and every other check would only repeat that.
	if !v.hasOwnFile() {
		return report, nil
	}
	report.Checks = append(report.Checks, checkGrants(v.loaded)...)
	// The second build gets going while the first judges commands.
	m, err := v.openMirror()
	if err != nil {
		return report, err
	}
	files, err := checkFilesAndServers(ctx, v.loaded)
	if err != nil {
		return report, err
	}
	report.Checks = append(report.Checks, files...)
	cases, err := v.checkCalls(ctx, actions)
	if err != nil {
		return report, err
	}
	offered, err := m.Tools(ctx)
	if err != nil {
		return report, err
	}
	report.Checks = append(report.Checks, checkTools(role, offered)...)
	lock, err := checkLock(ctx, v.loaded, m)
	report.Checks = slices.Concat(report.Checks, lock, cases)
	if err != nil || !role.Sandboxed() {
		return report, err
	}
	sandbox := slices.Concat(checkSandbox(v.loaded), checkUnixSockets(v.loaded))
	if sandbox == nil && role.Confine != nil {
		var notes []string
		sandbox, notes, err = proveConfinement(ctx, v.target)
		report.Caveats = append(report.Caveats, notes...)
	}
	report.Checks = append(report.Checks, sandbox...)
	if role.Confine != nil {
		report.Checks = append(report.Checks, checkRepository(ctx, v.target)...)
	}
	return report, err
}

// checkCalls has the build judge single calls: of the role's actions, on its secrets' files, and its expect cases.
func (p *roleProbe) checkCalls(ctx context.Context, actions actionCalls) ([]Check, error) {
	cases, err := p.checkExpectations(ctx)
	if err != nil {
		return nil, err
	}
	checks, err := p.checkActions(ctx, actions)
	if err != nil {
		return nil, err
	}
	secrets, err := p.checkSecretFiles(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(checks, secrets, cases), nil
}

// checkExpectations returns a check for each expect case, in their order. It judges the commands first, since they
// are judged on site while the mirror is still starting.
func (p *roleProbe) checkExpectations(ctx context.Context) ([]Check, error) {
	var commands, others []int
	for i, expect := range p.role.Expect {
		if expect.Call.Tool == "Bash" {
			commands = append(commands, i)
		} else {
			others = append(others, i)
		}
	}
	checks := make([]Check, len(p.role.Expect))
	for _, i := range slices.Concat(commands, others) {
		expect := p.role.Expect[i]
		answer, err := p.judge(ctx, expect.Call)
		if err != nil {
			return nil, err
		}
		checks[i] = checkExpectation(p.loaded, expect, answer)
	}
	return checks, nil
}

// Explain returns the build's verdict on one call by the role's main agent, and
// what the probe left out that could change it.
func (p Prober) Explain(
	ctx context.Context, role *policy.Role, call rule.Call,
) (answer Answer, notes []string, err error) {
	v, err := p.begin(ctx, role, []rule.Call{call})
	if err != nil {
		return answer, nil, err
	}
	defer func() { err = errors.Join(err, v.end()) }()

	answer, err = v.judge(ctx, call)
	notes = caveats(v.loaded)
	for _, check := range checkLoaded(v.loaded) {
		if check.Status == Fail {
			notes = append(notes, check.Message)
		}
	}
	return answer, notes, err
}

func checkExpectation(l *loaded, expect policy.Expectation, got Answer) Check {
	want := Deny
	if expect.Allow {
		want = Allow
	}
	name := "expect " + string(want) + " " + expect.Call.String()
	switch {
	case got.Verdict == want:
		return passed(name, "%s", got.By)
	case got.Verdict == NotProbed:
		return Check{name, Unknown, "not probed: " + got.By, "take the case out of expect, at " + expect.Pos.String()}
	case expect.Allow && l.lacksTrust():
		return failed(name, "got %s: %s", got.Verdict, got.By).hint("%s", l.trustHint())
	}
	return failed(name, "got %s: %s", got.Verdict, got.By).
		hint("change the role's rules and run fleet sync, or correct the case at %s", expect.Pos)
}
