package confine

import (
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// OffLimits lists the places that decide what the roles of a fleet may do. A sandbox hides them, but a writable
// folder overrides that, so no writable folder of a confined role may overlap one of them.
type OffLimits struct {
	// byHolder lists each place under its own path, and under that of every folder above it.
	byHolder map[string][]*offLimitsPlace
	// closedBelow lists by their paths the places in which no folder may be writable.
	closedBelow map[string][]*offLimitsPlace
}

// offLimitsPlace is a folder that commands must neither write nor replace.
type offLimitsPlace struct {
	realPath string
	// description names the place in a message.
	description string
	// owner is the role that the place belongs to. It is nil for the state.
	owner *policy.Role
	// isConfigDir means that the place is the owner's config_dir, which roles may share.
	isConfigDir bool
	// isWorkFolder means that the folders below the place hold the owner's work, which a role may be given.
	isWorkFolder bool
}

// NewOffLimits locates the state directory, and the settings of every role.
func NewOffLimits(stateDir string, roles []*policy.Role) OffLimits {
	var resolver realpath.Cache
	home, _ := os.UserHomeDir() // Without a home, a config_dir under ~ overlaps nothing.
	places := []offLimitsPlace{{realPath: resolver.Of(stateDir), description: "fleet's state"}}
	for _, role := range roles {
		places = append(places, offLimitsPlace{
			realPath:     resolver.Of(role.Dir),
			description:  "the folder of role " + role.Name,
			owner:        role,
			isWorkFolder: true,
		})
		// Either of the two may be a symlink that leads out of the role's folder.
		for _, path := range []string{filepath.Dir(role.SettingsPath()), role.SettingsPath()} {
			places = append(places, offLimitsPlace{
				realPath:    resolver.Of(path),
				description: "the settings of role " + role.Name,
				owner:       role,
			})
		}
		if configDir := (Workspace{Home: home}).Path(role.ConfigDir); filepath.IsAbs(configDir) {
			places = append(places, offLimitsPlace{
				realPath:    resolver.Of(configDir),
				description: "the config_dir of role " + role.Name,
				owner:       role,
				isConfigDir: true,
			})
		}
	}
	offLimits := OffLimits{byHolder: map[string][]*offLimitsPlace{}, closedBelow: map[string][]*offLimitsPlace{}}
	for i, place := range places {
		for _, holder := range selfAndParents(place.realPath) {
			offLimits.byHolder[holder] = append(offLimits.byHolder[holder], &places[i])
		}
		if !place.isWorkFolder {
			offLimits.closedBelow[place.realPath] = append(offLimits.closedBelow[place.realPath], &places[i])
		}
	}
	return offLimits
}

// Overlap is a folder that commands can write, and that is, holds or lies in a place that is off limits.
type Overlap struct {
	Folder string
	// Place describes what commands could change, as in "the folder of role a".
	Place string
}

// OverlapHint is the way out of an [Overlap].
const OverlapHint = "keep the launch folder, confine.write and directories apart from the state and from other roles"

// Overlap finds a writable folder through which the commands of a role could change the state or another role.
func (o OffLimits) Overlap(role *policy.Role, files Filesystem, launchDir string) (Overlap, bool) {
	for _, folder := range append([]string{launchDir}, files.AllowWrite...) {
		for _, place := range o.overlapping(realpath.Of(folder)) {
			if !place.belongsTo(role) {
				return Overlap{Folder: folder, Place: place.description}, true
			}
		}
	}
	return Overlap{}, false
}

// overlapping returns the places that a folder is, holds or lies in.
func (o OffLimits) overlapping(folder string) []*offLimitsPlace {
	places := slices.Clone(o.byHolder[folder])
	for _, parent := range selfAndParents(folder) {
		places = append(places, o.closedBelow[parent]...)
	}
	return places
}

func selfAndParents(path string) []string {
	paths := []string{path}
	for filepath.Dir(path) != path {
		path = filepath.Dir(path)
		paths = append(paths, path)
	}
	return paths
}

// belongsTo reports whether the place is the role's own, which its sandbox guards by itself.
func (p offLimitsPlace) belongsTo(role *policy.Role) bool {
	if p.owner == nil {
		return false
	}
	if p.isConfigDir {
		return p.owner.ConfigDir == role.ConfigDir
	}
	return p.owner.Name == role.Name || p.owner.Dir == role.Dir
}
