package probe_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const settings = `{
	"permissions": {"defaultMode": "dontAsk", "allow": ["Bash(touch *)"], "deny": ["Bash(rmdir *)"]},
	"hooks": {"PostToolBatch": [{"hooks": [{"type": "command", "command":
		"echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PostToolBatch\",\"additionalContext\":\"an aside\"}}'"}]}]}
}`

// start starts build in a trusted folder that has the settings above.
func start(t *testing.T, build probetest.Build) (session *probe.Session, dir string) {
	t.Helper()
	dir = probetest.Dir(t)
	home := probetest.Dir(t)
	probetest.Put(t, dir+"/.claude/settings.json", settings)
	probetest.Put(t, dir+"/.claude/settings.local.json", `{"model": 5}`)
	const asker = "---\nname: asker\ndescription: Asks\npermissionMode: default\n---\nAsk.\n"
	probetest.Put(t, dir+"/.claude/agents/asker.md", asker)
	probetest.Trust(t, home, dir)
	return probetest.Start(t, probe.Config{Command: []string{build.Path}, Dir: dir, Home: home}), dir
}

func TestCallsReachTheirOutcomes(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		session, dir := start(t, build)

		for name, agent := range map[string]probe.Agent{"main": probe.Main, "fork": probe.Fork, "asker": "asker"} {
			got := probetest.Try(t, session, agent, probe.Bash("touch "+name))
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil || got.Failed || got.Prompted {
				t.Errorf("an allowed call by %s: %+v, %v", name, got, err)
			}
		}
		got := probetest.Try(t, session, probe.Main, probe.Bash("mkdir made"))
		if !got.Failed || got.DeniedBy != "mode" || !strings.Contains(got.Heard, "an aside") {
			t.Errorf("an unlisted call: %+v", got)
		}
		if got := probetest.Try(t, session, "asker", probe.Bash("mkdir made")); !got.Waited || !got.Failed {
			t.Errorf("a call that nobody answers: %+v", got)
		}
		if _, err := session.Try(t.Context(), "nobody", probe.Bash("true")); !errors.Is(err, probe.ErrNoAgent) {
			t.Errorf("a call by an unknown agent: %v", err)
		}
		got = probetest.Try(t, session, probe.Main, probe.Bash("rmdir made"))
		if !got.Failed || got.DeniedBy == "mode" {
			t.Errorf("a denied call: %+v", got)
		}
	})
}

func TestBuildTellsWhatItLoaded(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		session, dir := start(t, build)

		if version, err := session.Version(t.Context()); version != build.Version {
			t.Errorf("version %q, %v", version, err)
		}
		loaded, err := session.Permissions(t.Context())
		want := probe.Rule{Behavior: "deny", Source: probe.ProjectSettings, Text: "Bash(rmdir *)"}
		if !slices.Contains(loaded.Rules, want) {
			t.Errorf("rules %+v, %v", loaded.Rules, err)
		}
		local := dir + "/.claude/settings.local.json"
		if len(loaded.Errors) != 1 || loaded.Errors[0].File != local || loaded.Errors[0].Key != "model" {
			t.Errorf("errors %+v", loaded.Errors)
		}
		if layers, err := session.Layers(t.Context()); len(layers) != 1 || layers[0].Source != probe.ProjectSettings {
			t.Errorf("layers %s, %v", layers, err)
		}
		if mode, err := session.Mode(t.Context()); mode != "dontAsk" {
			t.Errorf("mode %q, %v", mode, err)
		}
	})
}
