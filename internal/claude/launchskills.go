package claude

import (
	"os"
	"path/filepath"

	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// SkillsFolder returns the folder of the role's skills, if a start in another folder is to be given it to read.
// Otherwise it returns "". The start gains nothing that a start in the role's own folder could not read.
func (l Launch) SkillsFolder() string {
	own := realpath.Of(l.Role.Dir)
	folder := realpath.Of(filepath.Join(own, ".claude", "skills"))
	info, err := os.Stat(folder)
	if !l.Elsewhere || err != nil || !info.IsDir() || folder == own || !realpath.Within(own, folder) {
		return ""
	}
	for _, deny := range l.readDeniesInOwnFolder() {
		if path, whole := deny.LiteralPath(rule.Place{}); whole && realpath.Within(path, folder) {
			return ""
		}
	}
	return folder
}

// readDeniesInOwnFolder returns the denies on Read that start at the launch folder, moved to the role's folder.
func (l Launch) readDeniesInOwnFolder() []rule.Rule {
	own := realpath.Of(l.Role.Dir)
	var denies []rule.Rule
	for _, deny := range l.Policy.Deny {
		moved := deny.Reanchored(rule.ProjectAnchor, own).Reanchored(rule.NoAnchor, own)
		if deny.Tool() == "Read" && moved.String() != deny.String() {
			denies = append(denies, moved)
		}
	}
	return denies
}

// showSkills lets the file tools read the files of the role's skills, and not change them.
func (l Launch) showSkills(settings *launchSettings) {
	folder := l.SkillsFolder()
	if folder == "" {
		return
	}
	fromRoot := rule.Place{Project: "/"}
	permissions := &settings.Permissions
	permissions.Allow = append(permissions.Allow, rule.ForFolder("Read", folder, fromRoot))
	permissions.Deny = append(permissions.Deny, rule.ForFolder("Edit", folder, fromRoot))
	permissions.Deny = append(permissions.Deny, l.readDeniesInOwnFolder()...)
}
