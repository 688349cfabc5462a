package fleet

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// admitLauncher refuses or leaves out what the caller's arguments, variables and input would
// override, and keeps whatever among them protected the user.
func (l *Launch) admitLauncher(ctx context.Context, o RunOptions) error {
	if err := l.requireNoOverrides(o.DropOverrides); err != nil {
		return err
	}
	isStream := slices.ContainsFunc(l.Args.Options, func(option claude.Option) bool {
		return option.Name == "--input-format" && slices.Contains(option.Values, "stream-json")
	})
	// --await-initialize lets the input bring plugins and servers, as their flags would.
	if isStream && !o.DryRun && (o.DropOverrides || l.Args.Has("--await-initialize")) {
		l.relay = claude.NewRelay(os.Stdin, os.Stdout)
		l.relay.KeepServers = slices.Contains(o.PassFlags, "--mcp-config")
		l.relay.LeftOut = func(name string) {
			o.Warn(diag.Errorf("left out %s, which could override the policy of role %s", name, l.Role.Name))
		}
		if err := l.readInitialization(ctx); err != nil {
			return err
		}
	}
	return l.KeepProtections(os.Getenv)
}

func (l *Launch) requireNoOverrides(drop bool) error {
	if overrides := l.Args.Overrides; len(overrides) > 0 {
		if !drop {
			return l.overrideError(overrides[0])
		}
		l.Warnings.Add(diag.Pos{}, "left out %s, which would override the policy of role %s",
			diag.Names(overrides), l.Role.Name)
	}
	// A wrapper that prints a line spoils the hook's answer.
	if os.Getenv(claude.ShellPrefixVar) != "" {
		l.Warnings.Add(diag.Pos{}, "left out the variable %s, which could keep fleet's hook from answering",
			claude.ShellPrefixVar)
	}
	return nil
}

func (l *Launch) overrideError(flag string) error {
	problem := diag.Errorf("%s would override the policy of role %s", flag, l.Role.Name)
	if claude.CanPass(flag) {
		return problem.Hintf("--pass-flag=%s lets it through, and --drop-overrides leaves it out", flag)
	}
	return problem.Hintf("put what the role needs in the manifest, and run fleet sync; " +
		"--drop-overrides leaves such arguments out")
}

// readInitialization treats the settings and denies in a launcher's first message as if they had
// come as flags. It reads nothing unless the launcher has announced them.
func (l *Launch) readInitialization(ctx context.Context) error {
	if !slices.ContainsFunc(l.Args.Removed, func(option claude.Option) bool {
		return option.Name == "--initialize-fields" || option.Name == "--managed-settings-in-initialize"
	}) {
		return nil
	}
	var sent claude.Initialization
	read := make(chan error, 1)
	go func() {
		var err error
		sent, err = l.relay.Initialization()
		read <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-read:
		if err != nil {
			return diag.Errorf("cannot read the launcher's first message, so %s was not started: %w", l.Role.Name, err).
				Hintf("send the initialize request as the first line of input")
		}
	}
	l.Args.Denies = append(l.Args.Denies, rule.ParseAll(sent.DisallowedTools...)...)
	if err := l.KeepSettings("the launcher's option settings", string(sent.Settings)); err != nil {
		return err
	}
	return l.KeepSettings("the launcher's option managedSettings", string(sent.ManagedSettings))
}

// Relays reports whether fleet has to stay as the build's parent, to filter a launcher's input.
func (l *Launch) Relays() bool { return l.relay != nil }

// connect gives cmd fleet's own input and output, through the relay if there is one. The caller calls
// finish once cmd has ended.
func (l *Launch) connect(cmd *exec.Cmd) (finish func(), err error) {
	cmd.Stderr = os.Stderr
	if l.relay == nil {
		cmd.Stdin = os.Stdin
		cmd.Stdout = os.Stdout
		return func() {}, nil
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdout = l.relay
	// A process that the build left behind may hold its output open.
	cmd.WaitDelay = 5 * time.Second
	go func() {
		l.relay.Feed(input)
		_ = input.Close() // The build may have ended already.
	}()
	return l.relay.Flush, nil
}
