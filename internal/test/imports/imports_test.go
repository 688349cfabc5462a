// Package imports_test holds the direction in which fleet's packages depend on each other.
package imports_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the product's packages from the bottom up. A package may import those
// of earlier lines, and no other. docs/design/architecture.md shows the same order.
var layers = []string{
	"capped distinct rule/ascii rule/lazyregexp system/flock system/procstat",
	"credential diag parallel verify/probe/scripted rule/glob sharing yamlalias",
	"rule/shell system/realpath system/supervise",
	"system/git jsonedit rule system/unixuser",
	"hook policy rule/lint verify/probe system/safefile",
	"confine secret",
	"action policy/change hook/hookcmd suggest/transcript",
	"action/push action/server claude suggest",
	"action/launcher manifest settings",
	"manifest/importer state verify",
	"hook/denylog plan state/placeholders state/runs",
	"apply check",
	"fleet",
	"cli",
}

// dependencies returns what each of the product's packages imports, by their names below internal.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	const format = `{{if not .Standard}}{{.ImportPath}} {{join .Imports " "}}{{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, "fleet/cmd/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "fleet/internal/") {
			words := strings.Fields(strings.ReplaceAll(line, "fleet/internal/", ""))
			imports[words[0]] = words[1:]
		}
	}
	return imports
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), name) })
}

func TestImportsPointDownwards(t *testing.T) {
	for name, imports := range dependencies(t) {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, imported := range imports {
			if layerOf(imported) >= layerOf(name) {
				t.Errorf("%s imports %s, which is not below it", name, imported)
			}
		}
	}
}

func TestALibraryServesOnlyThePackagesThatOwnItsJob(t *testing.T) {
	for library, owners := range map[string][]string{
		"mvdan.cc/sh":            {"rule", "rule/shell", "hook/hookcmd", "confine"},
		"github.com/spf13/cobra": {"cli"},
		"rule/glob":              {"rule"},
	} {
		isLibrary := func(path string) bool { return strings.HasPrefix(path, library) }
		for name, imports := range dependencies(t) {
			if !slices.Contains(owners, name) && slices.ContainsFunc(imports, isLibrary) {
				t.Errorf("%s imports %s, which is for %v", name, library, owners)
			}
		}
	}
}

// The hook starts for each call of every agent, so it must not pay for a library that only a run needs.
func TestOnlyTheActionServerImportsTheMCPSDK(t *testing.T) {
	const sdk = "github.com/modelcontextprotocol/"
	for name, imports := range dependencies(t) {
		importsSDK := slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path, sdk) })
		if importsSDK != (name == "action/server") {
			t.Errorf("%s imports the MCP SDK: %v", name, importsSDK)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "fleet/cmd/fleet-hook").Output()
	if err != nil || strings.Contains(string(out), sdk) {
		t.Errorf("the hook links the MCP SDK, or that is not known: %v\n%s", err, out)
	}
}
