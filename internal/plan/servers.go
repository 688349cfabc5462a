package plan

import (
	"encoding/json"
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// serverStates are the three states of one entry of a role's .mcp.json. Each is a hash, or "" if there is none.
type serverStates struct {
	name                 string
	wanted, onDisk, last string
	// server is what wanted describes. It is nil if the role is not to have the server.
	server *policy.Server
	// approved means that the settings file lets the server start without a dialog.
	approved bool
}

// serverHash identifies an entry, however it is laid out. It is "" for no entry.
func serverHash(entry json.RawMessage) string {
	return state.Hash(safefile.Content{Exists: entry != nil, Data: settings.CanonicalServerEntry(entry)})
}

// serversFile is a role's .mcp.json, as it was found and as it is being edited.
type serversFile struct {
	settings.Servers
	found  safefile.Found
	edited bool
	// gains means that an entry was added or replaced.
	gains bool
}

// observeServers reads the role's .mcp.json. With force, one that cannot be parsed counts as empty.
func (r *Role) observeServers(force bool) (*serversFile, error) {
	place := r.PlaceOf(settings.ServersFile)
	found, err := place.Read(state.MaxFileSize)
	if err != nil {
		return nil, err
	}
	servers, err := settings.ParseServers(place.Path(), found.Data)
	if err != nil && force {
		servers, err = settings.ParseServers(place.Path(), nil)
	}
	if err != nil {
		return nil, diag.Errorf("%w", err).
			Hintf("mend the file, or fleet sync --force %s writes a clean one and keeps the old bytes", r.Role)
	}
	return &serversFile{Servers: servers, found: found}, nil
}

// set gives the file the server, or takes the entry out if server is nil.
func (f *serversFile) set(name string, server *policy.Server) {
	var entry json.RawMessage
	if server != nil {
		entry = settings.ServerEntry(*server)
	}
	if serverHash(entry) != serverHash(f.Entry(name)) {
		f.Set(name, entry)
		f.edited = true
		f.gains = f.gains || server != nil
	}
}

func (f *serversFile) render() (FileChange, error) {
	file := FileChange{
		Path:    settings.ServersFile,
		Old:     f.found.Content,
		OldMode: f.found.Mode,
		New:     f.found.Content,
		grants:  f.gains,
	}
	if !f.edited {
		return file, nil
	}
	var err error
	file.New, err = f.Content()
	if len(file.New.Data) > state.MaxFileSize {
		return file, diag.Errorf("its %s would be over the limit of %d MiB", file.Path, state.MaxFileSize>>20)
	}
	return file, err
}

// planServers returns the change to the role's .mcp.json, and describes it in r.
// It leaves alone each entry that is neither wanted nor in the record.
func (s Sync) planServers(role *policy.Role, r *Role, settingsFile safefile.Content) ([]FileChange, error) {
	if len(role.Servers) == 0 && len(r.last.Servers) == 0 {
		return nil, nil
	}
	file, err := r.observeServers(s.Force)
	if err != nil {
		return nil, err
	}
	r.After.Servers = map[string]string{}
	approved := reparse(settingsFile).Texts(settings.ApprovedServersKey)
	for _, states := range serverStatesOf(role, r.last, file, approved) {
		if states.isTakenByUser() && !s.Force {
			path := r.PlaceOf(settings.ServersFile).Path()
			return nil, diag.Errorf("%s has another server called %s, and fleet did not write it", path, states.name).
				Hintf("rename it, or fleet sync --force %s replaces it and keeps the old bytes", role.Name)
		}
		if hash := s.planServer(role, r, file, states); hash != "" {
			r.After.Servers[states.name] = hash
		}
	}
	next, err := file.render()
	return []FileChange{next}, err
}

// planServer edits one entry of file, and returns its hash for the record.
func (s Sync) planServer(role *policy.Role, r *Role, file *serversFile, states serverStates) string {
	if s.isHeld(role) && states.server != nil {
		return r.keepServer(file, states)
	}
	if states.isInSync() {
		return states.wanted
	}
	r.addTextToDigest("server", states.name, states.onDisk, states.wanted)
	description := states.compare()
	if s.NoWiden && description.Effect == change.Widens {
		r.HeldBack = append(r.HeldBack, description)
		return r.keepServer(file, states)
	}
	r.Changes = append(r.Changes, description)
	r.changesRecord = true
	file.set(states.name, states.server)
	return states.wanted
}

// keepServer leaves a server as it was last synced. fleet does not have the approved entry, so it can only
// take away an edited copy of it.
func (r *Role) keepServer(file *serversFile, states serverStates) string {
	if states.last != "" && states.onDisk != "" && states.onDisk != states.last {
		removal := serverChange(change.Remove, states.name, change.Narrows)
		removal.Drift = true
		r.Changes = append(r.Changes, removal)
		file.set(states.name, nil)
	}
	return states.last
}

// serverStatesOf returns the states of the wanted servers and of those in the record, in order of name.
func serverStatesOf(role *policy.Role, last state.Extras, file *serversFile, approved []string) []serverStates {
	servers := map[string]*policy.Server{}
	for name := range last.Servers {
		servers[name] = nil
	}
	for _, entry := range role.Servers {
		servers[entry.Value.Name] = &entry.Value
	}
	var all []serverStates
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		states := serverStates{
			name:     name,
			onDisk:   serverHash(file.Entry(name)),
			last:     last.Servers[name],
			server:   servers[name],
			approved: slices.Contains(approved, name),
		}
		if states.server != nil {
			states.wanted = serverHash(settings.ServerEntry(*states.server))
		}
		all = append(all, states)
	}
	return all
}

