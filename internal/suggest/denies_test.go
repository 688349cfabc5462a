package suggest_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// reportOn returns what a role with some allows is offered for commands that were each refused once.
func reportOn(t *testing.T, allows []string, commands ...string) *suggest.Report {
	t.Helper()
	s := newSuggester(allows...)
	for _, command := range commands {
		call := suggest.RecordedCall{Call: rule.Call{Tool: "Bash", Input: command}, Project: "/role"}
		s.Add(call, suggest.Use{Count: 1, Refused: true})
	}
	report, err := s.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestSuggestedRulesRefuseOptionsThatRunAProgramOrPublish(t *testing.T) {
	for command, option := range map[string]string{
		"git fetch origin":        "--upl=x",
		"git -C sub fetch origin": "--upload-pack=x",
		"git ls-remote origin":    "--exec=x",
		"go build ./...":          "-toolexec=x",
		"CGO=0 go vet ./...":      "-vettool=x",
		"cargo +nightly test":     "--config=x",
		"npm run lint":            "--script-shell=x",
		"pnpm -r test":            "--config.script-shell=x",
		"uv run python -m pytest": "--pastebin=all",
		"helm template chart":     "--post-renderer=x",
		"docker build -t a .":     "--push",
		"docker compose build":    "--push",
		"mvn test -q":             "deploy",
		"./gradlew test --info":   "publish",
		"make test V=1":           "SHELL=x",
		"gcc a.c":                 "-wrapper x",
		"./scripts/build.sh a":    "--deploy",
		"unheard-of build a":      "--push",
	} {
		report := reportOn(t, nil, command, command+" b")
		var allows []rule.Rule
		for _, added := range report.Add {
			allows = append(allows, added.Rule)
		}
		set := rule.NewSet(allows, report.Denies(), nil, rule.Place{Project: "/role"})
		for line, want := range map[string]bool{command: true, command + " " + option: false} {
			if got := set.Judge(rule.Call{Tool: "Bash", Input: line}).Allowed; (got == rule.Yes) != want {
				t.Errorf("%s: got %v under the allows %q and the denies %q", line, got, allows, report.Denies())
			}
		}
	}
}

func TestACallThatUsesARiskyOptionGetsNoRule(t *testing.T) {
	report := reportOn(t, nil, "git fetch --upload-pack=x .")
	if len(report.Add) > 0 || !strings.Contains(report.Unsolved[0].Why, "runs another program") {
		t.Errorf("got %+v", report)
	}
}

func TestNoSuggestedDenyUndoesAnAllowOfTheRole(t *testing.T) {
	report := reportOn(t, []string{"Bash(go test -exec sudo ./net)"}, "go vet ./...")
	if len(report.Denies()) > 0 || len(report.Add) != 1 || report.Add[0].Rule.String() != "Bash(go vet ./...)" {
		t.Errorf("got %+v", report)
	}
}

func TestAMaskedCallEarnsNoRuleWithThePlaceholderInIt(t *testing.T) {
	report := reportOn(t, nil, "curl -H 'Authorization: ***' a.test")
	namesCredential := func(u suggest.Unsolved) bool { return strings.Contains(u.Why, "credential") }
	if len(report.Add) > 0 || !slices.ContainsFunc(report.Unsolved, namesCredential) {
		t.Errorf("got %+v", report)
	}
}
