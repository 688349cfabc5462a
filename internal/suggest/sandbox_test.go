package suggest_test

import (
	"fmt"
	"slices"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// confinedRole is a role with a sandbox, and the calls that it made.
type confinedRole struct {
	allow, deny []string
	items       []policy.ConfineItem
	// commands are Bash calls, files are written, and hosts were refused.
	commands, files, hosts []string
}

func (r confinedRole) report(t *testing.T) *suggest.Report {
	t.Helper()
	s := suggest.New(suggest.Role{
		Role: &policy.Role{Policy: policy.Policy{
			Allow:   rule.ParseAll(r.allow...),
			Deny:    rule.ParseAll(r.deny...),
			Confine: &policy.Confinement{Items: r.items},
		}},
		Place:     func(project string) rule.Place { return rule.Place{Project: project} },
		Objection: func(rule.Rule) string { return "" },
	})
	for tool, inputs := range map[string][]string{"Bash": r.commands, "Write": r.files} {
		for _, input := range inputs {
			call := rule.Call{Tool: tool, Input: input}
			s.Add(suggest.RecordedCall{Call: call, Project: "/role"}, suggest.Use{Count: 1})
		}
	}
	for _, host := range r.hosts {
		s.Add(suggest.Logged(hook.Record{Tool: hook.NetworkTool, Input: host, Reason: hook.Network}, "/role", 1))
	}
	report, err := s.ConfinedReport(t.Context(), suggest.Sandbox{
		Objection: func(policy.ConfineItem) string { return "" },
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// numbered returns count texts that differ in a number.
func numbered(format string, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf(format, i))
	}
	return texts
}

func TestBashIsOfferedOnlyWhereAListWouldNotConverge(t *testing.T) {
	scattered := numbered("rm old%d.txt", 5)
	for name, c := range map[string]struct {
		role confinedRole
		want []string
	}{
		"commands with no safe rule": {confinedRole{commands: scattered}, []string{"Bash"}},
		"commands that each need a rule of their own": {
			confinedRole{commands: []string{"make a", "go vet", "git add .", "cargo test", "npm test"}},
			[]string{"Bash"},
		},
		"too few to tell": {confinedRole{commands: scattered[:4]}, nil},
		"a few among many that fit": {
			confinedRole{commands: append(numbered("git add f%d", 100), scattered...)},
			[]string{"Bash(git add *)"},
		},
		"denied commands": {confinedRole{deny: []string{"Bash(rm *)"}, commands: scattered}, nil},
		"ways round a deny": {
			confinedRole{deny: []string{"Bash(rm *)"}, commands: numbered("/bin/rm old%d.txt", 9)},
			nil,
		},
		"edits too": {
			confinedRole{commands: scattered, files: numbered("/role/src/f%d.go", 9)},
			[]string{"Bash", "Edit(/**)"},
		},
		"edits of a role that has Bash": {
			confinedRole{allow: []string{"Bash"}, files: []string{"/role/src/a.go"}},
			[]string{"Edit(/**)"},
		},
		"edits of a role that keeps its list": {
			confinedRole{files: []string{"/role/src/a.go"}},
			[]string{"Edit(/src/**)"},
		},
		"edits that are allowed, outside or private": {
			confinedRole{
				allow:    []string{"Edit(/src/**)"},
				commands: scattered,
				files:    []string{"/role/src/a.go", "/etc/motd", "/role/.env", "/role/.claude/settings.json"},
			},
			[]string{"Bash"},
		},
	} {
		if got := c.role.report(t).Allows(); !slices.Equal(got, rule.ParseAll(c.want...)) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func openings(report *suggest.Report) (texts []string) {
	for _, opening := range report.Confine {
		texts = append(texts, fmt.Sprint(opening.ConfineItem, " ", opening.Calls))
	}
	return texts
}

func TestAToolchainIsDraftedForCommandsThatWouldRun(t *testing.T) {
	role := confinedRole{
		allow: []string{"Bash(go *)", "Bash(npm test)"},
		deny:  []string{"Bash(cargo *)"},
		items: []policy.ConfineItem{{Key: policy.ConfineToolchains, Value: "node"}},
		commands: []string{
			"go vet && go test", "go build", "npm test", "cargo build", "python3.12 -m pytest", "echo cargo",
		},
	}
	want := []string{"toolchains go 2", "toolchains python 1"}
	if got := openings(role.report(t)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAPlainPublicHostThatIsNotListedIsDrafted(t *testing.T) {
	odd := []string{
		"*.example.com:443", "example.com", "example.com:22", "localhost:443", "db.internal:443", "printer:80",
		"192.0.2.1:80", "[2001:db8::1]:443", "192-0-2-1.example.com:443", "xn--exmple-cua.com:443",
		"exаmple.com:443", "a.example.com:443\n- b", "0123456789abcdef0123456789abcdef01234567.example.com:443",
	}
	role := confinedRole{
		items: []policy.ConfineItem{
			{Key: policy.ConfineDomains, Value: "*.example.org"},
			{Key: policy.ConfineDomains, Value: "example.net:443"},
		},
		hosts: append([]string{
			"Pkg.example.com:443", "pkg.example.com:443", "a.example.org:443", "example.net:443", "example.net:80",
		}, odd...),
	}
	report := role.report(t)
	want := []string{"domains pkg.example.com:443 2", "domains example.net:80 1"}
	if got := openings(report); !slices.Equal(got, want) || len(report.Unsolved) != len(odd) {
		t.Errorf("got %q, want %q; unsolved: %v", got, want, report.Unsolved)
	}
}