func (s serverStates) isTakenByUser() bool {
	return s.last == "" && s.onDisk != "" && s.onDisk != s.wanted
}

// isInSync reports whether the entry is as wanted, and somebody has approved it in this form.
func (s serverStates) isInSync() bool {
	if s.last == "" {
		return s.onDisk == s.wanted && s.approved
	}
	return s.onDisk == s.wanted && s.last == s.wanted
}

// compare describes the step to what is wanted, for a server that is not in sync.
func (s serverStates) compare() change.Change {
	if s.server == nil {
		return serverChange(change.Remove, s.name, change.Narrows)
	}
	description := serverChange(change.Modify, change.DescribeServer(*s.server), change.Widens)
	if s.onDisk == "" {
		description.Op = change.Add
	}
	if s.wanted == s.last {
		// Putting back what was last synced never widens.
		description.Effect = change.Neutral
		description.Drift = true
	}
	return description
}

func serverChange(op change.Op, value string, effect change.Effect) change.Change {
	return change.Change{Op: op, Kind: change.Server, Value: value, Path: settings.ServersFile, Effect: effect}
}

// serverChangesBetween describes the step from one .mcp.json to another. It returns nil if either is broken.
func serverChangesBetween(from, to safefile.Content) []change.Change {
	before, err := settings.ParseServers("", from.Data)
	if err != nil {
		return nil
	}
	after, err := settings.ParseServers("", to.Data)
	if err != nil {
		return nil
	}
	var changes []change.Change
	for _, name := range before.Names() {
		if after.Entry(name) == nil {
			changes = append(changes, serverChange(change.Remove, name, change.Narrows))
		}
	}
	for _, name := range after.Names() {
		switch old := before.Entry(name); {
		case old == nil:
			changes = append(changes, serverChange(change.Add, name, change.Widens))
		case serverHash(old) != serverHash(after.Entry(name)):
			changes = append(changes, serverChange(change.Modify, name, change.Widens))
		}
	}
	return changes
}

// removeServers takes out the entries that fleet wrote and that nobody has edited since.
func (r *Role) removeServers() ([]FileChange, error) {
	if len(r.last.Servers) == 0 {
		return nil, nil
	}
	file, err := r.observeServers(false)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.last.Servers)) {
		if serverHash(file.Entry(name)) == r.last.Servers[name] {
			r.Changes = append(r.Changes, serverChange(change.Remove, name, change.Narrows))
			file.set(name, nil)
		}
	}
	next, err := file.render()
	return []FileChange{next}, err
}
