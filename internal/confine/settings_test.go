package confine_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

func parse(t *testing.T, text string) jsonedit.Node {
	t.Helper()
	doc, err := jsonedit.Parse("settings.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc.Root()
}

func TestASyncWritesEverySwitchTightAndOwnsWhatItWrites(t *testing.T) {
	t.Parallel()
	site := siteOf("/work")
	var switches int
	for _, setting := range confine.Settings(confinedPolicy, &site) {
		key, owned := confine.Owns(setting)
		if !owned && strings.HasPrefix(key.Name, "sandbox") {
			t.Errorf("%s is written and not owned", key.Name)
		}
		if key.Direction == confine.Switch && !key.Opens(setting.Value) {
			switches++
		}
	}
	if switches != 5 {
		t.Errorf("%d switches are tight, want 5", switches)
	}
	if settings := confine.Settings(policy.Policy{}, &site); len(settings) > 0 {
		t.Errorf("an unconfined role gets %v", settings)
	}
}

func TestAValueOpensTheSandboxUnlessItIsKnownNotTo(t *testing.T) {
	t.Parallel()
	for sandbox, want := range map[string]bool{
		`{"enabled":true}`:                                       false,
		`{"enabled":"true"}`:                                     true,
		`{"ignoreViolations":{"a":["b"]}}`:                       false,
		`{"excludedCommands":[]}`:                                false,
		`{"excludedCommands":["docker"]}`:                        true,
		`{"network":5}`:                                          true,
		`{"network":{"newKey":false}}`:                           true,
		`{"filesystem":{"denyRead":["/a"]}}`:                     false,
		`{"credentials":{"files":[{"path":"a","mode":"mask"}]}}`: true,
	} {
		values := confine.Values(parse(t, `{"sandbox":`+sandbox+`}`))
		if got := slices.ContainsFunc(values, confine.Value.Opens); got != want {
			t.Errorf("%s opens the sandbox: %v, want %v", sandbox, got, want)
		}
	}
}

func TestASandboxMayRunUnlistedCommandsUnlessItIsToldNotTo(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		values map[string]string
		want   bool
	}{
		{values: nil, want: false},
		{values: map[string]string{confine.KeyEnabled: "true"}, want: true},
		{values: map[string]string{confine.KeyAutoAllow: "true"}, want: true},
		{values: map[string]string{confine.KeyEnabled: "true", confine.KeyAutoAllow: "false"}, want: false},
		{values: map[string]string{confine.KeyEnabled: "false", confine.KeyAutoAllow: "true"}, want: false},
	} {
		var p policy.Policy
		for key, value := range row.values {
			p.Settings = append(p.Settings, policy.Setting{Path: strings.Split(key, "."), Value: []byte(value)})
		}
		if got := confine.AllowsCommands(p); got != row.want {
			t.Errorf("%v: got %v", row.values, got)
		}
	}
}

const foreignSandbox = `{"sandbox": {
	"filesystem": {
		"denyRead": ["~/.ssh", "/srv/vault/**", "/srv/*.pem"],
		"denyWrite": ["/work/gen", "/work/.claude"],
		"allowWrite": ["."]
	},
	"network": {"allowedDomains": ["Example.invalid"]},
	"credentials": {"envVars": [{"name": "ANTHROPIC_API_KEY", "mode": "deny"}, {"name": "OWN", "mode": "deny"}]}
}}`

func TestAForeignSandboxLosesWhatConfineDoesNotClose(t *testing.T) {
	t.Parallel()
	entries := confine.Entries(parse(t, foreignSandbox))
	for _, row := range []struct {
		policy policy.Policy
		want   []string
	}{
		{policy: confinedPolicy, want: []string{"/srv/vault/**", "/srv/*.pem", "/work/gen", "OWN"}},
		{policy: confinedDenying("Read(//srv/**)", "Edit(/gen/**)"), want: []string{"OWN"}},
	} {
		var lost []string
		for _, entry := range confine.Lost(entries, row.policy, siteOf("/work"), "/home/u") {
			lost = append(lost, entry.Text)
		}
		if !slices.Equal(lost, row.want) {
			t.Errorf("with the denies %v, lost are %q, want %q", row.policy.Deny, lost, row.want)
		}
	}
}

func TestTheEntriesOfAForeignSandboxMapToConfine(t *testing.T) {
	t.Parallel()
	workspace := confine.Workspace{Dir: "/work", Home: "/home/u"}
	domain := policy.ConfineItem{Key: policy.ConfineDomains, Value: "example.invalid"}
	var got []string
	for _, entry := range confine.Entries(parse(t, foreignSandbox)) {
		item, hasList := entry.Item()
		switch {
		case entry.IsDefault(workspace), entry.Grants(domain, workspace):
		case hasList:
			got = append(got, item.Value)
		default:
			got = append(got, entry.Deny().Tool())
		}
	}
	if want := []string{"~/.ssh", "/srv/vault", "Read", "Edit", "Edit", "OWN"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADenyIsHiddenUpToTheTopOfTheCheckout(t *testing.T) {
	t.Parallel()
	p := policy.Policy{Confine: &policy.Confinement{}, Deny: rule.ParseAll("Read(.env)", "Read(/keys/**)")}
	workspace := confine.Workspace{Dir: "/repo/apps/web", Checkout: "/repo", Home: "/home/u"}
	hidden := confine.Build(p, siteOf("/work"), workspace).Filesystem.DenyRead
	for _, want := range []string{"/home/u", "/repo/**/.env", "/repo/apps/keys", "/repo/keys"} {
		if !slices.Contains(hidden, want) {
			t.Errorf("%s is not among %q", want, hidden)
		}
	}
}

func TestReachCountsWhatRulesOpenAndClose(t *testing.T) {
	t.Parallel()
	p := confinedWith(policy.ConfineWrite, "/out")
	p.Directories = []string{"/srv/logs", "~/notes", "/data"}
	for _, allow := range []string{"Edit(/**)", "Edit(//out/a/**)", "Edit(~/drafts/**)", "WebFetch(domain:a.test)"} {
		p.Allow = append(p.Allow, rule.Parse(allow))
	}
	for _, deny := range []string{"Edit(//srv/**)", "Edit(~/notes/**)", "Edit(/data/**)", "Edit(//data/*.log)"} {
		p.Deny = append(p.Deny, rule.Parse(deny))
	}
	const want = "commands write the launch folder, /out, /data, ~/drafts; also read /srv/logs, ~/notes; reach a.test"
	if got := confine.ReachOf(p).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReachNamesAllThatARoleOpens(t *testing.T) {
	t.Parallel()
	p := confinedWith(policy.ConfineRead, "~/go")
	p.Directories = []string{"/data"}
	const want = "commands write the launch folder, /data; also read ~/go; reach no host"
	if got := confine.ReachOf(p).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
