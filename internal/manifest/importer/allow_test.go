package importer_test

import (
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/rule"
)

var newAllows = map[string][]importer.Addition{"a": {
	{List: rule.Allow, Rule: rule.Parse("Bash(go test *)"), Why: "Needed by 2 calls."},
	{
		List: rule.Allow,
		Rule: rule.Parse(`Bash(echo "a: b", [c] #d 'é')`),
		Why:  "Holds: \"quotes\", $(this)\nand a line break.",
	},
}}

// addAllows edits text as suggest --write does, with the proof.
func addAllows(t *testing.T, text string) (string, error) {
	t.Helper()
	src := manifest.Source{Name: "manifest.yaml", Dir: t.TempDir()}
	before, err := src.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	edited, err := importer.AddRules(src, []byte(text), newAllows)
	if err != nil {
		return "", err
	}
	after, err := src.Parse(edited)
	if err != nil {
		t.Fatalf("%s\n%v", edited, err)
	}
	if err := importer.OnlyGained(before.Roles, after.Roles, newAllows); err != nil {
		return "", err
	}
	for _, role := range after.Roles {
		for _, allow := range newAllows[role.Name] {
			if got := role.Why(allow.Rule); got != allow.Why {
				t.Errorf("%s\ngot the reason %q", edited, got)
			}
		}
	}
	return string(edited), nil
}

func isSubsequence(old, text string) bool {
	for i := range len(text) {
		if old != "" && old[0] == text[i] {
			old = old[1:]
		}
	}
	return old == ""
}

func TestAllowsAreAddedAndEveryOtherByteStays(t *testing.T) {
	for _, clean := range []string{
		"roles:\n  - name: a\n",
		"roles:\n- name: a\n  allow:\n  - Read\n  deny: [Edit]\n- name: b\n",
		"roles:\n  - allow:\n      - Read # why\n\n    # about the name\n    name: a\n",
		"roles:\n  - name: a\n    allow:\n      - rule: Read\n        why: |\n" +
			"          one\n\n          # two\n# next\n  - name: b\n",
		"roles:\n  - name: a\n    allow: # none yet\n    deny: [Edit]\n",
		"roles:\n  - name: a\n    allow: [] # none yet\n",
		"roles:\n  - name: a\n    allow: ['Bash(é '']'' #)', \"Bash(\\\"])\", Bash(it's)] # ]\n",
		"roles:\n  - name: a\n    allow: [\n      Read # ] one\n    ]\n  - name: b\n",
		"roles:\n  - name: a\n    allow: [Read, ]\n",
		"roles:\n  - name: a\n    deny: [\n      Edit,\n    ]\n...\n",
		"roles:\n  - name: a\n    hosts:\n    - x\n    message: >\n      text\n\n  - name: b\n",
		"roles: [{name: b, message: é}, {name: a}]\n",
		"roles: [{name: a, allow: [{rule: Read, why: x}]}, {name: b}]\n",
		`{"roles": [{"name": "a", "allow": ["Read"]}]}` + "\n",
		"roles:\n  - name: a\n    allow: &unshared\n      - &read Read\n  - name: b\n    allow: [*read]\n",
		"roles:\n  - &base {name: b, deny: [Edit]}\n  - <<: *base\n    name: a\n",
	} {
		savedOnWindows := "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")
		for _, text := range []string{clean, strings.TrimSuffix(clean, "\n"), savedOnWindows} {
			got, err := addAllows(t, text)
			if err != nil || !isSubsequence(text, got) {
				t.Errorf("%q became %q, %v", text, got, err)
			}
			if strings.Contains(text, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
				t.Errorf("%q became %q, with mixed line ends", text, got)
			}
		}
	}
}

func TestNullAllowListIsReplaced(t *testing.T) {
	for _, text := range []string{
		"roles:\n- name: a\n  allow: ~ # kept\n",
		"roles: [{name: a, allow: null}] # kept\n",
	} {
		if got, err := addAllows(t, text); err != nil || !strings.HasSuffix(got, " # kept\n") {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func TestAllowsNeverReachAnotherRoleThroughAnAnchor(t *testing.T) {
	for _, text := range []string{
		"roles:\n- name: a\n  allow: &shared [Read]\n- name: b\n  allow: *shared\n",
		"roles:\n- name: b\n  allow: &shared [Read]\n- name: a\n  allow: *shared\n",
		"roles:\n- &base {name: a}\n- {<<: *base, name: b}\n",
		"roles:\n- &base {name: b, allow: [Read]}\n- {<<: *base, name: a}\n",
	} {
		if got, err := addAllows(t, text); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}
