package check_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe/probetest"
)

func TestMain(m *testing.M) {
	// Many claims spend seconds asleep at a prompt, so more run at once than there are cores. A flag overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+4)); err != nil {
		panic(err)
	}
	probetest.Main(m)
}

// Paths below a fixture's root.
const (
	roleDir         = "fleet/roles/a/"
	dotClaude       = roleDir + ".claude/"
	ownSettings     = dotClaude + "settings.json"
	localSettings   = dotClaude + "settings.local.json"
	gitRootSettings = "fleet/.claude/settings.local.json"
	userSettings    = "config/settings.json"
	managedSettings = "managed/managed-settings.json"
	dropIn          = "managed/managed-settings.d/10-site.json"
)

// files holds the content of each file, by its path below the fixture's root.
type files map[string]string

// setup describes a fleet of the roles a and b, synced and trusted. In all its
// text, ROOT stands for the fixture's folder.
type setup struct {
	// role and defaults are YAML: the keys of role a, and of defaults.
	role, defaults string
	// forbid holds rules, with commas between them.
	forbid string
	// require is YAML too: the keys of the ceiling, if there is one.
	require string
	// top is YAML too: more keys of the top file.
	top string
	// noSandbox makes a host that lacks the sandbox's programs.
	noSandbox bool
	// git makes the fleet a repository that ignores the generated files.
	git bool
	// files are written before the sync, and after is run in the root after it.
	files files
	after string
}

func allowing(rules ...string) setup { return setup{role: "allow: " + yamlList(rules)} }
func denying(rules ...string) setup  { return setup{role: "deny: " + yamlList(rules)} }
func withFile(path, content string) setup {
	return setup{files: files{path: content}}
}

func yamlList(items []string) string {
	list, _ := json.Marshal(items) //nolint:errchkjson // Strings always encode.
	return string(list)
}

func markdown(frontMatter string) string {
	return "---\n" + frontMatter + "\ndescription: For a test\n---\nWork.\n"
}

// fixture is a fleet in a scratch folder, on which a test runs the real program.
type fixture struct {
	*testing.T
	// path is fleet's PATH.
	root, path string
}

// newFixture gives fleet stand-ins for the sandbox's programs. Check only looks for them,
// so its findings need not depend on this machine.
func newFixture(t *testing.T, root string) fixture {
	t.Helper()
	f := fixture{T: t, root: root, path: root + "/sandbox:" + os.Getenv("PATH")}
	f.put("sandbox/bwrap", "#!/bin/sh\n")
	f.put("sandbox/socat", "#!/bin/sh\n")
	f.put("sandbox/claude", "#!/bin/sh\n")
	return f
}

func (s setup) build(t *testing.T) fixture {
	t.Helper()
	return s.buildIn(t, probetest.Dir(t))
}

func (s setup) buildIn(t *testing.T, root string) fixture {
	t.Helper()
	f := newFixture(t, root)
	f.put("bin/fleet-hook", "#!/bin/sh\nexec '"+probetest.Program(t, "fleet-hook")+"' \"$@\"\n")
	ceiling := ""
	if s.require != "" {
		ceiling = "require: {" + s.require + "}\n"
	}
	f.put("fleet/manifest.yaml", "options: {hook: ROOT/bin/fleet-hook, managed_dir: ROOT/managed}\n"+
		"defaults: {config_dir: ROOT/config, "+s.defaults+"}\n"+
		"roles:\n- {name: b}\n- {name: a, "+s.role+"}\nforbid: ["+s.forbid+"]\n"+ceiling+s.top)
	if s.noSandbox {
		f.path = f.root + "/bin"
	}
	probetest.Trust(t, f.root+"/config", f.root+"/fleet", f.root+"/fleet/roles/a", f.root+"/fleet/roles/b")
	f.put(roleDir+"CLAUDE.md", "Work.\n")
	for path, content := range s.files {
		f.put(path, content)
	}
	if s.git {
		f.put("fleet/.gitignore", "**/.claude/settings*.json\n")
		probetest.Shell(t, f.root+"/fleet", "git init -q; git add .; git commit -qm start")
	}
	if code, _, stderr := f.run("sync"); code != 0 {
		t.Fatalf("sync exits %d: %s", code, stderr)
	}
	if s.after != "" {
		probetest.Shell(t, f.root, f.expand(s.after))
	}
	return f
}

func (f fixture) expand(text string) string { return strings.ReplaceAll(text, "ROOT", f.root) }

func (f fixture) put(path, content string) {
	f.Helper()
	probetest.Put(f, f.root+"/"+path, f.expand(content))
}

func (f fixture) run(args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	args = append(args, "-f", f.root+"/fleet/manifest.yaml")
	cmd := exec.CommandContext(f.Context(), probetest.Program(f, "fleet"), args...)
	cmd.Env = append(os.Environ(), "PATH="+f.path)
	cmd.Stdout = &out
	cmd.Stderr = &errs
	_ = cmd.Run() // The exit code says how it went.
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

// finding is one finding of check --json.
type finding struct {
	Code                check.Code
	Severity            check.Severity
	Roles               []string
	File, Message, Hint string
	Line                int
}

// check returns the findings, with ROOT in place of the fixture's folder.
func (f fixture) check(flags ...string) (found []finding, exit int) {
	f.Helper()
	exit, stdout, stderr := f.run(append(flags, "check", "--json")...)
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(strings.ReplaceAll(stdout, f.root, "ROOT")), &report); err != nil {
		f.Fatalf("check exits %d with %v: %s", exit, err, stderr)
	}
	return report.Findings, exit
}
