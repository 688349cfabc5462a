package confine_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/verify/probe/probetest"
)

// schema is the part of a JSON schema that names keys.
type schema struct {
	Type       json.RawMessage   `json:"type"`
	Properties map[string]schema `json:"properties"`
}

func TestTheTableKnowsEverySandboxKeyOfTheBuild(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), probetest.Find(t, probetest.New).Path, "--settings-schema")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var settings schema
	if err := json.Unmarshal(out, &settings); err != nil {
		t.Fatal(err)
	}
	var names []string
	var visit func(path []string, s schema)
	visit = func(path []string, s schema) {
		key := confine.KeyAt(path)
		names = append(names, key.Name)
		isList := key.Direction == confine.OpeningList || key.Direction == confine.ClosingList
		if key.Direction == confine.Unknown || isList != (string(s.Type) == `"array"`) {
			t.Errorf("%s has the type %s, and the direction %d in the table", key.Name, s.Type, key.Direction)
		}
		if key.Direction == confine.Group {
			for name, child := range s.Properties {
				visit(append(slices.Clone(path), name), child)
			}
		}
	}
	visit([]string{"sandbox"}, settings.Properties["sandbox"])
	for _, key := range confine.Keys {
		if !slices.Contains(names, key.Name) {
			t.Errorf("the build does not have %s", key.Name)
		}
	}
}
