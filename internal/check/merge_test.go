package check_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"
)

// mergeClaims returns a claim whose fleet and start have all that those of the group have.
func mergeClaims(t *testing.T, group []claim) claim {
	t.Helper()
	merged := group[0]
	for _, c := range group[1:] {
		if c.dir != merged.dir || !slices.Equal(c.flags, merged.flags) {
			t.Fatalf("%q and %q cannot share a start", merged.name, c.name)
		}
		merged.setup = merged.merge(t, c.setup)
		merged.skipped = slices.Concat(merged.skipped, c.skipped)
		if !slices.Equal(merged.wrap, c.wrap) {
			merged.wrap = slices.Concat(merged.wrap, c.wrap)
		}
		env := map[string]string{}
		maps.Copy(env, merged.env)
		maps.Copy(env, c.env)
		merged.env = env
	}
	return merged
}

// merge returns a fleet with the keys and the files of both. Two files at one path must be equal, or be JSON.
func (s setup) merge(t *testing.T, other setup) setup {
	t.Helper()
	s.role = mergeKeys(t, s.role, other.role)
	s.defaults = mergeKeys(t, s.defaults, other.defaults)
	s.git = s.git || other.git
	s.after += "\n" + other.after
	all := files{}
	maps.Copy(all, s.files)
	for path, content := range other.files {
		if earlier, found := all[path]; found && earlier != content {
			content = mergeDocuments(t, earlier, content)
		}
		all[path] = content
	}
	s.files = all
	return s
}

// mergeKeys merges the members of two YAML flow mappings, which are written without their braces.
func mergeKeys(t *testing.T, a, b string) string {
	t.Helper()
	merged := mergeDocuments(t, "{"+a+"}", "{"+b+"}")
	return merged[1 : len(merged)-1]
}

// mergeDocuments merges two mappings in YAML or JSON, and returns JSON.
func mergeDocuments(t *testing.T, a, b string) string {
	t.Helper()
	decode := func(text string) (value map[string]any) {
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatalf("cannot merge %s: %v", text, err)
		}
		return value
	}
	merged, err := json.Marshal(mergeValues(t, decode(a), decode(b)))
	if err != nil {
		t.Fatal(err)
	}
	return string(merged)
}

// mergeValues joins lists, and merges mappings by key. Any other two values must be equal.
func mergeValues(t *testing.T, a, b any) any {
	t.Helper()
	if b == nil || reflect.DeepEqual(a, b) {
		return a
	}
	if a == nil {
		return b
	}
	list, isList := a.([]any)
	if more, ok := b.([]any); ok && isList {
		for _, item := range more {
			if !slices.ContainsFunc(list, func(earlier any) bool { return reflect.DeepEqual(earlier, item) }) {
				list = append(list, item)
			}
		}
		return list
	}
	mapping, isMapping := a.(map[string]any)
	if more, ok := b.(map[string]any); ok && isMapping {
		for key, value := range more {
			mapping[key] = mergeValues(t, mapping[key], value)
		}
		return mapping
	}
	t.Fatalf("cannot merge %v with %v", a, b)
	return nil
}
