package verify_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/verify"
	"fleet/internal/verify/probe/probetest"
)

func TestMain(m *testing.M) { probetest.Main(m) }

// fixture is a trusted role that is in sync, below a scratch folder.
type fixture struct {
	*testing.T
	verify.Prober
	top  string
	role *policy.Role
}

// newFixture makes a role from the keys in yaml. In it, as in the content of any
// file, @TOP stands for the scratch folder.
func newFixture(t *testing.T, build probetest.Build, yaml string) *fixture {
	t.Helper()
	return newFixtureWithTop(t, build, yaml, "")
}

// newFixtureWithTop is [newFixture] with more keys for the top of the manifest.
func newFixtureWithTop(t *testing.T, build probetest.Build, yaml, topKeys string) *fixture {
	t.Helper()
	f := &fixture{T: t, top: probetest.Dir(t)}
	f.Prober = verify.Prober{
		Claude:     build.Path,
		Hook:       f.top + "/fleet-hook",
		ManagedDir: f.top + "/managed",
		Timeout:    3 * time.Minute,
	}
	f.must(os.Symlink(probetest.Program(t, "fleet-hook"), f.Hook))

	text := "roles:\n- name: docs\n  dir: role\n  config_dir: @TOP/config\n" +
		`  message: "Ask <#ops> & \"Zoë\",\nnot $(me)."` + strings.ReplaceAll("\n"+yaml, "\n", "\n  ")
	m, err := manifest.Source{Name: "manifest.yaml", Dir: f.top}.Parse([]byte(f.expand(text + topKeys)))
	f.must(err)
	f.Actions = m.ActionNames()
	f.role = m.Roles[0]

	file := settings.Empty()
	file.Set(f.role.Policy, policy.Policy{})
	hook := hookcmd.Hook{
		Program: f.Hook,
		Log:     f.top + "/log.jsonl",
		Role:    f.role.Name,
		Message: f.role.Message,
		Guard:   true,
	}
	file.Lock(hook, nil)
	data, err := file.Bytes()
	f.must(err)
	f.put("role/.claude/settings.json", string(data))
	probetest.Trust(t, f.top+"/config", f.role.Dir)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "@TOP", f.top) }

func (f *fixture) put(name, content string) string {
	f.Helper()
	return probetest.Put(f, filepath.Join(f.top, name), f.expand(content))
}

// editSettings changes the role's file behind fleet's back.
func (f *fixture) editSettings(before, after string) {
	f.Helper()
	data, err := os.ReadFile(f.role.SettingsPath())
	f.must(err)
	if !strings.Contains(string(data), before) {
		f.Fatalf("no %q in %s", before, data)
	}
	f.put("role/.claude/settings.json", strings.ReplaceAll(string(data), before, after))
}

// wrap puts a script in front of the build.
func (f *fixture) wrap(script string) {
	f.Claude = f.put("wrapper", "#!/bin/sh\n"+script+"\nexec "+hookcmd.Quote(f.Claude)+` "$@"`)
}

func (f *fixture) verify() verify.Report {
	f.Helper()
	report, err := f.Verify(f.Context(), f.role)
	f.must(err)
	return report
}

func (f *fixture) mustPass() verify.Report {
	f.Helper()
	report := f.verify()
	for _, check := range report.Checks {
		if check.Status != verify.Pass {
			f.Errorf("%+v", check)
		}
	}
	return report
}

// wantCheck requires a check with that name and status, whose message and hint
// between them hold each of texts.
func (f *fixture) wantCheck(report verify.Report, name string, status verify.Status, texts ...string) {
	f.Helper()
	for _, check := range report.Checks {
		said := check.Message + "\n" + check.Hint
		lacks := func(text string) bool { return !strings.Contains(said, f.expand(text)) }
		if check.Name == f.expand(name) && check.Status == status && !slices.ContainsFunc(texts, lacks) {
			return
		}
	}
	f.Errorf("no check %q with status %s and %q in %+v", name, status, texts, report.Checks)
}
