package claude_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/policy"
)

func TestARunIsLabelledOnlyWhereTheOperatorExports(t *testing.T) {
	t.Parallel()
	const labels = "fleet.role=a,fleet.run.id=ID"
	for _, row := range []struct{ enabled, attributes, settings, want string }{
		{attributes: "team=x", want: "team=x"},
		{enabled: "0", attributes: "team=x", want: "team=x"},
		{enabled: "1", want: labels},
		{enabled: "true", attributes: "team=x, fleet.role=outer,fleet.run.id=OUTER,", want: "team=x," + labels},
		{settings: `{"env":{"CLAUDE_CODE_ENABLE_TELEMETRY":1}}`, attributes: "team=x", want: "team=x," + labels},
		{enabled: "1", settings: `{"env":{"OTEL_RESOURCE_ATTRIBUTES":"own=y"}}`, want: "own=y," + labels},
	} {
		caller := map[string]string{
			"CLAUDE_CODE_ENABLE_TELEMETRY": row.enabled,
			"OTEL_RESOURCE_ATTRIBUTES":     row.attributes,
		}
		layers := claude.Layers{claude.NewLayer(claude.ProjectScope, "settings.json", []byte(row.settings))}
		launch := claude.Launch{Role: &policy.Role{Name: "a"}}
		launch.LabelTelemetry(caller, layers, "ID")
		env := launch.Environment([]string{"OTEL_RESOURCE_ATTRIBUTES=" + row.attributes})
		got := slices.DeleteFunc(env, func(entry string) bool { return !strings.HasPrefix(entry, "OTEL_") })
		if !slices.Equal(got, []string{"OTEL_RESOURCE_ATTRIBUTES=" + row.want}) {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
