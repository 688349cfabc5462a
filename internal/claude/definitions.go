package claude

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// maxEntries bounds the walk of one .claude folder, which a symlink can lead anywhere.
const maxEntries = 20_000

// Definitions is what one .claude folder defines.
type Definitions struct {
	Agents []Agent
	// Skills holds the commands too, which a build treats alike.
	Skills []Skill
	// Plugins holds those in the skills folder.
	Plugins []Plugin
	// Unreadable holds the files and folders that could define anything.
	Unreadable []FileError
}

// FileError is a file or folder that cannot be read, and why.
type FileError struct {
	Path string
	Err  error
}

// Agent is a subagent's file.
type Agent struct {
	Name string
	// Pos is the line of permissionMode, or else the file.
	Pos  diag.Pos
	Mode string
	// Isolated means that the agent always works in a git worktree.
	Isolated bool
	Hooks    []DecidingHook
}

// Skill is a skill's or a command's file.
type Skill struct {
	// Name comes from the file or folder. A deny of it holds whatever name the model uses.
	Name string
	// Alias is the name in the front matter, or else Name.
	Alias string
	// Pos is the line of allowed-tools, or else the file.
	Pos          diag.Pos
	AllowedTools []rule.Rule
	// PromptOnly means that the model cannot invoke the skill.
	PromptOnly bool
	// Agent is the one that the skill starts to do its work, or "".
	Agent string
	Hooks []DecidingHook
}

// Plugin is a plugin in a skills folder, which is on unless a setting names it.
type Plugin struct {
	// ID is its key under enabledPlugins.
	ID  string
	Pos diag.Pos
}

// DecidingHook is where front matter has hooks for one of [DecidingEvents].
type DecidingHook struct {
	Event string
	Pos   diag.Pos
}

// DefinitionDirs returns the folders from which a start in dir loads agents and skills:
// the managed one, the user's, those from dir up to its repository's root or else to
// home, and for a linked worktree the main checkout's.
func (r *Reader) DefinitionDirs(dir string, user User) []string {
	dir = r.RealPath(dir)
	folders := []string{filepath.Join(r.managedDir, ".claude")}
	home := ""
	if user.Home != "" {
		folders = append(folders, user.Dir())
		home = r.RealPath(user.Home)
	}
	repository := r.roots.Of(dir)
	for _, above := range Ancestors(dir, repository) {
		if above == home {
			break
		}
		folders = append(folders, filepath.Join(above, ".claude"))
	}
	if repository != "" && r.Project(repository) != repository {
		folders = append(folders, filepath.Join(r.Project(repository), ".claude"))
	}
	return folders
}

// Definitions returns what a .claude folder defines.
func (r *Reader) Definitions(folder string) *Definitions {
	return r.definitions.Get(folder, readDefinitions)
}

// definitionWalk is the reading of one .claude folder.
type definitionWalk struct {
	found   Definitions
	entries int
}

// visitor takes the front matter of the file at path, which is called name.
type visitor func(f frontMatter, path, name string)

func readDefinitions(dir string) *Definitions {
	w := &definitionWalk{}
	top := w.list(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(top, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
	}
	if has("agents") {
		w.walk(filepath.Join(dir, "agents"), "", map[string]bool{}, w.addAgent)
	}
	if has("commands") {
		w.walk(filepath.Join(dir, "commands"), "", map[string]bool{}, w.addSkill)
	}
	if has("skills") {
		for _, e := range w.list(filepath.Join(dir, "skills")) {
			w.read(filepath.Join(dir, "skills", e.Name(), "SKILL.md"), e.Name(), w.addSkill)
			w.addPlugin(filepath.Join(dir, "skills", e.Name()))
		}
	}
	return &w.found
}

func (w *definitionWalk) fail(path string, err error) {
	w.found.Unreadable = append(w.found.Unreadable, FileError{path, err})
}

func (w *definitionWalk) list(dir string) []fs.DirEntry {
	if w.entries > maxEntries {
		return nil
	}
	entries, err := os.ReadDir(dir)
	w.entries += len(entries)
	if w.entries > maxEntries {
		entries = nil
		err = fmt.Errorf("it takes the agents, skills and commands past the limit of %d files", maxEntries)
	}
	if err != nil && !Absent(err) {
		w.fail(dir, err)
	}
	return entries
}

// walk reads the Markdown files below dir. It follows symlinks, as a build does, and
// enters each folder once. A command in a subfolder is called FOLDER:NAME, or FOLDER
// if it is a SKILL.md.
func (w *definitionWalk) walk(dir, prefix string, seen map[string]bool, visit visitor) {
	target := realpath.Of(dir)
	if seen[target] {
		return
	}
	seen[target] = true
	for _, e := range w.list(dir) {
		path := filepath.Join(dir, e.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			w.walk(path, prefix+e.Name()+":", seen, visit)
		} else if strings.EqualFold(e.Name(), "SKILL.md") && prefix != "" {
			w.read(path, strings.TrimSuffix(prefix, ":"), visit)
		} else if name, ok := strings.CutSuffix(e.Name(), ".md"); ok {
			w.read(path, prefix+name, visit)
		}
	}
}

func (w *definitionWalk) read(path, name string, visit visitor) {
	data, err := ReadSmallFile(path)
	if err != nil {
		w.fail(path, err)
		return
	}
	w.parse(data, path, name, visit)
}

// parse gives visit the front matter in data, which is the content of the file at path.
func (w *definitionWalk) parse(data []byte, path, name string, visit visitor) {
	f, err := parseFrontMatter(data)
	if err != nil {
		w.fail(path, err)
	} else if len(data) > 0 {
		visit(f, path, name)
	}
}

func (w *definitionWalk) addAgent(f frontMatter, path, name string) {
	w.found.Agents = append(w.found.Agents, Agent{
		Name: cmp.Or(valueOf(&f.Name), name), Pos: diag.Pos{File: path, Line: f.Mode.Line},
		Mode: valueOf(&f.Mode), Isolated: valueOf(&f.Isolation) == "worktree", Hooks: f.decidingHooks(path),
	})
}

func (w *definitionWalk) addSkill(f frontMatter, path, name string) {
	skill := Skill{
		Name: name, Alias: cmp.Or(valueOf(&f.Name), name), Pos: diag.Pos{File: path, Line: f.AllowedTools.Line},
		AllowedTools: f.tools(), PromptOnly: valueOf(&f.PromptOnly) == "true", Hooks: f.decidingHooks(path),
	}
	if valueOf(&f.Context) == "fork" {
		skill.Agent = cmp.Or(valueOf(&f.Agent), "general-purpose")
	}
	w.found.Skills = append(w.found.Skills, skill)
}

// addPlugin notes dir if it is a plugin.
func (w *definitionWalk) addPlugin(dir string) {
	path := filepath.Join(dir, ".claude-plugin", "plugin.json")
	if _, err := os.Stat(path); Absent(err) {
		return
	}
	doc, err := readDoc(path)
	if err != nil {
		w.fail(path, err)
		return
	}
	name := cmp.Or(doc.Root().Get("name").Text(), filepath.Base(dir))
	w.found.Plugins = append(w.found.Plugins, Plugin{name + "@skills-dir", diag.Pos{File: path}})
}
