package check

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
)

// userState is a user's .claude.json, or why it cannot be read.
type userState struct {
	claude.State
	err error
}

func readState(u claude.User) userState {
	state, err := u.ReadState()
	return userState{state, err}
}

// startUp finds what holds a start, or lets a role start with no lock.
func (s *subject) startUp() {
	if s.userErr != nil {
		return
	}
	if path := s.role.SettingsPath(); !s.user.IsSelf() && exists(path) && !s.may(read, path) {
		s.add(cause(SettingsDropped, inFile(path), "the role's user cannot read this file, so the role is not locked down").
			hint("let that user read it, and enter the folders above it"))
	}
	state := s.states.get(s.user, readState)
	if state.err != nil {
		s.add(unreadable(s.user.StatePath(), rootCause(state.err)).hint("%s", diag.HintOf(state.err)))
		return
	}
	project := state.Projects[claude.Project(s.dir)]
	if !project.Trusted {
		what := "folder"
		if s.repository != "" {
			what = "git repository"
		}
		s.add(cause(Untrusted, inFile(s.user.StatePath()), "the role's %s is not trusted, so its allow rules are ignored and an interactive start waits", what).
			hint("run fleet trust"))
	}
	for _, dir := range ancestors(s.dir, "/") {
		s.mcpServers(s.servers.get(dir, readMCP), project)
	}
}

// ancestors returns dir and the folders above it, as far as top.
func ancestors(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != "/" {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// mcpFile is a .mcp.json: its servers' names and places, or why it cannot be read.
type mcpFile struct {
	servers map[string]diag.Pos
	faults  []Cause
}

func readMCP(dir string) mcpFile {
	path := filepath.Join(dir, ".mcp.json")
	data, err := readFile(path)
	var doc *jsonedit.Doc
	if len(data) > 0 {
		doc, err = jsonedit.Parse(path, data)
	}
	if err != nil {
		return mcpFile{faults: []Cause{unreadable(path, err)}}
	}
	if doc == nil {
		return mcpFile{}
	}
	file := mcpFile{servers: map[string]diag.Pos{}}
	for name, n := range doc.Root().Get("mcpServers").Members() {
		file.servers[name] = n.Pos()
	}
	return file
}

func (s *subject) mcpServers(file mcpFile, project claude.ProjectState) {
	s.add(file.faults...)
	for name, pos := range file.servers {
		if !slices.Contains(project.EnabledServers, name) && !slices.Contains(project.DisabledServers, name) && !s.settingsDecide(name) {
			s.add(cause(MCPUnapproved, pos, "nobody has approved the MCP server %s, so an interactive start waits", name).
				hint("list it under settings.enabledMcpjsonServers or settings.disabledMcpjsonServers in the manifest"))
		}
	}
}

func (s *subject) settingsDecide(server string) bool {
	for _, l := range s.layers {
		for _, key := range []string{"enabledMcpjsonServers", "disabledMcpjsonServers"} {
			for _, n := range l.Root().Get(key).Items() {
				if n.Text() == server {
					return true
				}
			}
		}
	}
	all, _ := s.effective("enableAllProjectMcpServers")
	return isTrue(all)
}
