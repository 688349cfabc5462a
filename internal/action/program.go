package action

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

const (
	// defaultSearchPath is the PATH of a run that has none.
	defaultSearchPath = "/usr/local/bin:/usr/bin:/bin"
	// maxLinks is how many symlinks Linux follows in one path.
	maxLinks = 40
	// maxShebang is how much of a script's first line Linux reads.
	maxShebang = 256
)

var (
	// ErrMissing is wrapped by the error for a program that cannot be started.
	ErrMissing = errors.New("missing or not executable")
	// ErrWritable is wrapped by the error for a program, or a file that it is given, which the agent could replace.
	ErrWritable = errors.New("where the role can write")
)

// FindProgram returns the path of the action's program. It fails with [ErrWritable] if the role can write the
// program, its interpreter, or a path that an argument or a variable of the action names.
func (h Host) FindProgram(action policy.CommandAction) (string, error) {
	parsed, err := parseCommand(action)
	if err != nil {
		return "", err
	}
	searchPath := h.searchPath(action)
	program, err := h.lookUp(parsed.args[0].fixedStart(), searchPath)
	if err != nil {
		return "", err
	}
	for _, path := range namedPaths(program, parsed, action.Env) {
		if err := h.requireClosed(path); err != nil {
			return "", err
		}
	}
	for _, words := range [][]string{parsed.fixedStarts(), strings.Fields(shebang(program))} {
		if err := h.requireCode(codeOf(words), searchPath); err != nil {
			return "", err
		}
	}
	return program, nil
}

// requireCode finds a program behind a wrapper such as env, and an interpreter's script.
func (h Host) requireCode(runs code, searchPath []string) error {
	if runs.program == "" {
		return nil
	}
	// A wrapper such as sudo may find a program that this process cannot.
	if _, err := h.lookUp(runs.program, searchPath); errors.Is(err, ErrWritable) {
		return err
	}
	// Any other word may be the value of an option that is not known here.
	if !strings.ContainsAny(runs.script, "./") {
		return nil
	}
	if !filepath.IsAbs(runs.script) {
		return fmt.Errorf("the script %s is %w, since an action starts in an empty folder", runs.script, ErrMissing)
	}
	if _, err := os.Stat(runs.script); err != nil {
		return fmt.Errorf("the script %s is %w", runs.script, ErrMissing)
	}
	return nil
}

// searchPath returns the action's own PATH, or else the run's.
func (h Host) searchPath(action policy.CommandAction) []string {
	ofRun := confine.ParseEnvironment(h.Environ)["PATH"]
	return filepath.SplitList(cmp.Or(action.Env["PATH"], ofRun, defaultSearchPath))
}

// ClosedSearchPath returns the run's PATH without the folders that are relative or that the role can write.
func (h Host) ClosedSearchPath() string {
	return strings.Join(h.closedFolders(h.searchPath(policy.CommandAction{})), ":")
}

// closedFolders leaves out of a search path the folders that are relative or that the role can write.
func (h Host) closedFolders(folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		return !filepath.IsAbs(folder) || h.requireClosed(folder) != nil
	})
}

// lookUp finds a program. A folder that the role can write is searched last, only to explain the refusal.
func (h Host) lookUp(name string, searchPath []string) (string, error) {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		holders := slices.DeleteFunc(slices.Clone(searchPath), func(folder string) bool {
			_, err := exec.LookPath(filepath.Join(folder, name))
			return err != nil
		})
		for _, folder := range slices.Concat(h.closedFolders(holders), holders) {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	} else if !filepath.IsAbs(name) {
		return "", fmt.Errorf("the program %s is %w, since an action starts in an empty folder", name, ErrMissing)
	} else if err := h.requireClosed(name); err != nil {
		return "", err
	}
	for _, path := range candidates {
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return path, h.requireClosed(path)
		}
	}
	return "", fmt.Errorf("the program %s is %w", name, ErrMissing)
}

// namedPaths returns the absolute paths in a program's #! line, in the fixed start of its arguments, and in its
// variables. Any of them may be code, configuration that names code, or a link to a secret.
func namedPaths(program string, parsed templates, env map[string]string) []string {
	texts := append(parsed.fixedStarts(), shebang(program))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		texts = append(texts, env[name])
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n=:,;@<>|&()'\"", r) }
	var paths []string
	for _, text := range texts {
		_, value, _ := strings.Cut(text, "=")
		paths = append(paths, text, value)
		paths = append(paths, strings.FieldsFunc(text, isSeparator)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// shebang returns what follows #! on the first line of a script, or "".
func shebang(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return "" // An interpreter could not read it either.
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, maxShebang)).ReadString('\n')
	if rest, isScript := strings.CutPrefix(line, "#!"); isScript {
		return strings.TrimSpace(rest)
	}
	return ""
}

// requireClosed follows an absolute path as the kernel does, and fails if the role can write a step on the way
// or, if it leads to a folder, a new file there.
func (h Host) requireClosed(path string) error {
	place := "/"
	steps := strings.Split(path, "/")
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		steps = append(steps, "any-file")
	}
	links := 0
	for len(steps) > 0 {
		next := filepath.Join(place, steps[0])
		steps = steps[1:]
		if h.CanWrite != nil && h.CanWrite(next) {
			return writableError(path, next)
		}
		target, err := os.Readlink(next)
		if err != nil {
			place = next
			continue
		}
		links++
		if links > maxLinks {
			return fmt.Errorf("%s is %w, since its links form a loop", path, ErrMissing)
		}
		if filepath.IsAbs(target) {
			place = "/"
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return nil
}

func writableError(path, step string) error {
	if realpath.Within(step, path) || realpath.Within(path, step) {
		return fmt.Errorf("%s lies %w", path, ErrWritable)
	}
	return fmt.Errorf("%s leads through %s, %w", path, step, ErrWritable)
}
