package e2e_test

import (
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// Each role's expect holds what it means for one rule to cover another.
func TestRulesImplyWhatDiffSaysTheyDo(t *testing.T) {
	t.Parallel()
	manifest := `options: {hook: ../fleet-hook}
roles:
- name: wide
  allow: [Bash(find *), Edit]
  deny: [Read]
  expect: {deny: [Bash(find none -delete)], allow: [Bash(cat a)]}
- name: exact
  allow: [Bash(find none -delete)]
  deny: [Read(./a)]
  expect: {allow: [Bash(find none -delete)], deny: [Bash(cat a)]}
- {name: bare-edit, allow: [Edit], expect: {deny: [Write(a)]}}
- {name: path-edit, allow: [Edit(/a)], expect: {allow: [Write(a)]}}`
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "")
		s.put("fleet/manifest.yaml", manifest)
		s.fleet(0, "sync")
		s.fleet(0, "trust")
		s.fleet(0, "verify", "--claude", build.Path)
	})
}
