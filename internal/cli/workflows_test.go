package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"fleet/internal/rule"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// workflowsIn returns a page's GitHub workflows. They are fenced as yml, since yaml is for manifests.
func workflowsIn(t *testing.T, path string) (workflows []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range example.FindAllStringSubmatch(string(text), -1) {
		if m[1] == "yml" {
			workflows = append(workflows, m[2])
		}
	}
	return workflows
}

func TestActionlintPassesEveryWorkflowInTheManual(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("needs actionlint on PATH, which scripts/test installs")
	}
	for _, path := range manualPages(t) {
		for _, workflow := range workflowsIn(t, path) {
			cmd := exec.CommandContext(t.Context(), "actionlint", "-")
			cmd.Stdin = strings.NewReader(workflow)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", path, err, out)
			}
		}
	}
}

// fleetSteps returns, as one script, the steps of a job in the guide to CI that call fleet.
func fleetSteps(t *testing.T, job string) string {
	t.Helper()
	var scripts []string
	for _, text := range workflowsIn(t, "../../docs/guides/ci.md") {
		var workflow struct {
			Jobs map[string]struct{ Steps []struct{ Run string } }
		}
		if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
			t.Fatal(err)
		}
		for _, step := range workflow.Jobs[job].Steps {
			if len(fleetCallsIn(t, step.Run)) > 0 {
				scripts = append(scripts, step.Run)
			}
		}
	}
	if len(scripts) == 0 {
		t.Fatalf("no step of the job %s calls fleet", job)
	}
	return strings.Join(scripts, "\n")
}

func TestTheReviewWorkflowReportsAPullRequestAndRunsNothingOfIt(t *testing.T) {
	t.Parallel()
	const widen = `edit manifest.yaml '      - Edit(/docs/**)' '      - Edit(/docs/**)\n      - WebSearch'` + "\n"
	for _, c := range []struct {
		name, change string
		fails        bool
		// says holds parts of the comment or of the log.
		says []string
	}{
		{
			name:   "a new allow",
			change: widen,
			says:   []string{"this WIDENS 1 role", "**WIDENS:** add allow `WebSearch`", "no findings"},
		},
		{
			name: "programs of its own",
			change: `printf '#!/bin/sh\ntouch /srv/ran\n' >program && chmod +x program
				echo 'options: {hook: ./program, claude: ./program}' >>manifest.yaml
				edit manifest.yaml '{file: ~/.config/fleet/github.token}' '{command: [/srv/fleet/program]}'`,
			says: []string{"this WIDENS 3 roles", "3 roles checked"},
		},
		{
			name:   "a deny that matches nothing",
			change: `edit manifest.yaml 'Bash(sudo *)' 'Bash(sudo *)\n  - Write(/secret)'`,
			fails:  true,
			says:   []string{"error path-ignored"},
		},
		{
			name:   "a mistake in an included file",
			change: `echo 'include: [team.yaml]' >>manifest.yaml && echo 'roles: [{title: a}]' >team.yaml`,
			fails:  true,
			says:   []string{"the comparison is incomplete", "### Errors"},
		},
		{
			name:   "a file with the name of the base",
			change: widen + `cp manifest.yaml "$(git rev-parse main)"`,
			fails:  true,
			says:   []string{"both a file and a git revision"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newPage(t, "")
			scene := "git init -q -b main; git add .; git commit -qm start; git switch -qc change\n" + c.change +
				"\ngit add .; git commit -qm change; git switch -q main"
			if out, err := p.run(scene); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			const runner = "GITHUB_SHA=$(git rev-parse main) PROPOSED=$(git rev-parse change) RUNNER_TEMP=/srv/\n"
			log, err := p.run(runner + fleetSteps(t, "review"))
			comment, _ := os.ReadFile(p.root + "/srv/comment.md") // A missing comment says nothing.
			out := log + string(comment)
			isMissing := func(part string) bool { return !strings.Contains(out, part) }
			if (err != nil) != c.fails || slices.ContainsFunc(c.says, isMissing) {
				t.Errorf("the job ends with %v, and should say %q:\n%s", err, c.says, out)
			}
			for _, path := range []string{"srv/ran", "srv/fleet/.fleet"} {
				if _, err := os.Stat(filepath.Join(p.root, path)); err == nil {
					t.Errorf("the job made %s", path)
				}
			}
		})
	}
}

func TestTheWorkflowThatRunsARoleDoesItsWork(t *testing.T) {
	t.Parallel()
	steps := fleetSteps(t, "docs")
	p := newPage(t, steps)
	guide := p.root + "/srv/shop/docs/guide.md"
	p.model = probetest.StartModel(t, probe.CallFor(rule.Call{Tool: "Write", Input: guide}))
	const runner = "mkdir /srv/shop; cd /srv/; git init -q shop; export FLEET_MANIFEST=/srv/fleet/manifest.yaml\n"
	out, err := p.run(runner + steps)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if _, err := os.Stat(guide); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
