package fleet

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/secret"
	"fleet/internal/state"
	"fleet/internal/state/placeholders"
	"fleet/internal/state/runs"
	"fleet/internal/system/git"
	"fleet/internal/system/supervise"
)

// logFolderHint says what to do when a run cannot write to its role's log folder.
const logFolderHint = "free some room, or run fleet sync, which gives the role's user a log folder"

// RunOptions say how to start a role.
type RunOptions struct {
	// Args go to Claude Code.
	Args []string
	// Dir is the folder to start in, if that is not the role's own.
	Dir string
	// DropOverrides leaves out, with a warning, the arguments that would be refused.
	DropOverrides bool
	// PassFlags names the flags that the operator lets through, though fleet would refuse them.
	PassFlags []string
	// Vars holds NAME=VALUE for each of the role's vars that this run's actions get another value of.
	Vars []string
	// CountRefusals makes a run that exits 0 fail if one of its calls was refused.
	CountRefusals bool
	// DryRun means that the run will not be started, so it is not registered and its input is left unread.
	DryRun bool
	// Warn reports what is left out of a launcher's input while the run goes on.
	Warn func(*diag.Problem)
}

// Run is one start of Claude Code in a role. [PrepareRun] fills it in, and [Run.Start] starts it.
type Run struct {
	claude.Launch
	// Program is the path of Claude Code.
	Program string
	// Warnings are to be shown before the run starts.
	Warnings diag.List

	fleet   *Fleet
	options RunOptions
	reader  *claude.Reader
	// site is where the sandbox of a confined role finds fleet's own files.
	site *confine.Site
	// workspace is what the sandbox of a confined role was fitted to.
	workspace confine.Workspace
	// cache is the folder that the role's toolchains write, or "".
	cache string
	// userState is Claude Code's state file for the role's user.
	userState claude.State
	// settings is the role's file as it was before the run was prepared.
	settings []byte
	// checkoutInstructions is the value of that key at the last sync.
	checkoutInstructions bool
	// extras holds the files and servers of the last sync.
	extras state.Extras
	// recordStamp identifies the record that extras comes from.
	recordStamp state.RecordStamp
	// requireVerified means that the role starts only on a build that its policy has passed on.
	requireVerified bool
	// placeholders is set for a confined run, whose sandbox puts empty files in the launch folder.
	placeholders *placeholders.Watch
	// pins holds the files that guard the repository of a confined run.
	pins git.Pins
	// id is set once the run is registered.
	id string
	// live is the run's registration. It is nil in a dry run, and for a run that could not be recorded.
	live *runs.Live
	// limits are those of the last sync.
	limits policy.Limits
	// secrets holds the values that the role's actions and servers get.
	secrets secret.Values
	// secretVariables holds those that were taken out of the environment.
	secretVariables map[string]string
	// servers are those that Claude Code starts through fleet's launcher.
	servers []policy.Server
	// socketKey is what the run's sockets ask of a caller. It is set once the first of them is open.
	socketKey string
	// actions is set if the role has any.
	actions *actionHost
	// child is Claude Code. It is set before the watchers run.
	child *supervise.Child
	// relay is set if a launcher's input has to be filtered.
	relay *claude.Relay
	// watchers can end the run, and the first to do so wins. They run once fleet has let go of the manifest.
	watchers []runWatcher
	// explainers are asked in order why a run ended that no watcher ended.
	explainers []runExplainer
}

// runStep does one part of preparing a run. It may rely on the fields that earlier steps have set.
// An error means that the role is not started.
type runStep func(context.Context) error

// steps lists what has to happen before a role starts, in order.
func (r *Run) steps() []runStep {
	return []runStep{
		r.sortArguments,
		r.sweepPlaceholders,
		r.requireSynced,
		r.takeSecretVariables,
		r.findBuild,
		r.requireOwnUser,
		r.chooseFolder,
		r.requireRecentBuild,
		r.requireNoOverrides,
		r.relayLauncher,
		r.keepProtections,
		r.requireNoSwitches,
		r.closeSecretFiles,
		r.confine,
		r.requireSoundSandbox,
		r.requireSafeSecrets,
		r.chooseServers,
		r.readSecrets,
		r.chooseActions,
		r.gatherInstructions,
		r.applyLimits,
		r.warnOfUnknownCommand,
		r.checkVerified,
		r.warnOfDialogs,
		r.requireValidCommand,
		r.watchStopMark,
		r.makeWritableFolders,
		// A later step that refuses a run abandons its registration, so that it leaves no record.
		r.register,
		r.pruneFiles,
		r.serveActions,
		r.serveSecrets,
		r.labelTelemetry,
		r.watchRepository,
		r.watchPlaceholders,
	}
}

// PrepareRun works out how to start Claude Code in role and, unless it is a dry run, registers this
// process as a run. It refuses a role that is stopped, or whose file allows more than the manifest does.
func PrepareRun(ctx context.Context, f *Fleet, role *policy.Role, options RunOptions) (*Run, error) {
	run := &Run{
		Launch:  claude.Launch{Role: f.roleToStart(role)},
		fleet:   f,
		options: options,
		reader:  claude.NewReader(f.Options.ManagedDir),
	}
	run.SaveSettings = run.saveSettings
	for _, step := range run.steps() {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return run, nil
}
