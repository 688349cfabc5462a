package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/system/safefile"
)

// ServersKind is the kind of a .mcp.json in [HandKept].
const ServersKind = policy.FileKind(change.Server)

// HandKept holds the servers, agents, skills and commands that a repository has for each role's folder,
// before and after a change. A file's Grants is set only if its content cannot be judged.
type HandKept struct {
	Before, After map[string][]policy.File
}

// addFilesBetween adds to the plan all that changes besides the settings. was is nil for a new role.
func (r *Role) addFilesBetween(was, role *policy.Role, kept HandKept) {
	keptBefore := kept.Before[role.Dir]
	if was == nil {
		was = new(policy.Role).As(role.Identity())
		keptBefore = nil
	}
	r.compareFiles(policy.Values(was.Files), policy.Values(role.Files))
	r.compareServers(settings.ServersFile, manifestServers(was), manifestServers(role))
	r.addServersToPatch(was, role)
	r.Changes = append(r.Changes, change.RunChanges(was.RunPolicy(), role.RunPolicy())...)

	// A copy of what either manifest gives has been judged above.
	generated := slices.Concat(policy.Values(was.Files), policy.Values(role.Files))
	filesBefore, serversBefore := splitHandKept(keptBefore, generated)
	filesAfter, serversAfter := splitHandKept(kept.After[role.Dir], generated)
	r.compareFiles(filesBefore, filesAfter)
	for _, servers := range []serverEntries{serversBefore[settings.ServersFile], serversAfter[settings.ServersFile]} {
		servers.removeCopiesOf(manifestServers(was))
		servers.removeCopiesOf(manifestServers(role))
	}
	for _, path := range keysOfBoth(serversBefore, serversAfter) {
		r.compareServers(path, serversBefore[path], serversAfter[path])
	}
	if r.Action == None && len(r.Changes) > 0 {
		r.Action = Update
	}
}

// splitHandKept parses each .mcp.json, and leaves out the copies of generated files.
func splitHandKept(kept, generated []policy.File) (files []policy.File, servers map[string]serverEntries) {
	servers = map[string]serverEntries{}
	for _, file := range claude.WithRunFilesMarked(kept) {
		if file.Kind == ServersKind && file.Grants == "" {
			if parsed, err := settings.ParseServers(file.Path, file.Data); err == nil {
				servers[file.Path] = entriesIn(parsed)
				continue
			}
			file.Grants = "cannot be read, so it could start any server"
		}
		if !slices.ContainsFunc(generated, func(other policy.File) bool { return isSameFile(file, other) }) {
			files = append(files, file)
		}
	}
	return files, servers
}

func isSameFile(a, b policy.File) bool {
	return a.Path == b.Path && a.Executable == b.Executable && bytes.Equal(a.Data, b.Data)
}

func (r *Role) compareFiles(before, after []policy.File) {
	oldFiles := filesByPath(before)
	newFiles := filesByPath(after)
	for _, path := range keysOfBoth(oldFiles, newFiles) {
		old, existed := oldFiles[path]
		file, exists := newFiles[path]
		if isSameFile(old, file) {
			continue
		}
		description := change.Change{
			Op:    operation(existed, exists),
			Kind:  change.Kind(cmp.Or(file.Kind, old.Kind)),
			Value: path,
			Path:  path,
			Lines: change.CountLines(old.Data, file.Data),
		}
		if exists {
			description.Grants = cmp.Or(file.Grants, claude.Grants(file))
		}
		if description.Grants != "" {
			description.Effect = change.Widens
		} else if existed && cmp.Or(old.Grants, claude.Grants(old)) != "" {
			description.Effect = change.Narrows
		}
		r.Changes = append(r.Changes, description)
		// A .mcp.json that is kept by hand could hold a token, so it stays out of the patch.
		if description.Kind != change.Server {
			r.Files = append(r.Files, FileChange{
				Path: path,
				Old:  safefile.Content{Exists: existed, Data: old.Data},
				New:  safefile.Content{Exists: exists, Data: file.Data},
			})
		}
	}
}

func filesByPath(files []policy.File) map[string]policy.File {
	byPath := make(map[string]policy.File, len(files))
	for _, file := range files {
		byPath[file.Path] = file
	}
	return byPath
}

// serverEntries holds the entries of a .mcp.json by name.
type serverEntries map[string]json.RawMessage

func manifestServers(role *policy.Role) serverEntries {
	entries := serverEntries{}
	for _, server := range policy.Values(role.Servers) {
		entries[server.Name] = settings.ServerEntry(server)
	}
	return entries
}

// addServersToPatch shows how the manifest's own servers change, with the values that a diff leaves out.
func (r *Role) addServersToPatch(was, role *policy.Role) {
	file := FileChange{Path: settings.ServersFile, Old: serversFileOf(was), New: serversFileOf(role)}
	if !file.Old.Equal(file.New) {
		r.Files = append(r.Files, file)
	}
}

// serversFileOf returns the .mcp.json of a role that has no servers of its own.
func serversFileOf(role *policy.Role) safefile.Content {
	entries := manifestServers(role)
	if len(entries) == 0 {
		return safefile.Content{}
	}
	file, _ := settings.ParseServers(settings.ServersFile, nil) // An empty file has no mistake.
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		file.Set(name, entries[name])
	}
	content, _ := file.Content() // The entries are fleet's own, and so are valid.
	return content
}

func entriesIn(file settings.Servers) serverEntries {
	entries := serverEntries{}
	for _, name := range file.Names() {
		entries[name] = file.Entry(name)
	}
	return entries
}

func (e serverEntries) removeCopiesOf(other serverEntries) {
	maps.DeleteFunc(e, func(name string, entry json.RawMessage) bool {
		return serverHash(entry) == serverHash(other[name])
	})
}

func (r *Role) compareServers(path string, before, after serverEntries) {
	for _, name := range keysOfBoth(before, after) {
		if serverHash(before[name]) == serverHash(after[name]) {
			continue
		}
		description := serverChange(change.Remove, name, change.Narrows)
		if entry := after[name]; entry != nil {
			description = serverChange(operation(before[name] != nil, true), describeEntry(name, entry), change.Widens)
		}
		description.Path = path
		r.Changes = append(r.Changes, description)
	}
}

func describeEntry(name string, entry json.RawMessage) string {
	var fields struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	}
	if json.Unmarshal(entry, &fields) != nil {
		return name
	}
	server := policy.Server{Name: name, Env: fields.Env, URL: fields.URL, Headers: fields.Headers}
	if fields.Command != "" {
		server.Command = append([]string{fields.Command}, fields.Args...)
	}
	return change.DescribeServer(server)
}

func operation(existed, exists bool) change.Op {
	switch {
	case !existed:
		return change.Add
	case !exists:
		return change.Remove
	}
	return change.Modify
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
