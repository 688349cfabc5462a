package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// sourcesOnDisk returns a manifest's folder that holds files. A text that starts with "-> " makes a symlink.
func sourcesOnDisk(t *testing.T, files map[string]string) Source {
	t.Helper()
	src, err := At(filepath.Join(t.TempDir(), FileName))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(src.Dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(strings.ReplaceAll(target, "TOP", src.Dir), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return src
}

func TestLayersAppendInstructionsAndReplaceTheRestByName(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{
		"style.md":         "\uFEFF{{.Name}}\r\n",
		"same.md":          "-> TOP/style.md",
		"who.md.tmpl":      "\uFEFF{{.Name}} of {{.Vars.team}}",
		"old/log/SKILL.md": "old",
		"old/log/old.md":   "old",
		"log/SKILL.md":     "new",
		"log/.git/config":  "left out",
		"log/bin/run":      "script",
		"log/linked.md":    "-> ../go.md",
		"go.md":            "go",
		"agent.md":         "---\nname: tester\ndescription: d\n---\n",
	})
	if err := os.Chmod(filepath.Join(src.Dir, "log/bin/run"), 0o755); err != nil {
		t.Fatal(err)
	}
	m, err := src.Parse([]byte(`
defaults:
  instructions: [style.md]
  skills: [old/log]
  servers: {gone: {command: [a]}, kept: {command: [a], env: {A: b}}}
roles:
  - name: a
    vars: {team: web}
    instructions: [who.md.tmpl, same.md]
    skills: [log/]
    agents: [agent.md]
    commands: [go.md]
    servers: {gone: null, kept: {command: [b, 1.10]}}
`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range policy.Values(m.Roles[0].Files) {
		got = append(got, fmt.Sprintf("%s %t %s", file.Path, file.Executable, file.Data))
	}
	for _, server := range policy.Values(m.Roles[0].Servers) {
		got = append(got, fmt.Sprint(server.Name, server.Command, server.Env))
	}
	slices.Sort(got)
	want := []string{
		".claude/agents/tester.md false ---\nname: tester\ndescription: d\n---\n",
		".claude/commands/go.md false go",
		".claude/rules/fleet/index.md false @./style.txt\n@./who.txt\n",
		".claude/rules/fleet/style.txt false \uFEFF{{.Name}}\r\n",
		".claude/rules/fleet/who.txt false a of web",
		".claude/skills/log/SKILL.md false new",
		".claude/skills/log/bin/run true script",
		".claude/skills/log/linked.md false go",
		"kept[b 1.10] map[]",
	}
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestAnInstructionWithBareCRsKeepsItsLines(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{"style.md": "# Style\r\rWrite plainly.\r"})
	m, err := src.Parse([]byte("roles: [{name: a, instructions: [style.md]}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(m.Roles[0].Files[0].Value.Data); got != "# Style\n\nWrite plainly.\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheHintForPastedOrQuotedTextNamesTheCause(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{"notes/SKILL.md": "---\nname: notes\ndescription:\u00a0Notes.\n---\n"})
	for text, want := range map[string]string{
		"roles: [{name: a, skills: [notes]}]":                     "no-break space",
		"roles: [{name: a, limits: {usd: '2.5'}}]":                "take away the quotes",
		"roles: [{name: a, limits: {turns: 0}}]":                  "for no limit",
		"roles: []\nactions: {a: {command: [x], max_calls: '1'}}": "take away the quotes",
	} {
		_, err := src.Parse([]byte(text))
		if got := diag.HintOf(err); !strings.Contains(got, want) {
			t.Errorf("%s: got the hint %q for %v, want %q", text, got, err, want)
		}
	}
}

func TestAnUnfitSourceIsAMistakeAtItsPlace(t *testing.T) {
	files := map[string]string{
		"out.md": "-> /etc/passwd", "up": "-> ..", "loop.md": "-> loop.md", "huge.md": "", "wide.md": "\xff\xfea\x00",
		"empty/notes.md": "", "broken/SKILL.md": "---\nname: [\n---\n", "nameless.md": "Text.",
		"leak/SKILL.md": "Text.", "leak/key": "-> ../../key", "round/SKILL.md": "Text.", "round/again": "-> .",
		"a/go.md": "Text.", "b/go.md": "Text.", ".git/config": "", "log.md": "-> .fleet/log", ".fleet/log": "",
		"unset.tmpl": "{{.Vars.x}}", "open.tmpl": "{{", "endless.tmpl": "{{range 9999999}}0123456789{{end}}",
		"many/SKILL.md": "Text.", "emptied/SKILL.md": "", "blank.md": "\uFEFF \r\n",
	}
	for i := range MaxSkillFiles {
		files[fmt.Sprint("many/", i)] = ""
	}
	src := sourcesOnDisk(t, files)
	fifoErr := syscall.Mkfifo(filepath.Join(src.Dir, "fifo.md"), 0o600)
	if err := errors.Join(fifoErr, os.Truncate(filepath.Join(src.Dir, "huge.md"), MaxSourceSize+1)); err != nil {
		t.Fatal(err)
	}
	for entry, want := range map[string]string{
		"instructions: [missing.md]":   "missing.md does not exist",
		"instructions: [a/go.md/x]":    "does not exist",
		"instructions: [../x.md]":      "outside the manifest's folder",
		"instructions: [out.md]":       "outside the manifest's folder",
		"instructions: [up/x.md]":      "outside the manifest's folder",
		"instructions: [loop.md]":      "loop of symlinks",
		"instructions: [fifo.md]":      "not a regular file",
		"instructions: [huge.md]":      "over the limit of 16 MiB",
		"instructions: [wide.md]":      "not UTF-8",
		"instructions: [a]":            "is a folder",
		"instructions: [.git/config]":  "own files",
		"instructions: [log.md]":       "own files",
		"instructions: [unset.tmpl]":   "unset.tmpl:1",
		"instructions: [open.tmpl]":    "open.tmpl:1",
		"instructions: [endless.tmpl]": "more text than a template may",
		"skills: [empty]":              "has no SKILL.md",
		"skills: [emptied]":            "emptied/SKILL.md is empty",
		"instructions: [blank.md]":     "blank.md is empty",
		"commands: [blank.md]":         "blank.md is empty",
		"skills: [a/go.md]":            "not a folder",
		"skills: [broken]":             "broken/SKILL.md: its frontmatter is not YAML",
		"skills: [leak]":               "leak/key leads outside",
		"skills: [round]":              "loop of symlinks",
		"skills: [many]":               "over the limit of 2000 files",
		"agents: [nameless.md]":        "lacks a name",
		"commands: [a/go.md, b/go.md]": "two entries named go",
		"servers: {a: {command: sh}}":  "must be a list",
		"servers: {a__b: {url: x}}":    "server's name",
		"settings: {mcpServers: {}}":   "use the key servers",
	} {
		_, err := src.Parse([]byte("roles:\n  - name: a\n    " + entry))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, FileName+":3:") {
			t.Errorf("%s: got %v, want %q on line 3", entry, err, want)
		}
	}
}

// countingDisk counts how often each path is looked up.
type countingDisk struct {
	disk
	lookups map[string]int
}

func (c countingDisk) Lookup(dir, name string) (Node, error) {
	c.lookups[name]++
	return c.disk.Lookup(dir, name)
}

func TestASourceIsReadOnceAndAChangeToItIsNoticed(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{"a.md": "old", "link.md": "-> a.md"})
	counted := countingDisk{lookups: map[string]int{}}
	src.Files = counted
	text := []byte("roles: [{name: a, instructions: [a.md]}, {name: b, instructions: [link.md], commands: [a.md]}]")
	before, err := src.Parse(text)
	if err != nil || counted.lookups["a.md"] != 1 || before.SourcesMayHaveChanged() {
		t.Fatalf("got %v after the lookups %v", err, counted.lookups)
	}
	if err := os.WriteFile(filepath.Join(src.Dir, "a.md"), []byte("newer"), 0o644); err != nil {
		t.Fatal(err)
	}
	after, err := src.Parse(text)
	if err != nil || after.Hash == before.Hash || !before.SourcesMayHaveChanged() {
		t.Errorf("the change was not noticed: %v", err)
	}
}

func TestStagedSourcesTakeThePlaceOfTheInstalledOnes(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{"a.md": "installed"})
	var err error
	if src.Files, err = src.StagedIn(sourcesOnDisk(t, map[string]string{"a.md": "staged"}).Dir); err != nil {
		t.Fatal(err)
	}
	m, err := src.Parse([]byte("roles: [{name: a, instructions: [a.md]}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(m.Roles[0].Files[0].Value.Data); got != "staged" {
		t.Errorf("got %q", got)
	}
}
