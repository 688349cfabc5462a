package claude

import (
	"net/url"
	"slices"
	"strings"
)

const (
	telemetryVar  = "CLAUDE_CODE_ENABLE_TELEMETRY"
	attributesVar = "OTEL_RESOURCE_ATTRIBUTES"

	roleAttribute = "fleet.role"
	runAttribute  = "fleet.run.id"
)

// LabelTelemetry adds the role and the run's ID to OpenTelemetry's resource attributes, if the caller's variables or
// the settings turn the build's export on. The operator's own attributes stay.
func (l *Launch) LabelTelemetry(caller map[string]string, layers Layers, runID string) {
	lookUp := func(name string) string {
		value := caller[name]
		for _, layer := range layers {
			if node := layer.Get("env", name); node.Exists() {
				value = scalarText(node)
			}
		}
		return value
	}
	if !isOnText(lookUp(telemetryVar)) {
		return
	}
	// A run that another run's agent starts inherits the labels of that one.
	attributes := slices.DeleteFunc(strings.Split(lookUp(attributesVar), ","), func(attribute string) bool {
		key, _, _ := strings.Cut(attribute, "=")
		return slices.Contains([]string{"", roleAttribute, runAttribute}, strings.TrimSpace(key))
	})
	attributes = append(attributes, roleAttribute+"="+url.PathEscape(l.Role.Name))
	if runID != "" {
		attributes = append(attributes, runAttribute+"="+runID)
	}
	l.attributes = strings.Join(attributes, ",")
}
