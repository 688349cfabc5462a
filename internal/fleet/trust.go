package fleet

import (
	"context"
	"os"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

// TrustedProject is one project in one user's state. Programs rely on every field.
type TrustedProject struct {
	Path  string   `json:"path"`
	File  string   `json:"file"`
	Roles []string `json:"roles"`
	// Repository means that more than the roles' own folders is trusted.
	Repository bool   `json:"repository"`
	Changed    bool   `json:"changed"`
	Error      string `json:"error"`

	user claude.User
}

// Trust marks the folder of each selected role as trusted in its user's Claude Code
// state. The projects are worth showing even beside an error.
func Trust(ctx context.Context, f *Fleet) ([]*TrustedProject, error) {
	projects, failures := projectsOf(f.Roles)
	byUser := map[claude.User][]*TrustedProject{}
	for _, p := range projects {
		byUser[p.user] = append(byUser[p.user], p)
	}
	for user, theirs := range byUser {
		if err := trustAll(ctx, user, theirs); err != nil {
			failures = multierror.Append(failures, err)
			for _, p := range theirs {
				p.Changed = false
				p.Error = err.Error()
			}
		}
	}
	return projects, failures.ErrorOrNil()
}

// projectsOf groups roles by what has to be trusted for them, and by whom.
func projectsOf(roles []*policy.Role) (projects []*TrustedProject, failures *multierror.Error) {
	projects = []*TrustedProject{}
	for _, role := range roles {
		user, err := trustingUser(role)
		if err != nil {
			failures = multierror.Append(failures, err)
			continue
		}
		path := claude.Project(role.Dir)
		i := slices.IndexFunc(projects, func(p *TrustedProject) bool { return p.Path == path && p.user == user })
		if i < 0 {
			i = len(projects)
			projects = append(projects, &TrustedProject{Path: path, File: user.StatePath(), user: user})
		}
		projects[i].Roles = append(projects[i].Roles, role.Name)
		projects[i].Repository = projects[i].Repository || git.Root(realpath.Of(role.Dir)) != ""
	}
	return projects, failures
}

func trustingUser(role *policy.Role) (claude.User, error) {
	// Where a folder is decides what is trusted, and until it exists that can change.
	if _, err := os.Stat(role.Dir); err != nil {
		return claude.User{}, diag.Errorf("%s: %w", role.Name, err).Hintf("run fleet sync first")
	}
	user, err := claude.UserOf(role)
	if err == nil && !user.IsSelf() && !unixuser.IsRoot() {
		err = diag.Errorf("%s runs as another user (uid %d)", role.Name, user.UID).
			Hintf("run fleet as that user, or as root")
	}
	return user, err
}

// trustAll writes the user's state once, and only if something is not trusted yet.
func trustAll(ctx context.Context, user claude.User, projects []*TrustedProject) error {
	state, err := user.ReadState()
	if err != nil {
		return err
	}
	var paths []string
	for _, p := range projects {
		p.Changed = !state.Projects[p.Path].Trusted
		if p.Changed {
			paths = append(paths, p.Path)
		}
	}
	if paths == nil {
		return nil
	}
	return user.Trust(ctx, paths)
}
