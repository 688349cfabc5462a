package claude_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe/probetest"
)

// schemaNode is the part of JSON Schema that gives the type of a key.
type schemaNode struct {
	Type                 string
	Enum                 []any
	Const                any
	AnyOf, OneOf         []schemaNode
	Properties           map[string]schemaNode
	AdditionalProperties json.RawMessage
	Items                *schemaNode
}

// variants flattens the unions among nodes.
func variants(nodes []schemaNode) (flat []schemaNode) {
	for _, n := range nodes {
		if union := slices.Concat(n.AnyOf, n.OneOf); len(union) > 0 {
			flat = append(flat, variants(union)...)
		} else {
			flat = append(flat, n)
		}
	}
	return flat
}

// The steps of a path that stand for any member of an object, and for any item of a list.
const (
	anyMember = "*"
	anyItem   = "[]"
)

// children returns the schemas of each step that can follow one of nodes.
func children(nodes []schemaNode) map[string][]schemaNode {
	steps := map[string][]schemaNode{}
	for _, n := range nodes {
		for key, child := range n.Properties {
			steps[key] = append(steps[key], child)
		}
		var member schemaNode
		if json.Unmarshal(n.AdditionalProperties, &member) == nil && string(n.AdditionalProperties) != "{}" {
			steps[anyMember] = append(steps[anyMember], member)
		}
		if n.Items != nil {
			steps[anyItem] = append(steps[anyItem], *n.Items)
		}
	}
	return steps
}

// refuses reports whether the table refuses a file that has only value at path.
func refuses(t *testing.T, path []string, value string) bool {
	t.Helper()
	for i, step := range slices.Backward(path) {
		switch {
		case step == anyItem:
			value = "[" + value + "]"
		case i == 1 && path[0] == "hooks":
			value = `{"PreToolUse":` + value + "}"
		default:
			value = fmt.Sprintf("{%q:%s}", step, value)
		}
	}
	doc, err := jsonedit.Parse("", []byte(value))
	if err != nil {
		t.Fatal(err)
	}
	return claude.TableRefuses(doc.Root())
}

// requireSameTypes compares the table with the schemas that the key at path may have.
func requireSameTypes(t *testing.T, path []string, nodes []schemaNode) {
	t.Helper()
	var types []string
	for _, n := range nodes {
		types = append(types, strings.Replace(n.Type, "integer", "number", 1))
		for _, word := range append(n.Enum, n.Const) {
			if word != nil && refuses(t, path, string(jsonedit.Encode(word))) {
				t.Errorf("%v: the table refuses %v", path, word)
			}
		}
	}
	hasWords := slices.ContainsFunc(nodes, func(n schemaNode) bool { return n.Enum != nil || n.Const != nil })
	samples := map[string]string{"string": `"a:b"`, "number": "1", "boolean": "true", "array": "[]", "object": "{}"}
	for name, sample := range samples {
		wantRefusal := !slices.Contains(types, name)
		if (name == "string" && hasWords) || (wantRefusal && slices.Contains(types, "")) {
			continue
		}
		if got := refuses(t, path, sample); got != wantRefusal {
			t.Errorf("%v: the table refuses %s: %v; the schema: %v", path, sample, got, wantRefusal)
		}
	}
}

func TestTheTableHasEveryKeyOfTheBuildsSchema(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), probetest.Find(t, probetest.New).Path, "--settings-schema")
	cmd.Dir = probetest.Dir(t)
	cmd.Env = []string{"HOME=" + cmd.Dir}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var root schemaNode
	if err := json.Unmarshal(out, &root); err != nil || len(root.Properties) == 0 {
		t.Fatalf("the schema has no keys: %v", err)
	}
	var walk func(path []string, nodes []schemaNode)
	walk = func(path []string, nodes []schemaNode) {
		for step, schemas := range children(nodes) {
			child := append(slices.Clone(path), step)
			if slices.Contains(claude.LenientKeys, strings.Join(child, ".")) {
				continue
			}
			// Dropped has its own check that a group and a handler are objects.
			if child[0] != "hooks" || step != anyItem {
				requireSameTypes(t, child, variants(schemas))
			}
			walk(child, variants(schemas))
		}
	}
	walk(nil, []schemaNode{root})
}

func TestBuildsLoadAFileWithAWrongValueUnderEveryLenientKey(t *testing.T) {
	t.Parallel()
	var paths [][]string
	for _, key := range slices.Concat(claude.LenientKeys, claude.SkippedKeys) {
		paths = append(paths, strings.Split(key, "."))
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		root := probetest.Dir(t)
		texts := everyKeySetTo(t, paths, "[[5]]")
		places := []string{
			"home/.claude/settings.json", "repo/a/.claude/settings.json", "repo/a/.claude/settings.local.json",
		}
		for i, text := range texts {
			// A status line needs these two keys.
			whole := strings.Replace(string(text), `"statusLine":{`, `"statusLine":{"type":"command","command":"x",`, 1)
			probetest.Put(t, root+"/"+places[i], fmt.Sprintf(`{"mark%d":1,%s`, i, whole[1:]))
		}
		loaded := loadedSettings(t, build, root)
		for i, text := range texts {
			if !strings.Contains(loaded, fmt.Sprintf(`"mark%d"`, i)) {
				t.Errorf("the build drops %s", text)
			}
		}
	})
}
