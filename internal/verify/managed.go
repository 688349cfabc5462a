package verify

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

var (
	// reachingKey matches the settings that name a program or an address.
	reachingKey = regexp.MustCompile(`^(hooks|enabledPlugins|extraKnownMarketplaces|managedMcpServers)$|Url$|` + helperKey.String())

	// steeringVar matches the variables that can decide what a build starts,
	// where it connects, or with what credential; tuningVar, those among them
	// that only switch something off or set a number or a model.
	steeringVar = regexp.MustCompile(`(?i)^(ANTHROPIC|CLAUDE|OTEL|NODE|BUN|LD|DYLD|GIT|XDG)_|PROXY|^(PATH|HOME|SHELL|TMPDIR|BASH_ENV|ENV)$`)
	tuningVar   = regexp.MustCompile(`(?i)_DISABLE_|_(MODEL|MS|TOKENS)$|^NO_PROXY$`)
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
	var docs []document
	for _, path := range files {
		var doc document
		if err := claude.ReadJSON(path, &doc.object); err != nil {
			return nil, diag.Errorf("cannot tell what managed settings would start: %w", err).Hintf("repair the file; nothing was started")
		}
		if err := vetManaged(path, doc); err != nil {
			return nil, err
		}
		if len(doc.object) > 0 {
			docs = append(docs, doc)
		}
	}
	if len(docs) == 0 || dir == claude.ManagedDir() {
		return nil, nil
	}
	return []string{"--managed-settings", string(jsonedit.Encode(mergeManaged(docs)))}, nil
}

func vetManaged(where string, doc document) error {
	var found []string
	for key, value := range doc.object {
		if reachingKey.MatchString(key) && !isEmpty(value) {
			found = append(found, key)
		}
	}
	for name, value := range doc.env() {
		if steeringVar.MatchString(name) && !tuningVar.MatchString(name) || strings.Contains(string(value), "://") {
			found = append(found, "env."+name)
		}
	}
	if field[bool](doc.sandbox(), "enabled") {
		found = append(found, "sandbox.enabled")
	}
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	return unsafeManaged(where, strings.Join(found, ", "))
}

func isEmpty(value []byte) bool {
	return slices.ContainsFunc([]string{`null`, `""`, `{}`, `[]`}, func(empty string) bool { return policy.SameJSON(value, []byte(empty)) })
}

func unsafeManaged(where, what string) error {
	return diag.Errorf("%s sets %s, which could start a program or reach the network, and a probe cannot override managed settings", where, what).
		Hintf("probe on a host without these settings; fleet check works here")
}

// mergeManaged joins what bears on permissions: lists add up, and of anything
// else the last file wins.
func mergeManaged(docs []document) object {
	all, permissions := object{}, object{}
	for _, doc := range docs {
		maps.Copy(all, doc.object)
		for key, value := range doc.permissions() {
			if list := field[[]string](doc.permissions(), key); list != nil {
				value = jsonedit.Encode(append(field[[]string](permissions, key), list...))
			}
			permissions[key] = value
		}
	}
	return object{
		"permissions":                     jsonedit.Encode(permissions),
		"allowManagedPermissionRulesOnly": jsonedit.Encode(field[bool](all, "allowManagedPermissionRulesOnly")),
		// The flag does not carry disableAllHooks, and to a role the two are one.
		"allowManagedHooksOnly": jsonedit.Encode(field[bool](all, "allowManagedHooksOnly") || field[bool](all, "disableAllHooks")),
	}
}
