package verify

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/verify/probe"
)

// inventory is what a build loaded from a scratch copy of the files that the manifest gives a role.
type inventory struct {
	probe.Inventory
	// dir is the copy of the role's folder.
	dir string
	// definitions is how fleet reads the copy, which tells the name that each file declares.
	definitions *claude.Definitions
}

// loadingSettings are the settings that can keep a file or a server from loading. None names a program.
type loadingSettings struct {
	Excludes       []string          `json:"claudeMdExcludes,omitempty"`
	SkillOverrides map[string]string `json:"skillOverrides,omitempty"`
	DeniedServers  []serverEntry     `json:"deniedMcpServers,omitempty"`
	// An empty list allows no server, and an absent one allows all.
	AllowedServers  []serverEntry     `json:"allowedMcpServers,omitzero"`
	Env             map[string]string `json:"env,omitempty"`
	DisableAllHooks bool              `json:"disableAllHooks"`
}

type serverEntry struct {
	Name string `json:"serverName"`
}

// takeInventory starts the build on a copy of the role's files, with a stub in the place of each server.
func takeInventory(ctx context.Context, l *loaded) (found inventory, err error) {
	base := filepath.Join(l.scratch, "inventory")
	home := filepath.Join(base, "home")
	prefix := filepath.Join(base, "root")
	found.dir = filepath.Join(prefix, l.dir)
	state := claude.State{Onboarded: true, Projects: map[string]claude.ProjectState{found.dir: {Trusted: true}}}
	user := claude.User{Home: home, ConfigDir: filepath.Join(home, ".claude")}
	err = errors.Join(
		put(user.StatePath(), jsonedit.Encode(state)),
		// The .git folder keeps the build from looking for a project further up.
		put(filepath.Join(found.dir, ".git", "keep"), nil),
		copyRoleFiles(l.role, found.dir),
	)
	if err != nil {
		return found, err
	}
	found.definitions = claude.NewReader(l.ManagedDir).Definitions(filepath.Join(found.dir, ".claude"))
	if err := probe.HandOver(base, l.as); err != nil {
		return found, err
	}
	launch := l.launch(found.dir, user.Home, user.ConfigDir)
	launch.Settings = func(map[string]string) any { return loadingSettingsOf(l.files(), prefix) }
	launch.Servers = map[string][]string{}
	for _, entry := range l.role.Servers {
		launch.Servers[entry.Value.Name] = []string{"stub"}
	}
	session, err := probe.Start(launch)
	if err != nil {
		return found, err
	}
	found.Inventory, err = session.Inventory(ctx)
	return found, errors.Join(err, session.Close())
}

// copyRoleFiles writes the files that a build reads as it starts. It leaves out the rest of a skill,
// which could make the skill's folder a plugin with programs of its own.
func copyRoleFiles(role *policy.Role, dir string) error {
	for _, entry := range role.Files {
		if file := entry.Value; isReadAtStart(file) {
			if err := put(filepath.Join(dir, file.Path), file.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

func isReadAtStart(file policy.File) bool {
	return file.Kind != policy.Skill || file.Path == filepath.Join(".claude", "skills", file.Name, "SKILL.md")
}

// loadingSettingsOf merges the layers, and moves absolute paths under prefix.
func loadingSettingsOf(layers claude.Layers, prefix string) loadingSettings {
	kept := loadingSettings{DisableAllHooks: true, SkillOverrides: map[string]string{}}
	for _, pattern := range layers.Texts("claudeMdExcludes") {
		if strings.HasPrefix(pattern, "/") {
			pattern = prefix + pattern
		}
		kept.Excludes = append(kept.Excludes, pattern)
	}
	for _, layer := range layers {
		for name, value := range layer.Get("skillOverrides").Members() {
			kept.SkillOverrides[name] = value.Text()
		}
	}
	const noInstructions = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
	if value, _ := layers.Effective("env", noInstructions); value.Exists() {
		kept.Env = map[string]string{noInstructions: value.Text()}
	}
	kept.DeniedServers, _ = serverEntries(layers, "deniedMcpServers")
	if allowed, allByName := serverEntries(layers, "allowedMcpServers"); allByName {
		kept.AllowedServers = allowed
	}
	return kept
}

// serverEntries returns the entries under key that go by name, or nil if no layer has the key.
// An entry that goes by command or URL cannot be tried on a stub.
func serverEntries(layers claude.Layers, key string) (entries []serverEntry, allByName bool) {
	allByName = true
	for _, layer := range layers {
		list := layer.Get(key)
		if list.Exists() && entries == nil {
			entries = []serverEntry{}
		}
		for _, item := range list.Items() {
			if name := item.Get("serverName").Text(); name != "" {
				entries = append(entries, serverEntry{Name: name})
			} else {
				allByName = false
			}
		}
	}
	return entries, allByName
}
