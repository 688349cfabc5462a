package cli_test

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// The examples of a page run in order, in a copy of the example fleet:
//
//	console     each "$ " line is run, and must print what follows it
//	sh          is run, and must succeed
//	crontab     each line is run as cron would run it, and must succeed
//	yaml        must be a manifest; if its first line is a comment that names a file, it is put there
//	yml         is a GitHub workflow, which workflows_test.go tests
//	bash, ini   would change this machine, so fleet must only know each command and flag in them
//	<!-- run    is run unseen, to set the scene
//	<!-- model  lists the calls that the scripted model makes from then on; an action is its tool and its JSON input
var (
	example   = regexp.MustCompile("(?ms)^(?:```(\\w+)\n(.*?)^```|<!-- (run|model)\n(.*?)^-->)$")
	fleetCall = regexp.MustCompile(`(?m)(?:^|bin/|\(|[&|;] )fleet ((?:'[^'\n]*'|[^|;)>#\n])*)`)
	// IDs, times and the operator's name differ from run to run, and with them the columns.
	volatile = regexp.MustCompile(`\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?|\S+@build-1|\b[0-9a-f]{7}\b| +`)
)

// sceneShell gives hidden steps a way to edit a file, and to have a call refused.
const sceneShell = `
edit() { text=$(cat "$1"); [[ $text == *"$2"* ]] && printf '%s\n' "${text/"$2"/"$(printf %b "$3")"}" >"$1"; }
unlisted="has been denied because Claude Code is running in don't ask mode"
refuse() {
	printf '{"tool_calls":[{"tool_name":"%s","tool_input":%s,"tool_response":"Permission to use %s %s"}],"cwd":"%s"}' \
		"$2" "$3" "$2" "${4:-$unlisted}" "$PWD/roles/$1" |
		fleet-hook --event PostToolBatch --role "$1" --log ".fleet/log/$1/denials.jsonl" >/dev/null
}
`

func TestTheManualsExamplesAreTrue(t *testing.T) {
	t.Parallel()
	for _, path := range manualPages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			requireLinksToExist(t, path, string(data))
			if strings.Contains(string(data), needsSandbox) && !probetest.Sandbox {
				t.Log("Its examples are not run, since this machine has no sandbox.")
				return
			}
			if text := example.ReplaceAllStringFunc(string(data), newPage(t, string(data)).try); *update {
				probetest.Put(t, path, text)
			}
		})
	}
}

// manualPages lists the README and every page under docs.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages := []string{"../../README.md"}
	err := filepath.WalkDir("../../docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// page is the scratch machine that one page's examples run on.
type page struct {
	t              *testing.T
	root, bin, tmp string
	model          *probetest.Model
	// wrap is put before each command.
	wrap []string
	// variables are added to the environment of each command.
	variables []string
	// gitURL is the server that stands for gitHost, on a page that needs the shop.
	gitURL string
}

const needsSandbox = "<!-- These examples need the sandbox. -->"

var startsBuild = regexp.MustCompile(`(?m)^(\$ |\d.*|.*\$\()?fleet (verify|explain|run|shim) `)

func newPage(t *testing.T, text string) *page {
	t.Helper()
	p := &page{t: t, root: probetest.Dir(t), tmp: probetest.ShortDir(t), model: probetest.StartModel(t)}
	p.bin = p.root + "/usr/local/bin"
	programs := filepath.Dir(probetest.Program(t, "fleet"))
	script := "mkdir -p srv/fleet home/ops usr/local/bin; ln -s '" + programs + "'/* usr/local/bin"
	if probetest.Sandbox {
		script += `; for name in bwrap socat node npm; do ln -s "$(command -v $name)" usr/local/bin; done`
	} else {
		// Check only asks that these programs start.
		script += "; for name in bwrap socat; do ln -s /bin/true usr/local/bin/$name; done"
	}
	if startsBuild.MatchString(text) {
		script += "; ln -s '" + probetest.Find(t, probetest.New).Path + "' usr/local/bin/claude"
	}
	probetest.Shell(t, p.root, script)
	// The checkout's own roles may hold the settings of a real sync, which are not copied.
	const pack = "tar cf - manifest.yaml .gitignore roles/.gitignore roles/*/CLAUDE.md roles/shared"
	probetest.Shell(t, "../..", pack+" | tar xf - --no-same-owner -C '"+p.root+"/srv/fleet'")
	if strings.Contains(text, needsShop) {
		p.startShop()
	}
	return p
}

func (p *page) run(script string) (string, error) {
	env := []string{"PATH=" + p.bin + ":/usr/bin:/bin", "FLEET_CLAUDE=" + p.bin + "/claude"}
	return p.runWith("bash", sceneShell+script, "srv/fleet", env...)
}

// runWith runs a script on the scratch machine, whose paths it names as if that were the whole machine.
func (p *page) runWith(shell, script, dir string, env ...string) (string, error) {
	script = strings.NewReplacer("/srv/", p.root+"/srv/", "/usr/local/bin", p.bin).Replace(script)
	argv := slices.Concat(p.wrap, []string{shell, "-ec", script})
	cmd := exec.CommandContext(p.t.Context(), argv[0], argv[1:]...)
	cmd.Dir = filepath.Join(p.root, dir)
	cmd.Env = slices.Concat(p.model.Environment(p.root+"/home/ops", p.tmp), env, p.variables, []string{
		"TZ=UTC", "FLEET_MANAGED_DIR=" + p.root + "/etc/claude-code", "FLEET_HOST=build-1",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=ops", "GIT_COMMITTER_NAME=ops", "EMAIL=ops@example.invalid",
	})
	out, err := cmd.CombinedOutput()
	printed := strings.ReplaceAll(string(out), p.root, "")
	if p.gitURL != "" {
		printed = strings.ReplaceAll(printed, p.gitURL, gitHost)
	}
	return printed, err
}

// crontab runs each job from the home folder, with cron's shell and PATH. None may have anything to mail.
func (p *page) crontab(text string) {
	variables := ""
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); {
		case len(fields) == 1:
			variables += "export " + line
		case len(fields) > 5 && fields[0] != "#":
			out, err := p.runWith("sh", variables+strings.Join(fields[5:], " "), "home/ops", "PATH=/usr/bin:/bin")
			if err != nil || out != "" || strings.Contains(line, "%") {
				p.t.Errorf("%s%v\n%s", line, err, out)
			}
		}
	}
}

