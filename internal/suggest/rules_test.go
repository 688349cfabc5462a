package suggest_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// suggestedFor returns the rules that a role with no rules is offered for some calls, each made once.
func suggestedFor(t *testing.T, calls ...string) (rules []string) {
	t.Helper()
	s := suggest.New(suggest.Role{
		Role:      &policy.Role{},
		Place:     func(project string) rule.Place { return rule.Place{Project: project} },
		Objection: func(rule.Rule) string { return "" },
	})
	for _, text := range calls {
		call := rule.Call{Tool: "Bash", Input: text}
		if strings.HasPrefix(text, "mcp__") || strings.HasPrefix(text, "Edit(") {
			call = rule.Parse(text).AsCall()
		}
		s.Add(suggest.RecordedCall{Call: call, Project: "/role"}, suggest.Use{Count: 1, Refused: true})
	}
	report, err := s.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, added := range report.Add {
		rules = append(rules, added.Rule.String())
	}
	slices.Sort(rules)
	return rules
}

func TestHarmfulCallsGetNoRule(t *testing.T) {
	for _, call := range []string{
		"npm version patch", "yarn version --minor", "gem push a.gem", "docker push a/b:1",
		"python -m twine upload a.whl", "cargo release patch --execute", "mvn release:perform",
		"gh release create v1", "npx vercel --prod", "./release.sh 1.0",
		"npx prisma migrate reset", "bin/rails db:reset", "bin/rails db:schema:load",
		"uv run alembic downgrade base", "mvn flyway:clean",
		"kubectl drain a", "kubectl scale deploy/a --replicas=0", "helm upgrade a b", "terraform state rm a.b",
		"gh api -XDELETE repos/a/b",
		"gh auth token", "kubectl get secret a -o yaml", "gcloud auth print-access-token", "printenv",
		"kubectl config view --raw",
		"kubectl exec a -- ls", "docker run -v /:/host alpine ls", "bin/rails runner User.count", "npx tsx -e 1",
		"uv run rm -r src", "uv run ssh a ls", "uv run python /tmp/a.py", "/tmp/a/bin/pytest -q", "/srv/cabin/tool",
		"mcp__a__push_files", "mcp__a__kubectl_apply", "mcp__a__read_secret", "mcp__a__browser_run_code",
	} {
		if got := suggestedFor(t, call); got != nil {
			t.Errorf("%s earns %q", call, got)
		}
	}
}

func TestRuleIsNoWiderThanIsSafe(t *testing.T) {
	for call, want := range map[string]string{
		"kubectl get pod/a -o yaml":     "Bash(kubectl get pod/a -o yaml)",
		"kubectl get deploy,svc -n a":   "Bash(kubectl get deploy,svc *)",
		"bin/rails db:test:prepare":     "Bash(bin/rails db:test:prepare)",
		"bin/rails test test/a.rb":      "Bash(bin/rails test *)",
		"cargo run --release":           "Bash(cargo run --release)",
		"gh auth status":                "Bash(gh auth status)",
		"/usr/local/bin/pytest -q":      "Bash(/usr/local/bin/pytest *)",
		"mcp__a__get_latest_release":    "mcp__a__get_latest_release",
		"Edit(/role/node_modules/a.js)": "Edit(/node_modules/a.js)",
	} {
		if got := suggestedFor(t, call); !slices.Equal(got, []string{want}) {
			t.Errorf("%s earns %q, want %s", call, got, want)
		}
	}
}

func TestProgramsBehindOneRunnerAreCountedApart(t *testing.T) {
	calls := []string{"uv run alembic history", "uv run mkdocs serve", "uv run sphinx-apidoc src", "uv run towncrier"}
	if got := suggestedFor(t, calls...); len(got) != len(calls) {
		t.Errorf("got %q, want a rule for each of %q", got, calls)
	}
}

func TestRoutineWorkGetsAWildcard(t *testing.T) {
	for want, calls := range map[string][]string{
		"Bash(poetry install *)":      {"poetry install --with dev"},
		"Bash(pnpm biome check *)":    {"pnpm biome check src"},
		"Bash(npx playwright test *)": {"npx playwright test a.spec.ts"},
	} {
		if got := suggestedFor(t, calls...); !slices.Equal(got, []string{want}) {
			t.Errorf("%q earn %q, want %s", calls, got, want)
		}
	}
}

func TestAdviceFitsTheCall(t *testing.T) {
	for line, want := range map[string]string{
		"source .venv/bin/activate && pytest": ".venv/bin/pytest",
		"pnpm install 'a b'":                  "no wildcard for pnpm install ",
		"uv run alembic revision -m 'a b'":    "no wildcard for alembic revision ",
	} {
		s := newSuggester()
		call := suggest.RecordedCall{Call: rule.Call{Tool: "Bash", Input: line}, Project: "/role"}
		s.Add(call, suggest.Use{Count: 1})
		report, err := s.Report(t.Context())
		if got := report.Advice(call); err != nil || !strings.Contains(got.Why+got.Instead, want) {
			t.Errorf("%s: got %+v, %v, want %q", line, got, err, want)
		}
	}
}

func TestOnlyAPlainPushGetsARuleAndThatAnExactOne(t *testing.T) {
	got := suggestedFor(t,
		"git push", "git push -u origin HEAD", "git push origin main", "git push --force", "git push origin +HEAD")
	if want := []string{"Bash(git push -u origin HEAD)", "Bash(git push)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
