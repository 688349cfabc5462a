package claude_test

import (
	"io"
	"strings"
	"testing"

	"fleet/internal/claude"
)

func TestNoServerOfALaunchersTakesTheNameOfTheActions(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ sent, want string }{
		{
			sent: `"sdkMcpServers":["fleet","fleet__a","fleet_","fleets"],"subtype":"initialize"`,
			want: `"sdkMcpServers":["fleets"],"subtype":"initialize"`,
		},
		{
			sent: `"mcpServers":{"desk":{},"fleet":{}},"subtype":"initialize"`,
			want: `"mcpServers":{"desk":{}},"subtype":"initialize"`,
		},
		{
			sent: `"servers":{"desk":{},"fleet":{}},"subtype":"mcp_set_servers"`,
			want: `"servers":{"desk":{}},"subtype":"mcp_set_servers"`,
		},
	} {
		relay := claude.NewRelay(strings.NewReader(controlRequest(row.sent)+"\n"), io.Discard)
		relay.KeepServers = true
		relay.HasActions = true
		var leftOut []string
		relay.LeftOut = func(name string) { leftOut = append(leftOut, name) }
		var got strings.Builder
		relay.Feed(&got)
		if got.String() != controlRequest(row.want)+"\n" || len(leftOut) == 0 {
			t.Errorf("%s: passed on %s, and left out %q", row.sent, got.String(), leftOut)
		}
	}
}
