package importer_test

import (
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/policy"
)

// addOpenings gives role a two entries under confine, with the proof that nothing else changed.
func addOpenings(t *testing.T, text string) (string, error) {
	t.Helper()
	additions := map[string][]importer.Addition{"a": {
		{Confine: policy.ConfineItem{Key: policy.ConfineDomains, Value: "example.com:443"}, Why: "Seen."},
		{Confine: policy.ConfineItem{Key: policy.ConfineToolchains, Value: "go"}, Why: "Used."},
	}}
	src := manifest.Source{Name: "manifest.yaml", Dir: t.TempDir()}
	before, err := src.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	edited, err := importer.AddRules(src, []byte(text), additions)
	if err != nil {
		return "", err
	}
	after, err := src.Parse(edited)
	if err != nil {
		t.Fatalf("%s\n%v", edited, err)
	}
	return string(edited), importer.OnlyGained(before.Roles, after.Roles, additions)
}

func TestAPlainConfineBecomesABlockAndKeepsItsComment(t *testing.T) {
	got, err := addOpenings(t, "roles:\n  - name: a\n    confine: true # Mine.\n  - name: b\n")
	const want = `roles:
  - name: a
    confine: # Mine.
      domains:
        - example.com:443 # Seen.
      toolchains:
        - go # Used.
  - name: b
`
	if got != want || err != nil {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestConfineGainsEntriesInEveryLayout(t *testing.T) {
	for _, text := range []string{
		"roles:\n  - name: a\n    confine: true",
		"roles:\n  - confine: true\n    name: a\n",
		"roles:\n  - name: a\n    confine:\n      true\n",
		"roles:\n  - name: a\n    confine: {}\n",
		"roles:\n  - name: a\n    confine: {domains: [example.org], hide: [x]}\n",
		"roles:\n  - name: a\n    confine:\n      domains:\n      - a.test\n      toolchains:\n    allow: []\n",
		"roles: [{name: a, confine: true}]\n",
		"defaults: {confine: true}\nroles: [{name: a}, {name: b}]\n",
		"require: {confine: {hide: [x]}}\nroles:\n  - name: a\n",
	} {
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got, err := addOpenings(t, saved); err != nil {
				t.Errorf("%q: %v\n%s", saved, err, got)
			}
		}
	}
}

func TestAConfineThatRolesShareIsNotOpened(t *testing.T) {
	for _, text := range []string{
		"roles:\n  - {name: a, confine: &c {hide: [x]}}\n  - {name: b, confine: *c}\n",
		"roles:\n  - {name: b, confine: &c {hide: [x]}}\n  - {name: a, confine: *c}\n",
		"roles:\n  - {name: a, confine: &c true}\n  - {name: b, confine: *c}\n",
		"roles:\n  - &b {name: b, confine: {hide: [x]}}\n  - {<<: *b, name: a}\n",
	} {
		if got, err := addOpenings(t, text); err == nil {
			t.Errorf("%q became\n%s", text, got)
		}
	}
}