// try tests one example, and returns it as it should read.
func (p *page) try(block string) string {
	m := example.FindStringSubmatch(block)
	// The first two groups match a fenced block, and the last two a comment.
	kind := cmp.Or(m[1], m[3])
	body := cmp.Or(m[2], m[4])
	switch kind {
	case "model":
		p.model = probetest.StartModel(p.t, p.calls(body)...)
	case "crontab":
		p.crontab(body)
	case "run", "sh":
		if out, err := p.run(body); err != nil {
			p.t.Fatalf("%s: %v\n%s", body, err, out)
		}
	case "console":
		return "```console\n" + p.console(body) + "```"
	case "yaml":
		p.manifest(body)
	case "bash", "ini":
		for _, call := range fleetCall.FindAllStringSubmatch(body, -1) {
			words, _, _ := strings.Cut(strings.TrimSuffix(call[1], "2"), " -- ")
			if out, err := p.run("set -f; fleet " + words + " --help"); err != nil {
				p.t.Errorf("fleet %s: %s", words, out)
			}
		}
	}
	return block
}

// calls reads a model block, which has one call on each line.
func (p *page) calls(text string) (calls []probe.ToolUse) {
	text = strings.NewReplacer("/srv/", p.root+"/srv/", "/home/ops/", p.root+"/home/ops/").Replace(text)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if tool, input, _ := strings.Cut(line, " "); strings.HasPrefix(tool, policy.ActionTool("")) {
			calls = append(calls, probe.ToolUse{Tool: tool, Input: json.RawMessage(input)})
		} else {
			calls = append(calls, probe.CallFor(rule.Parse(line).AsCall()))
		}
	}
	return calls
}

func (p *page) console(want string) string {
	var got strings.Builder
	for line := range strings.Lines(want) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			out, _ := p.run(command) // What it prints tells how it went.
			got.WriteString(line + out)
		}
	}
	if volatile.ReplaceAllString(got.String(), " ") == volatile.ReplaceAllString(want, " ") {
		return want
	}
	if !*update {
		p.t.Errorf("the page says\n%s\nbut fleet says\n%s", want, &got)
	}
	return got.String()
}

func (p *page) manifest(text string) {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "# ") && strings.HasSuffix(first, ".yaml") {
		if p.gitURL != "" {
			text = strings.ReplaceAll(text, gitHost, p.gitURL)
		}
		probetest.Put(p.t, p.root+"/srv/fleet/"+first[2:], text)
		return
	}
	if !strings.Contains("\n"+text, "\nroles:") {
		text += "roles: [{name: example}]\n"
	}
	if _, err := (manifest.Source{Name: "the example", Dir: "/srv/fleet"}).Parse([]byte(text)); err != nil {
		p.t.Errorf("%v\n%s", err, text)
	}
}

var link = regexp.MustCompile(`\]\(([^)#:]*)(?:#([\w-]+))?\)`)

func requireLinksToExist(t *testing.T, path, text string) {
	t.Helper()
	for _, m := range link.FindAllStringSubmatch(text, -1) {
		file := cmp.Or(m[1], filepath.Base(path))
		anchor := m[2]
		target, err := os.ReadFile(filepath.Join(filepath.Dir(path), file))
		heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(anchor, "-", `\W+`))
		// An anchor leaves out the apostrophes of its heading.
		headings := strings.ReplaceAll(string(target), "'", "")
		if err != nil || (anchor != "" && !heading.MatchString(headings)) {
			t.Errorf("the link %s leads nowhere", m[0])
		}
	}
}
