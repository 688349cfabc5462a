package verify

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

var (
	// reachingKey matches the settings that name a program or an address.
	reachingKey = lazyregexp.New(
		`^(hooks|enabledPlugins|extraKnownMarketplaces|managedMcpServers)$|Url$|` + helperKey.String())

	// steeringVar matches the variables that can decide what a build starts,
	// where it connects, or with what credential.
	steeringVar = lazyregexp.New(
		`(?i)^(ANTHROPIC|CLAUDE|OTEL|NODE|BUN|LD|DYLD|GIT|XDG)_|PROXY|^(PATH|HOME|SHELL|TMPDIR|BASH_ENV|ENV)$`)

	// tuningVar matches those among them that only switch something off, or set a number or a model.
	tuningVar = lazyregexp.New(`(?i)_DISABLE_|_(MODEL|MS|TOKENS)$|^NO_PROXY$`)
)

// managedFlags refuses managed settings that a probe could not hold back. A
// build reads only the platform's folder, so what any other folder says about
// permissions is handed to it in the flags that are returned.
func managedFlags(dir string) ([]string, error) {
	servers := filepath.Join(dir, "managed-mcp.json")
	if _, err := os.Stat(servers); err == nil {
		return nil, unsafeManaged(servers, "MCP servers")
	}
	files, err := claude.ManagedFiles(dir)
	if err != nil {
		return nil, err
	}
	var docs claude.Layers
	for _, path := range files {
		doc := claude.ReadLayer(claude.ManagedScope, path)
		if doc == nil {
			continue
		}
		if doc.Err != nil || !doc.Loadable() || claude.TypeOf(doc.Root()) != policy.Object {
			return nil, diag.Errorf("cannot tell what managed settings would start: %s is not a JSON object", path).
				Hintf("repair the file; nothing was started")
		}
		if err := vetManaged(path, doc); err != nil {
			return nil, err
		}
		if doc.Root().Len() > 0 {
			docs = append(docs, doc)
		}
	}
	if len(docs) == 0 || dir == claude.ManagedDir() {
		return nil, nil
	}
	return []string{"--managed-settings", string(jsonedit.Encode(mergeManaged(docs)))}, nil
}

// vetManaged returns an error if doc could make a build start a program or reach the network.
func vetManaged(where string, doc *claude.Layer) error {
	var found []string
	for key, value := range doc.Root().Members() {
		if reachingKey().MatchString(key) && !isEmpty(value.JSON()) {
			found = append(found, key)
		}
	}
	for name, value := range doc.Env() {
		steers := steeringVar().MatchString(name) && !tuningVar().MatchString(name)
		if steers || strings.Contains(value, "://") {
			found = append(found, "env."+name)
		}
	}
	if claude.IsTrue(doc.Get("sandbox", "enabled")) {
		found = append(found, "sandbox.enabled")
	}
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	return unsafeManaged(where, strings.Join(found, ", "))
}

func isEmpty(value []byte) bool {
	return slices.ContainsFunc([]string{`null`, `""`, `{}`, `[]`}, func(empty string) bool {
		return policy.SameJSON(value, []byte(empty))
	})
}

func unsafeManaged(where, what string) error {
	const problem = "%s sets %s, which could start a program or reach the network, " +
		"and a probe cannot override managed settings"
	return diag.Errorf(problem, where, what).Hintf("probe on a host without these settings; fleet check works here")
}

// managedSettings is what --managed-settings passes on.
type managedSettings struct {
	Permissions map[string]json.RawMessage `json:"permissions"`
	RulesOnly   bool                       `json:"allowManagedPermissionRulesOnly"`
	HooksOnly   bool                       `json:"allowManagedHooksOnly"`
}

// mergeManaged joins what bears on permissions: lists add up, and of anything
// else the last file wins.
func mergeManaged(docs claude.Layers) managedSettings {
	// The flag does not carry disableAllHooks, and to a role the two are one.
	merged := managedSettings{
		Permissions: map[string]json.RawMessage{},
		RulesOnly:   len(docs.RulesOff()) > 0,
		HooksOnly:   len(docs.HooksOff()) > 0,
	}
	for _, doc := range docs {
		for key, value := range doc.Get("permissions").Members() {
			merged.Permissions[key] = value.JSON()
			if value.Kind() == jsonedit.Array {
				merged.Permissions[key] = jsonedit.Encode(docs.Texts("permissions", key))
			}
		}
	}
	return merged
}
