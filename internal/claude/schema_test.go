package claude_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// byDepth names a file for the keys of each depth, since a key and its parent
// cannot both be given a value in one.
var byDepth = []string{"home/.claude/settings.json", "a/.claude/settings.json", "a/.claude/settings.local.json"}

func TestAValueLacksItsShapeJustWhenSomeBuildRefusesIt(t *testing.T) {
	t.Parallel()
	// Items of a list are tried through the list. A build passes over allowedMarketplaces
	// beside strictKnownMarketplaces, of which it is another name.
	// Its complaints about a list of hooks or rules do not tell whether it drops the file.
	paths := slices.DeleteFunc(claude.ShapedKeys(), func(path []string) bool {
		untried := []string{"*", "allowedMarketplaces", "hooks"}
		isRuleList := len(path) >= 2 && slices.Contains([]string{"allow", "ask", "deny"}, path[len(path)-1])
		isUntried := slices.ContainsFunc(path, func(key string) bool { return slices.Contains(untried, key) })
		return isUntried || isRuleList || len(path) > len(byDepth)
	})
	for _, key := range []string{"enabledPlugins", "modelOverrides", "skillOverrides"} {
		paths = append(paths, []string{key, "*"})
	}
	for _, value := range []string{`5`, `0`, `0.5`, `"/zz"`, `true`, `null`, `["zz"]`, `[5]`} {
		texts := everyKeySetTo(t, paths, value)
		var refused []string
		for _, version := range []string{probetest.Old, probetest.New} {
			refused = append(refused, refusedKeys(t, probetest.Find(t, version), texts)...)
		}
		for _, path := range paths {
			doc, err := jsonedit.Parse("", texts[len(path)-1])
			if err != nil {
				t.Fatal(err)
			}
			key := byDepth[len(path)-1] + " " + strings.Join(path, ".") + "."
			want := slices.ContainsFunc(refused, func(k string) bool { return strings.HasPrefix(k, key) })
			if got := (claude.Settings{Doc: doc}).Violates(path); got != want {
				t.Errorf("%v: %s: a build refuses it: %v; fleet: %v", path, value, want, got)
			}
		}
	}
}

func everyKeySetTo(t *testing.T, paths [][]string, value string) [][]byte {
	t.Helper()
	texts := make([][]byte, len(byDepth))
	for i := range texts {
		root := map[string]any{}
		for _, path := range paths {
			if len(path) != i+1 {
				continue
			}
			parent := root
			for _, key := range path[:i] {
				child, ok := parent[key].(map[string]any)
				if !ok {
					child = map[string]any{}
				}
				parent[key] = child
				parent = child
			}
			parent[path[i]] = json.RawMessage(value)
		}
		var err error
		if texts[i], err = json.Marshal(root); err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

// refusedKeys returns "FILE KEY." for each complaint of the build.
func refusedKeys(t *testing.T, build probetest.Build, texts [][]byte) []string {
	t.Helper()
	root := probetest.Dir(t)
	for i, text := range texts {
		probetest.Put(t, root+"/"+byDepth[i], string(text))
	}
	probetest.Trust(t, root+"/home", root+"/a")
	session := probetest.Start(t, probe.Config{Command: []string{build.Path}, Dir: root + "/a", Home: root + "/home"})
	loaded, err := session.Permissions(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, e := range loaded.Errors {
		keys = append(keys, strings.TrimPrefix(e.File, root+"/")+" "+e.Key+".")
	}
	return keys
}
