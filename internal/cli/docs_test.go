package cli_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/probe/probetest"
)

// The examples of a page run in order, in a copy of the example fleet:
//
//	console   each "$ " line is run, and must print what follows it
//	<!-- run  is run unseen, to set the scene
//	yaml      must be a manifest, unless its first line is a comment that names another file
//	sh and crontab are not run, but fleet must know each command and flag in them
var (
	example   = regexp.MustCompile("(?ms)^(?:```(\\w+)\n(.*?)^```|<!-- (run)\n(.*?)^-->)$")
	fleetCall = regexp.MustCompile(`(?m)(?:^|bin/|\(|[&|;] )fleet ([^|;)>#\n]*)`)
	// IDs, times and the operator's name differ from run to run, and with them the columns.
	volatile = regexp.MustCompile(`\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\S+@build-1| +`)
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
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := newPage(t, string(data))
			if text := example.ReplaceAllStringFunc(string(data), p.try); *update {
				probetest.Put(t, path, text)
			}
			requireLinksToExist(t, path, string(data))
		})
	}
}

// page is the scratch machine that one page's examples run on.
type page struct {
	t         *testing.T
	root, bin string
}

func newPage(t *testing.T, text string) *page {
	t.Helper()
	p := &page{t: t, root: probetest.Dir(t)}
	p.bin = p.root + "/usr/local/bin"
	script := "mkdir -p srv/fleet home/ops usr/local/bin; ln -s '" + filepath.Dir(probetest.Program(t, "fleet")) + "'/* usr/local/bin"
	if strings.Contains(text, "$ fleet verify") || strings.Contains(text, "$ fleet explain") {
		script += "; ln -s '" + probetest.Find(t, probetest.New).Path + "' usr/local/bin/claude"
	}
	probetest.Shell(t, p.root, script)
	// The checkout's own roles may hold the settings of a real sync, which are not copied.
	probetest.Shell(t, "../..", "tar cf - manifest.yaml .gitignore roles/*/CLAUDE.md | tar xf - --no-same-owner -C '"+p.root+"/srv/fleet'")
	return p
}

func (p *page) run(script string) (string, error) {
	cmd := exec.CommandContext(p.t.Context(), "bash", "-ec", sceneShell+script)
	cmd.Dir = p.root + "/srv/fleet"
	cmd.Env = []string{
		"PATH=" + p.bin + ":/usr/bin:/bin", "HOME=" + p.root + "/home/ops", "TZ=UTC",
		"FLEET_MANAGED_DIR=" + p.root + "/etc/claude-code", "FLEET_HOST=build-1", "FLEET_CLAUDE=" + p.bin + "/claude",
	}
	out, err := cmd.CombinedOutput()
	return strings.ReplaceAll(string(out), p.root, ""), err
}

// try tests one example, and returns it as it should read.
func (p *page) try(block string) string {
	m := example.FindStringSubmatch(block)
	switch kind, body := cmp.Or(m[1], m[3]), cmp.Or(m[2], m[4]); kind {
	case "run":
		if out, err := p.run(body); err != nil {
			p.t.Fatalf("%s: %v\n%s", body, err, out)
		}
	case "console":
		return "```console\n" + p.console(body) + "```"
	case "yaml":
		p.manifest(body)
	case "sh", "crontab", "ini":
		for _, call := range fleetCall.FindAllStringSubmatch(body, -1) {
			words, _, _ := strings.Cut(strings.TrimSuffix(call[1], "2"), " -- ")
			if out, err := p.run("set -f; fleet " + words + " --help"); err != nil {
				p.t.Errorf("fleet %s: %s", words, out)
			}
		}
	}
	return block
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
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "# ") && strings.HasSuffix(first, ".yml") {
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
		target, err := os.ReadFile(filepath.Join(filepath.Dir(path), cmp.Or(m[1], filepath.Base(path))))
		heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(m[2], "-", `\W+`))
		if err != nil || !heading.Match(target) && m[2] != "" {
			t.Errorf("the link %s leads nowhere", m[0])
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	listing, _, _ := strings.Cut(s.fleet(0, "--help"), "Additional Commands:")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(listing, -1)
	if len(commands) < 14 {
		t.Errorf("only %d commands in\n%s", len(commands), listing)
	}
	for _, m := range commands {
		if _, examples, _ := strings.Cut(s.fleet(0, m[1], "--help"), "Examples:\n"); !strings.Contains(examples, "fleet "+m[1]) {
			t.Errorf("fleet %s --help has no example", m[1])
		}
	}
}
