package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestOnlyAnOpenEndedRunnerRunsAnything(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		"python3 *": "python", "python3.12:*": "python", "python*": "python", "/usr/bin/python3 -c *": "python",
		".venv/bin/python *": "python", `python -c "*`: "python", "DEBUG=1 node *": "node", "timeout 30s *": "timeout",
		"xargs:*": "xargs", "npm *": "npm exec", "uv run *": "uv run", "* --version": "sh", "git * main": "git -c",
		"bash -l *": "bash", "python3 -v *": "python", "docker run -v *": "docker run", " sh -v * ": "sh",
		"command *": "command", "stdbuf -o0 *": "stdbuf",

		"python3": "", "python3 tools/report.py *": "", "python3 tools/*": "", "python3 --version *": "",
		"npm test *": "", "npx prettier *": "", "go test *": "", "git log*": "", "shellcheck *": "", "envsubst *": "",
		"command -v *": "", "node -v *": "", "php -l *": "", "python3 -V *": "",
		"eval *": "", "watch *": "", "./scripts/*": "", "./scripts/env *": "", "bash -n *": "", "node --test *": "",
		"find *": "", "./bin/*": "", "./node_modules/.bin/*": "",
	} {
		if got := rule.Parse("Bash(" + spec + ")").Runner(); got != want {
			t.Errorf("Bash(%s) runs %q, want %q", spec, got, want)
		}
	}
}

func TestARuleFromAnotherFileLosesItsSecrets(t *testing.T) {
	t.Parallel()
	for r, want := range map[string]string{
		"Bash(npm run test:*)":                       "Bash(npm run test:*)",
		"Bash(git push --force *)":                   "Bash(git push --force *)",
		"Read(//srv/data/**)":                        "Read(//srv/data/**)",
		"Bash(TOKEN=s3cret npm publish)":             "Bash(…)",
		`Bash(curl -H "Authorization: s3cret" x)`:    "Bash(curl -H …)",
		"WebFetch(domain:example.com)":               "WebFetch(domain:example.com)",
		"WebFetch(domain:me:secret@example.com)":     "WebFetch(…)",
		"Bash(mysql -psecret)":                       "Bash(mysql …)",
		"Bash(sshpass -p secret ssh host)":           "Bash(sshpass -p …)",
		"Bash(psql postgres://me:secret@db/app)":     "Bash(psql …)",
		"Bash(vault login --method token secret123)": "Bash(vault login --method …)",
	} {
		if got := rule.Parse(r).Redacted(); got != want {
			t.Errorf("%s is shown as %s, want %s", r, got, want)
		}
	}
}
