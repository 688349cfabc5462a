package check

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// maxEntries bounds the walk of one .claude folder, which a symlink can lead anywhere.
const maxEntries = 20_000

// definition is an agent, a skill, a command or a plugin.
type definition struct {
	// names holds what it can be called by.
	names []string
	// mode is an agent's, and tools a skill's; pos is where either stands.
	mode  string
	tools []tool
	pos   diag.Pos
	// promptOnly means that the model cannot invoke the skill.
	promptOnly bool
	// isolated means that the agent works in a worktree, unasked.
	isolated bool
	// forks is the agent that a skill starts to do its work.
	forks string
	hooks []Cause
}

// tool is a rule of allowed-tools, and what may be printed of it.
type tool struct {
	rule  rule.Rule
	shown string
}

// definitions is what one .claude folder defines.
type definitions struct {
	agents, skills, plugins []definition
	faults                  []Cause

	entries int
}

func readDefinitions(dir string) *definitions {
	d := &definitions{}
	top := d.list(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(top, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
	}
	if has("agents") {
		d.walk(filepath.Join(dir, "agents"), "", map[string]bool{}, &d.agents)
	}
	if has("commands") {
		d.walk(filepath.Join(dir, "commands"), "", map[string]bool{}, &d.skills)
	}
	if has("skills") {
		for _, e := range d.list(filepath.Join(dir, "skills")) {
			d.read(filepath.Join(dir, "skills", e.Name(), "SKILL.md"), e.Name(), &d.skills)
			d.plugin(filepath.Join(dir, "skills", e.Name()))
		}
	}
	return d
}

// plugin notes dir if it is a plugin.
func (d *definitions) plugin(dir string) {
	path := filepath.Join(dir, ".claude-plugin", "plugin.json")
	switch doc, err := readJSON(path); {
	case err != nil:
		d.faults = append(d.faults, unreadable(path, err))
	case doc != nil:
		name := cmp.Or(doc.Root().Get("name").Text(), filepath.Base(dir))
		d.plugins = append(d.plugins, definition{names: []string{name}, pos: inFile(path)})
	}
}

func (d *definitions) list(dir string) []fs.DirEntry {
	if d.entries > maxEntries {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if d.entries += len(entries); d.entries > maxEntries {
		entries, err = nil, fmt.Errorf("it takes the agents, skills and commands past the limit of %d files", maxEntries)
	}
	if err != nil && !absent(err) {
		d.faults = append(d.faults, unreadable(dir, err))
	}
	return entries
}

// walk reads the Markdown files below dir. It follows symlinks, as Claude Code
// does, and enters each folder once. A command in a subfolder is called FOLDER:NAME,
// or FOLDER if it is a SKILL.md.
func (d *definitions) walk(dir, prefix string, seen map[string]bool, into *[]definition) {
	target := claude.RealPath(dir)
	if seen[target] {
		return
	}
	seen[target] = true
	for _, e := range d.list(dir) {
		path := filepath.Join(dir, e.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			d.walk(path, prefix+e.Name()+":", seen, into)
		} else if strings.EqualFold(e.Name(), "SKILL.md") && prefix != "" {
			d.read(path, strings.TrimSuffix(prefix, ":"), into)
		} else if name, ok := strings.CutSuffix(e.Name(), ".md"); ok {
			d.read(path, prefix+name, into)
		}
	}
}

func (d *definitions) read(path, name string, into *[]definition) {
	data, err := readFile(path)
	var f frontMatter
	if err == nil {
		f, err = parseFrontMatter(data)
	}
	if err != nil {
		d.faults = append(d.faults, unreadable(path, err))
		return
	}
	def := definition{names: []string{cmp.Or(valueOf(&f.Name), name), name}, promptOnly: valueOf(&f.PromptOnly) == "true"}
	if into == &d.agents {
		def.mode, def.pos = valueOf(&f.Mode), diag.Pos{File: path, Line: f.Mode.Line}
		def.isolated = valueOf(&f.Isolation) == "worktree"
	} else {
		def.tools, def.pos = granting(f.tools()), diag.Pos{File: path, Line: f.AllowedTools.Line}
		if valueOf(&f.Context) == "fork" {
			def.forks = cmp.Or(valueOf(&f.Agent), "general-purpose")
		}
	}
	for _, event := range deciding {
		if line := f.hookLine(event); line > 0 {
			def.hooks = append(def.hooks, hookCause(event, diag.Pos{File: path, Line: line}))
		}
	}
	if def.mode != "" || def.isolated || def.forks != "" || def.tools != nil || def.hooks != nil {
		*into = append(*into, def)
	}
}

func granting(texts []string) []tool {
	var tools []tool
	for _, text := range texts {
		r := rule.Parse(text)
		// A settings file would skip Bash(), but here it is the whole tool.
		if r.Spec() == "" {
			r = rule.Parse(r.Tool())
		}
		if grantsSomething(r) {
			tools = append(tools, tool{r, discreet(r)})
		}
	}
	return tools
}
