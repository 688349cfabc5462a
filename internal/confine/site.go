package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// Layout says where the parts of a fleet are. Paths are absolute.
type Layout struct {
	Manifest string
	// IncludedFiles holds the files that the manifest includes.
	IncludedFiles []string
	// IncludedFolders holds the folders in which a new file would be included too.
	IncludedFolders []string
	StateDir        string
	Hook            string
	// GitFolder holds each role's [GitFiles].
	GitFolder string
	Roles     []*policy.Role
}

// Fleet is what every confined role of one fleet is kept from.
type Fleet struct {
	layout Layout
	// roleFolders covers the folders of all roles with few paths.
	roleFolders []string
	// sources covers the manifest and the files that it includes with few paths.
	sources []string
	// protected holds the hook, and covers the folders from which files are included.
	protected []string
}

// NewFleet works out once what does not depend on the role.
func NewFleet(layout Layout) *Fleet {
	return &Fleet{
		layout:      layout,
		roleFolders: coverRoles(layout),
		sources:     coverSources(layout),
		protected:   append([]string{layout.Hook}, coverIncludedFolders(layout)...),
	}
}

// Site is where a role stands in its fleet: all that its block depends on besides
// its policy. The state keeps it, to know what a sync wrote.
type Site struct {
	// Dir is the role's own folder.
	Dir string `json:"dir"`
	// Manifest is the top file of the manifest.
	Manifest string `json:"manifest"`
	// StateDir is the state directory.
	StateDir string `json:"state_dir"`
	// Sources covers the manifest and its included files. Commands can neither read nor write them.
	Sources []string `json:"sources,omitempty"`
	// Hidden holds other roles' folders, the role's config_dir and the places of secrets.
	Hidden []string `json:"hidden"`
	// SecretVariables names the variables that hold secrets.
	SecretVariables []string `json:"secret_variables,omitempty"`
	// Protected holds the hook, and the folders in which a new file would be included.
	Protected []string `json:"protected"`
	// Instructions holds what Claude Code loads as instructions. A relative path counts both
	// in the role's folder and in the launch folder.
	Instructions []string `json:"instructions"`
	// Imports holds the files that those instructions import or link to.
	Imports []string `json:"imports,omitempty"`
	// HookPrograms holds the files that the role's settings have Claude Code run, and
	// ServerPrograms those of its .mcp.json. They may be relative.
	HookPrograms   []string `json:"hook_programs,omitempty"`
	ServerPrograms []string `json:"server_programs,omitempty"`
	// GitConfigFile and IgnoreFile hold the role's [GitFiles].
	GitConfigFile string `json:"git_config_file,omitempty"`
	IgnoreFile    string `json:"ignore_file,omitempty"`
	// NetworkScript is the path of the file that holds [NetworkScript].
	NetworkScript string `json:"network_script,omitempty"`
	// UserGitFiles holds those of the user's own git files that the role's settings file shows to commands.
	UserGitFiles []string `json:"user_git_files,omitempty"`
}

// InstructionFiles are the files at the top of a folder that Claude Code loads as instructions.
var InstructionFiles = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}

// instructionPaths holds what, in a folder, decides how the next agent behaves there. The
// whole of .claude is named, since a file that a sync replaces loses its own guard.
var instructionPaths = append([]string{".claude"}, InstructionFiles...)

// Site returns the site of a role. Imports and the programs are left for whoever has read its files.
func (f *Fleet) Site(role *policy.Role) Site {
	var hidden []string
	if role.ConfigDir != "" {
		hidden = append(hidden, role.ConfigDir)
	}
	for _, dir := range f.roleFolders {
		if dir != role.Dir {
			hidden = append(hidden, dir)
		}
	}
	hidden = append(hidden, Workspace{}.HiddenForSecrets(role.Secrets)...)
	gitConfigFile, ignoreFile := GitFilePaths(f.layout.GitFolder, role.Name)
	return Site{
		Dir:           role.Dir,
		Manifest:      f.layout.Manifest,
		StateDir:      f.layout.StateDir,
		Sources:       f.sources,
		Hidden:        hidden,
		Protected:     f.protected,
		Instructions:  instructionPaths,
		GitConfigFile: gitConfigFile,
		IgnoreFile:    ignoreFile,
		NetworkScript: NetworkScriptPath(f.layout.StateDir),

		SecretVariables: secretVariables(role.Secrets),
	}
}

// Equal reports whether two sites are the same. Nil is that of a role that is not confined.
func (s *Site) Equal(other *Site) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Dir == other.Dir &&
		s.Manifest == other.Manifest &&
		s.StateDir == other.StateDir &&
		s.GitConfigFile == other.GitConfigFile &&
		s.IgnoreFile == other.IgnoreFile &&
		s.NetworkScript == other.NetworkScript &&
		slices.Equal(s.UserGitFiles, other.UserGitFiles) &&
		slices.Equal(s.Sources, other.Sources) &&
		slices.Equal(s.Hidden, other.Hidden) &&
		slices.Equal(s.SecretVariables, other.SecretVariables) &&
		slices.Equal(s.Protected, other.Protected) &&
		slices.Equal(s.Instructions, other.Instructions) &&
		slices.Equal(s.Imports, other.Imports) &&
		slices.Equal(s.HookPrograms, other.HookPrograms) &&
		slices.Equal(s.ServerPrograms, other.ServerPrograms)
}

// WithFleetOf returns the site with the paths that roles of one fleet usually share taken from other.
func (s *Site) WithFleetOf(other *Site) *Site {
	site := *s
	site.Manifest = other.Manifest
	site.StateDir = other.StateDir
	site.Sources = slices.Clip(other.Sources)
	site.Hidden = slices.Clip(other.Hidden)
	site.Protected = slices.Clip(other.Protected)
	site.Instructions = slices.Clip(other.Instructions)
	site.NetworkScript = other.NetworkScript
	return &site
}

// unreadable returns the parts of the fleet that commands cannot read.
func (s Site) unreadable() []string {
	return slices.Concat([]string{s.StateDir}, s.Hidden, s.Sources)
}

// unwritable returns what commands cannot write, given the other folders that they can.
func (s Site) unwritable(launch Workspace, writable []string) []string {
	open := append([]string{launch.Dir}, writable...)
	guarded := append([]string{s.Manifest}, s.Protected...)
	// A file that is replaced by rename loses its guard, and its folder does not. But a
	// guard on a folder would also close each writable folder below it.
	for _, path := range append([]string{filepath.Dir(s.Manifest)}, s.Sources...) {
		if !slices.ContainsFunc(open, func(dir string) bool { return realpath.Within(path, dir) }) {
			guarded = append(guarded, path)
		}
	}
	own := Workspace{Dir: s.Dir, Home: launch.Home}
	programs := slices.Concat(s.HookPrograms, s.ServerPrograms)
	var inOwnFolder []string
	if own.Dir != launch.Dir {
		inOwnFolder = own.paths(s.Instructions, programs)
	}
	return launch.paths(s.Instructions, inOwnFolder, programs, guarded, s.Imports)
}
