package fleet

import (
	"context"
	"io"
	"os"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// relayLauncher sets up the filter for a launcher's stream of input, if that could override the policy.
func (r *Run) relayLauncher(ctx context.Context) error {
	isStream := slices.ContainsFunc(r.Args.Options, func(option claude.Option) bool {
		return option.Name == "--input-format" && slices.Contains(option.Values, "stream-json")
	})
	// --await-initialize lets the input bring plugins and servers, as their flags would.
	needsFilter := r.options.DropOverrides || r.Args.Has("--await-initialize")
	if !isStream || !needsFilter || r.options.DryRun {
		return nil
	}
	r.relay = claude.NewRelay(os.Stdin, os.Stdout)
	r.relay.KeepServers = slices.Contains(r.options.PassFlags, "--mcp-config")
	r.relay.LeftOut = func(name string) {
		r.options.Warn(diag.Errorf("left out %s, which could override the policy of role %s", name, r.Role.Name))
	}
	return r.readInitialization(ctx)
}

// readInitialization treats the settings and denies in a launcher's first message as if they had
// come as flags. It reads nothing unless the launcher has announced them.
func (r *Run) readInitialization(ctx context.Context) error {
	announced := slices.ContainsFunc(r.Args.Removed, func(option claude.Option) bool {
		return option.Name == "--initialize-fields" || option.Name == "--managed-settings-in-initialize"
	})
	if !announced {
		return nil
	}
	var sent claude.Initialization
	read := make(chan error, 1)
	go func() {
		var err error
		sent, err = r.relay.Initialization()
		read <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-read:
		if err != nil {
			return diag.Errorf("cannot read the launcher's first message, so %s was not started: %w", r.Role.Name, err).
				Hintf("send the initialize request as the first line of input")
		}
	}
	r.Args.Denies = append(r.Args.Denies, rule.ParseAll(sent.DisallowedTools...)...)
	if err := r.KeepSettings("the launcher's option settings", string(sent.Settings)); err != nil {
		return err
	}
	return r.KeepSettings("the launcher's option managedSettings", string(sent.ManagedSettings))
}

// runStreams are the input and output of Claude Code.
type runStreams struct {
	input  *os.File
	output io.Writer
	// disconnect is called once Claude Code has ended.
	disconnect func()
}

// connect returns fleet's own input and output, through the relay if there is one.
func (r *Run) connect() (runStreams, error) {
	if r.relay == nil {
		return runStreams{input: os.Stdin, output: os.Stdout, disconnect: func() {}}, nil
	}
	input, feed, err := os.Pipe()
	if err != nil {
		return runStreams{}, err
	}
	go func() {
		r.relay.Feed(feed)
		feed.Close()
	}()
	disconnect := func() {
		input.Close()
		r.relay.Flush()
	}
	return runStreams{input: input, output: r.relay, disconnect: disconnect}, nil
}
