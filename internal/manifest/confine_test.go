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
	for _, test := range []struct{ keys, want string }{
		{
			keys: "use: [go]",
			want: "&{[hide /srv/secrets hide_env GH_TOKEN write ~/.cache/go-build domains proxy.example.com]}",
		},
		{keys: "use: [go, open]", want: "<nil>"},
		{keys: "use: [go]\n    confine: false", want: "<nil>"},
		{keys: "use: [open]\n    confine: true", want: "&{[hide /srv/secrets hide_env GH_TOKEN]}"},
		{keys: "use: [go]\n    retired: true", want: "&{[hide /srv/secrets hide_env GH_TOKEN]}"},
		{
			keys: "confine: {write: [./~, out/../b/]}",
			want: "&{[hide /srv/secrets hide_env GH_TOKEN write ./~ write b]}",
		},
	} {
		r := firstRole(t, confinedLayers+test.keys)
		if got := fmt.Sprint(r.Confine); got != test.want {
			t.Errorf("%s: got %s, want %s", test.keys, got, test.want)
		}
		if closed := strings.Contains(fmt.Sprint(r.Deny), "Read(//srv/secrets"); closed != (r.Confine != nil) {
			t.Errorf("%s: the denies are %s", test.keys, r.Deny)
		}
	}
}

func TestTheLastLayerDecidesOnUnixSockets(t *testing.T) {
	const layers = `
profiles:
  sockets: {confine: {unix_sockets: true}}
  none: {confine: {unix_sockets: false}}
roles:
  - name: a
    `
	for keys, want := range map[string]bool{
		"confine: true":                                      false,
		"use: [sockets]\n    confine: true":                  true,
		"use: [sockets, none]":                               false,
		"use: [none, sockets]":                               true,
		"use: [sockets]\n    confine: {unix_sockets: false}": false,
		"use: [sockets]\n    retired: true":                  false,
	} {
		if got := firstRole(t, layers+keys).Confine.AllowsUnixSockets(); got != want {
			t.Errorf("%s: got %t, want %t", keys, got, want)
		}
	}
}

func TestConfineKnowsWhereEachEntryWasWritten(t *testing.T) {
	r := firstRole(t, confinedLayers+"use: [go]")
	place := func(o *policy.Origin) string { return fmt.Sprint(o.Layer, " ", o.Pos.Line) }
	got := []string{
		place(r.Entries.Confine.Origin),
		place(r.Entries.ConfineItems[0].Origin),
		place(r.Entries.ConfineItems[2].Origin),
		place(r.Entries.Deny[0].Origin),
	}
	if want := "profile go 4, defaults 2, profile go 4, defaults 2"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestConfineRefusesWhatTheSandboxWouldNotHonour(t *testing.T) {
	for _, test := range []struct{ keys, want string }{
		{keys: "confine: ", want: "must be true, false or a map"},
		{keys: "confine: yes", want: "must be true, false or a map"},
		{keys: "confine: {writes: [a]}", want: `unknown key "writes"`},
		{keys: "confine: {unix_sockets: [a]}", want: "must be true or false"},
		{keys: "confine: {domains: [LocalHost]}", want: "needs a port"},
		{keys: "confine: {domains: [127.0.0.1]}", want: "needs a port"},
		{keys: "confine: {domains: ['[::1]:8080']}", want: "cannot relay"},
		{keys: "confine: {domains: ['localhost:443']}", want: "that port is reserved"},
		{keys: "confine: {domains: ['localhost:3128']}", want: "that port is reserved"},
		{keys: "confine: {domains: ['example.com:70000']}", want: "no valid port"},
		{
			keys: "confine: {domains: ['localhost:8080']}, settings: {env: {CLAUDE_ENV_FILE: /a}}",
			want: "fleet needs it to reach localhost:8080",
		},
		{
			keys: "confine: {unix_sockets: true}, settings: {sandbox: {network: {allowAllUnixSockets: false}}}",
			want: "confine.unix_sockets sets it",
		},
		{keys: "confine: {write: a}", want: "must be a list"},
		{keys: "confine: {write: ['out/*']}", want: "is a pattern"},
		{keys: "confine: {read: [$HOME/go]}", want: "nothing expands"},
		{keys: "confine: {read: [~ann/go]}", want: "nothing expands"},
		{keys: "confine: {read: [~/../ann]}", want: "leaves the home"},
		{keys: "confine: {domains: ['https://example.com']}", want: "is not a host"},
		{keys: "confine: {domains: ['*']}", want: "is not a host"},
		{keys: "confine: {domains: ['*.com']}", want: "is not a host"},
		{keys: "confine: {hide_env: ['AWS_*']}", want: "not the name of a variable"},
		{keys: "confine: {hide: [/fleet]}", want: "to its own Read tool"},
		{keys: "confine: {hide: [/a], write: [/a/]}", want: "under both"},
		{keys: "confine: true, dir: 'a[1]'", want: "for a pattern"},

		{keys: "confine: true, settings: {sandbox: {enabled: true}}", want: "cannot set sandbox.enabled"},
		{keys: "confine: true, settings: {sandbox: {filesystem: {allowWrite: [/a]}}}", want: "under confine.write"},
		{keys: "confine: true, settings: {sandbox: {credentials: []}}", want: "sandbox.credentials"},
	} {
		_, err := source.Parse([]byte("roles: [{name: a, " + test.keys + "}]"))
		if err == nil || !strings.Contains(err.Error()+diag.HintOf(err), test.want) {
			t.Errorf("%s: got %v, want %q", test.keys, err, test.want)
		}
	}
	const keysThatConfineLeaves = "{network: {allowLocalBinding: true}, filesystem: {}}"
	firstRole(t, "roles: [{name: a, confine: true, settings: {sandbox: "+keysThatConfineLeaves+"}}]")
	firstRole(t, "roles: [{name: a, confine: false, settings: {sandbox: {enabled: true}}}]")
}
