package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// suspects returns settings files, some of which Claude Code drops: each known key
// with a wrong type, and what has the right type but may still be malformed.
func suspects() []string {
	texts := []string{
		`{"permissions":{"allow":[5]}}`, `{"permissions":{"allow":null}}`, `{"permissions":{"defaultMode":"x"}}`,
		`{"permissions":{"defaultMode":"manual"}}`, `{"cleanupPeriodDays":0}`, `{"statusLine":{}}`,
		`{"enabledPlugins":{"a@b":5}}`,
		`{"attribution":false}`, `{"attribution":"x"}`, `{"env":{"A":1}}`, `{"hooks":{"PreToolUse":null}}`,
		`{"enableAllProjectMcpServers":null}`, `{"hooks":{"Stop":[{"hooks":[{"type":"command"}]}]}}`,
		`{"hooks":{"PermissionRequest":[{"hooks":[{"type":"command"}]}]}}`,
		`{"autoUpdatesChannel":"beta"}`, `{"spinnerVerbs":{"verbs":["x"]}}`,
		`{"spinnerVerbs":{"mode":"append","verbs":["x"]}}`, `{"attribution":{"commit":false}}`,
		`{"theme":5,"effortLevel":"zz"}`, `{"sandbox":{"network":{"allowedDomains":"x"}}}`,
	}
	texts = append(texts,
		`{"model":5}`, `{"hooks":5}`, `{"hooks":{"Elicitation":5}}`, `{"hooks":{"PostToolBatch":5}}`,
		`{"hooks":{"PreToolUse":5}}`, `{"hooks":{"PermissionRequest":5}}`, `{"permissions":{"deny":5}}`,
		`{"hooks":{"PreToolUse":[{"hooks":[{"type":"prompt","prompt":"p","model":5}]}]}}`,
		`{"sshConfigs":[{"id":"a"}]}`, `{"strictKnownMarketplaces":[{"source":"github","repo":5}]}`,
	)
	for _, group := range []string{
		`{"type":"command","command":"true"}`, `{"matcher":5,"hooks":[]}`,
		`{"hooks":[{"type":"new"}]}`, `{"hooks":["true"]}`,
		`{"hooks":[{"type":"command","command":"true","timeout":0}]}`, `{"hooks":[{"type":"prompt"}]}`,
		`{"hooks":[{"type":"command","command":"true","async":"yes"}]}`,
		`{"hooks":[{"type":"command","command":"true","shell":"zsh"}]}`,
		`{"hooks":[{"type":"http","url":"example"}]}`, `{"hooks":[{"type":"mcp_tool","tool":"t"}]}`,
		`{"hooks":[{"type":"command","command":"true","timeout":0.5},
			{"type":"prompt","prompt":"p"},{"type":"agent","prompt":"p"},
			{"type":"http","url":"http://127.0.0.1/"},{"type":"mcp_tool","server":"s","tool":"t"}]}`,
	} {
		texts = append(texts, `{"hooks":{"PreToolUse":[`+group+`]}}`)
	}
	return texts
}

func TestBuildsDropTheFilesThatFleetSaysTheyDo(t *testing.T) {
	t.Parallel()
	// One start loads all of these, and judges each by itself.
	places := []string{
		"home/.claude/settings.json",
		"repo/a/.claude/settings.json",
		"repo/a/.claude/settings.local.json",
		"repo/.claude/settings.local.json",
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		texts := suspects()
		if build.Version == probetest.New {
			// The older build does not know these keys.
			texts = append(texts,
				`{"sandbox":{"filesystem":{"deny":"/x"}}}`, `{"sandbox":{"filesystem":{"deny":[{}]}}}`,
				`{"sandbox":{"filesystem":{"deny":["/x",{"path":"/y"}]}}}`, `{"disableMcpEvents":"x"}`,
			)
		}
		for batch := range slices.Chunk(texts, len(places)) {
			root := probetest.Dir(t)
			for i, text := range batch {
				probetest.Put(t, root+"/"+places[i], fmt.Sprintf(`{"mark%d":1,%s`, i, text[1:]))
			}
			loaded := loadedSettings(t, build, root)
			for i, text := range batch {
				doc, err := jsonedit.Parse("", []byte(text))
				if err != nil {
					t.Fatal(err)
				}
				why := claude.Settings{Doc: doc}.Dropped()
				if kept := strings.Contains(loaded, fmt.Sprintf(`"mark%d"`, i)); kept != (why == nil) {
					t.Errorf("%s: the build keeps it: %v; fleet says: %v", text, kept, why)
				}
			}
		}
	})
}

func loadedSettings(t *testing.T, build probetest.Build, root string) string {
	t.Helper()
	probetest.Shell(t, root, "mkdir -p repo/a; git init -q repo")
	probetest.Trust(t, root+"/home", root+"/repo")
	config := probe.Config{Command: []string{build.Path}, Dir: root + "/repo/a", Home: root + "/home"}
	session := probetest.Start(t, config)
	layers, err := session.Layers(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s", layers)
}
