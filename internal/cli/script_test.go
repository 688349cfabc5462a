package cli_test

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fleet/internal/verify/probe/probetest"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and docs")

func TestMain(m *testing.M) { probetest.Main(m) }

// TestScripts runs the real programs, with a scratch HOME and managed folder.
func TestScripts(t *testing.T) {
	t.Parallel()
	bin := filepath.Dir(probetest.Program(t, "fleet"))
	testscript.RunT(quiet{t}, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+":/usr/bin:/bin")
			env.Setenv("BIN", bin)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("FLEET_MANAGED_DIR", filepath.Join(env.WorkDir, "managed"))
			return os.MkdirAll(env.Getenv("HOME"), 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"capture":   capture,
			"exits":     exits,
			"replace":   replace,
			"restore":   restore,
			"snapshot":  snapshot,
			"unescape":  unescape,
			"untouched": untouched,
		},
	})
}

// quiet shows a script's transcript only if it fails, since scripts/test needs -v.
type quiet struct{ *testing.T }

func (quiet) Verbose() bool { return false }

func (q quiet) Run(name string, script func(testscript.T)) {
	q.T.Run(name, func(t *testing.T) { script(quiet{t}) })
}

func (q quiet) Log(args ...any) {
	q.Cleanup(func() {
		if q.Failed() {
			q.T.Log(args...)
		}
	})
}

// exits CODE PROGRAM ARG... runs a program and requires its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// snapshot [DIR] notes every file below DIR, for untouched.
func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(strings.Join(args, ""))
	ts.Setenv("SNAPSHOT_DIR", dir)
	ts.Setenv("SNAPSHOT", describeFiles(dir))
}

// untouched requires that nothing was created, removed or written since snapshot.
func untouched(ts *testscript.TestScript, _ bool, _ []string) {
	if now := describeFiles(ts.Getenv("SNAPSHOT_DIR")); now != ts.Getenv("SNAPSHOT") {
		ts.Fatalf("files were touched\nbefore:\n%s\nafter:\n%s", ts.Getenv("SNAPSHOT"), now)
	}
}

// describeFiles lists each file below dir, with all that a write to it would change.
func describeFiles(dir string) string {
	files := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		files[path] = path + " " + info.Mode().String()
		if st, ok := info.Sys().(*syscall.Stat_t); ok && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path) // One that cannot be read still has a time and an inode.
			files[path] += fmt.Sprintf(" %d %d %x", st.Ino, info.ModTime().UnixNano(), sha256.Sum256(data))
		}
		return nil
	})
	return strings.Join(slices.Sorted(maps.Values(files)), "\n") + fmt.Sprint("\n", err)
}

// replace FILE OLD NEW edits a file as a person would; OLD and NEW may hold \n.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	old := strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	text = strings.Replace(text, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o644))
}

// capture NAME sets a variable to the last word of stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	words := strings.Fields(ts.ReadFile("stdout"))
	ts.Setenv(args[0], words[len(words)-1])
}

// unescape FILE... turns <BOM>, <CR> and <TAB> into the bytes, which editors would lose.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		text := strings.NewReplacer("<BOM>", "\uFEFF", "<CR>", "\r", "<TAB>", "\t").Replace(ts.ReadFile(name))
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o644))
	}
}
