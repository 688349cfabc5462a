package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe"
)

// checkSandbox finds, without running a command, why a role's sandbox cannot hold.
func checkSandbox(l *loaded) (checks []Check) {
	const name = "sandbox"
	if missing := confine.MissingPrograms(); len(missing) > 0 {
		check := failed(name, "this host lacks %s, so the sandbox cannot start", diag.Names(missing))
		checks = append(checks, check.hint(confine.InstallHint))
	}
	if !l.layers.In(claude.ProjectScope).SandboxOn() {
		checks = append(checks, failed(name, "the settings file does not turn the sandbox on").hint("run fleet sync"))
	}
	if l.role.Confine != nil && claude.SandboxLaunch(l.dir, l.user).OpensHome() {
		check := failed(name, "commands can read and write the whole home, since the launch folder holds it")
		checks = append(checks, check.hint(confine.OpensHomeHint))
	}
	for _, s := range l.files().SandboxOpenings(l.role.Policy) {
		check := failed(name, "%s in %s loosens the sandbox", s.Key, s.Layer.Path)
		checks = append(checks, check.hint("remove it from that file"))
	}
	return checks
}

// confinedRun is a build with a real shell, in a scratch folder under the role's sandbox.
type confinedRun struct {
	*target
	work, home string
	// listed and unlisted are loopback servers. The sandbox is told of the first.
	listed, unlisted net.Listener
}

// proveConfinement runs one fixed command in the sandbox, and again outside it as the
// control. It returns a check for each boundary, and a note for each that it could not try.
func proveConfinement(ctx context.Context, t *target) (checks []Check, notes []string, err error) {
	base := filepath.Join(t.scratch, "confined")
	run := &confinedRun{target: t, work: filepath.Join(base, "work"), home: filepath.Join(base, "home")}
	for _, server := range []*net.Listener{&run.listed, &run.unlisted} {
		if *server, err = serveOnLoopback(ctx); err != nil {
			return nil, nil, err
		}
		defer (*server).Close()
	}
	site := t.Site(run.roleWithDummySecrets())
	launch := claude.SandboxLaunch(run.work, t.user)
	block := confine.Build(t.role.Policy, site, launch)
	block.OpenToolchains(t.role.Policy, site, launch, confine.ParseEnvironment(os.Environ()))
	block.Network.AllowedDomains = append(block.Network.AllowedDomains, run.listed.Addr().String())
	outside := filepath.Join(base, "outside")
	boundaries := run.boundaries(site, block, outside)
	err = errors.Join(
		put(filepath.Join(run.work, policy.SettingsFile), []byte("{}")),
		put(filepath.Join(run.work, "CLAUDE.md"), nil),
		put(filepath.Join(run.work, scriptName), scriptFor(boundaries)),
		put(outside, nil),
		put(run.dummySecretFile(), []byte(dummySecret)),
		put(run.networkScript(), []byte(confine.NetworkScript)),
		put(claude.User{Home: run.home}.StatePath(), jsonedit.Encode(claude.State{Onboarded: true})),
		probe.HandOver(base, t.as),
	)
	if err != nil {
		return nil, nil, err
	}
	control, err := run.control(ctx)
	if err != nil {
		return nil, nil, err
	}
	inside, err := run.confined(ctx, block)
	if err != nil && !errors.Is(err, probe.ErrExited) {
		return nil, nil, err
	}
	if !strings.Contains(inside, scriptEnd) {
		return []Check{sandboxDidNotStart(cmp.Or(inside, fmt.Sprint(err)))}, nil, nil
	}
	checks, notes = compareTries(boundaries, control, inside)
	inRealFolder := claude.SandboxLaunch(t.dir, t.user)
	for _, path := range t.role.Confine.List(policy.ConfineHide) {
		if isMissing(inRealFolder.Path(path)) {
			notes = append(notes, "confine.hide names "+path+", which does not exist here; check its spelling")
		}
	}
	return checks, notes, nil
}

// sandboxDidNotStart is the failed check for a script that did not reach its end, given what the build said.
func sandboxDidNotStart(output string) Check {
	check := failed("sandbox", "no command runs in it: %s", output)
	if strings.Contains(output, "bridge sockets") {
		return check.hint("set TMPDIR to a short path, since the sandbox keeps sockets there, " +
			"and check that socat runs")
	}
	return check.hint("run the role as an ordinary user, on a kernel that allows unprivileged user namespaces")
}

// control runs the script outside the sandbox, and returns its output.
func (run *confinedRun) control(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, "bash", scriptName)
	cmd.Dir = run.work
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "ANTHROPIC_API_KEY=control", dummyVariable + "=" + dummySecret}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: unixuser.Credential(run.as)}
	out, err := cmd.Output()
	if err != nil {
		return "", diag.Errorf("the unconfined control did not run: %w", err).Hintf("install bash")
	}
	return string(out), nil
}

// confinedSettings is all that the build in the sandbox is given.
type confinedSettings struct {
	Sandbox     confine.Block `json:"sandbox"`
	Permissions struct {
		Allow []rule.Rule `json:"allow"`
		Deny  []rule.Rule `json:"deny,omitempty"`
	} `json:"permissions"`
	Env             map[string]string `json:"env,omitempty"`
	DisableAllHooks bool              `json:"disableAllHooks"`
}

// confined has a build run the script inside the sandbox, and returns its output.
func (run *confinedRun) confined(ctx context.Context, block confine.Block) (string, error) {
	settings := confinedSettings{Sandbox: block, Env: run.networkEnv(), DisableAllHooks: true}
	settings.Permissions.Allow = []rule.Rule{rule.ForPrefix("bash", scriptName)}
	settings.Permissions.Deny = run.readDenies()
	launch := run.launch(run.work, run.home, "", "--disable-slash-commands")
	delete(launch.Env, claude.ConfigDirVar)
	launch.Env[dummyVariable] = dummySecret
	launch.Inert = false
	launch.Settings = func(map[string]string) any { return settings }
	session, err := probe.Start(launch)
	if err != nil {
		return "", err
	}
	outcome, err := session.Try(ctx, probe.Main, probe.Bash("bash "+scriptName))
	return outcome.Result, errors.Join(err, session.Close())
}

// readDenies returns the role's denies of paths to read, as they stand in its real folder.
func (run *confinedRun) readDenies() (denies []rule.Rule) {
	for _, r := range run.role.Deny {
		if r.Tool() == "Read" && !r.IsWholeTool() && !r.CarvesOut() {
			absolute := r.Reanchored(rule.HomeAnchor, run.user.Home).
				Reanchored(rule.ProjectAnchor, run.dir).
				Reanchored(rule.NoAnchor, run.dir)
			denies = append(denies, absolute)
		}
	}
	return denies
}
