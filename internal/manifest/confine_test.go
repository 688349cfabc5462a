package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

const confinedLayers = `
defaults: {confine: {hide: [/srv/secrets/], hide_env: [GH_TOKEN]}}
profiles:
  go: {confine: {write: [~/.cache//go-build], domains: [Proxy.Example.com], hide: [/srv/secrets]}}
  open: {confine: false}
roles:
  - name: a
    `

func TestConfineAppendsThroughTheLayersUntilOneTurnsItOff(t *testing.T) {
	for role, want := range map[string]string{
		"use: [go]":                          "&{[hide /srv/secrets hide_env GH_TOKEN write ~/.cache/go-build domains proxy.example.com]}",
		"use: [go, open]":                    "<nil>",
		"use: [go]\n    confine: false":      "<nil>",
		"use: [open]\n    confine: true":     "&{[hide /srv/secrets hide_env GH_TOKEN]}",
		"use: [go]\n    retired: true":       "&{[hide /srv/secrets hide_env GH_TOKEN]}",
		"confine: {write: [./~, out/../b/]}": "&{[hide /srv/secrets hide_env GH_TOKEN write ./~ write b]}",
	} {
		r := firstRole(t, confinedLayers+role)
		if got := fmt.Sprint(r.Confine); got != want {
			t.Errorf("%s: got %s, want %s", role, got, want)
		}
		if closed := strings.Contains(fmt.Sprint(r.Deny), "Read(//srv/secrets"); closed != (r.Confine != nil) {
			t.Errorf("%s: the denies are %s", role, r.Deny)
		}
	}
}

func TestConfineKnowsWhereEachEntryWasWritten(t *testing.T) {
	r := firstRole(t, confinedLayers+"use: [go]")
	place := func(o *policy.Origin) string { return fmt.Sprint(o.Layer, " ", o.Pos.Line) }
	got := []string{place(r.Entries.Confine.Origin), place(r.Entries.ConfineItems[0].Origin), place(r.Entries.ConfineItems[2].Origin), place(r.Entries.Deny[0].Origin)}
	if want := "profile go 4, defaults 2, profile go 4, defaults 2"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestConfineRefusesWhatTheSandboxWouldNotHonour(t *testing.T) {
	for keys, want := range map[string]string{
		"confine: ":                                   "must be true, false or a map",
		"confine: yes":                                "must be true, false or a map",
		"confine: {writes: [a]}":                      `unknown key "writes"`,
		"confine: {write: a}":                         "must be a list",
		"confine: {write: ['out/*']}":                 "is a pattern",
		"confine: {read: [$HOME/go]}":                 "nothing expands",
		"confine: {read: [~ann/go]}":                  "nothing expands",
		"confine: {read: [~/../ann]}":                 "leaves the home",
		"confine: {domains: ['https://example.com']}": "is not a host",
		"confine: {domains: ['*']}":                   "is not a host",
		"confine: {domains: ['*.com']}":               "is not a host",
		"confine: {hide_env: ['AWS_*']}":              "not the name of a variable",
		"confine: {hide: [/fleet]}":                   "to its own Read tool",
		"confine: {hide: [/a], write: [/a/]}":         "under both",
		"confine: true, dir: 'a[1]'":                  "for a pattern",

		"confine: true, settings: {sandbox: {enabled: true}}":                  "cannot set sandbox.enabled",
		"confine: true, settings: {sandbox: {filesystem: {allowWrite: [/a]}}}": "under confine.write",
		"confine: true, settings: {sandbox: {credentials: []}}":                "sandbox.credentials",
	} {
		_, err := source.Parse([]byte("roles: [{name: a, " + keys + "}]"))
		if err == nil || !strings.Contains(err.Error()+diag.HintOf(err), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	firstRole(t, "roles: [{name: a, confine: true, settings: {sandbox: {network: {allowLocalBinding: true}, filesystem: {}}}}]")
	firstRole(t, "roles: [{name: a, confine: false, settings: {sandbox: {enabled: true}}}]")
}
