package claude

import (
	"slices"
	"strings"
	"testing"
)

func TestArgumentsAreDividedAsABuildDividesThem(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ line, passed, kept, overrides string }{
		{line: "--append-system-prompt --bare", kept: "--append-system-prompt=--bare"},
		{line: "--debug --system-prompt -text", kept: "--debug --system-prompt=-text"},
		{line: "--name --system-prompt --bare", kept: "--name=--system-prompt", overrides: "--bare"},
		{line: "--model -- --bare x", kept: "--model=-- x", overrides: "--bare"},
		{line: "--resume -- --bare", kept: "--resume -- --bare"},
		{line: "-cpn --bare -rID", kept: "-c -p --name=--bare --resume=ID"},
		{line: "--mcp-config a.json b.json -p go", kept: "-p go", overrides: "--mcp-config"},
		{line: "--mcp-config a.json -p", passed: "--mcp-config", kept: "--mcp-config a.json -p"},
		{line: "--new --name --bare", passed: "--new", kept: "--new --name=--bare"},
		{line: "--permission-mode=dontAsk --initialize-fields disallowedTools"},
		{line: "--initialize-fields=disallowedTools,additionalDirectories", overrides: "--initialize-fields"},
		{line: "--managed-settings-in-initialize", overrides: "--managed-settings-in-initialize"},
	} {
		sorted, err := SortArguments(strings.Fields(row.line), strings.Fields(row.passed))
		kept := strings.Join(sorted.Kept, " ")
		if err != nil || kept != row.kept || !slices.Equal(sorted.Overrides, strings.Fields(row.overrides)) {
			t.Errorf("%s: kept %q, with the overrides %q and the error %v", row.line, kept, sorted.Overrides, err)
		}
	}
}

func TestAFlagThatFleetDoesNotKnowIsRefused(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ line, passed, says string }{
		{line: "-p --new", says: "does not know the flag --new"},
		{line: "--new=1", passed: "--other", says: "does not know the flag --new"},
		{line: "-pX", says: "does not know the flag -X"},
		{line: "--new -- --bare", passed: "--new", says: "takes the -- after it"},
		{line: "--new --bare -- --bare", passed: "--new", says: "takes the -- after it"},
		{line: "--bare", passed: "--bare", says: "cannot let it through"},
		{line: "-p", passed: "new", says: "long name"},
	} {
		_, err := SortArguments(strings.Fields(row.line), strings.Fields(row.passed))
		if err == nil || !strings.Contains(err.Error(), row.says) {
			t.Errorf("%s: got %v, want %q", row.line, err, row.says)
		}
	}
}
