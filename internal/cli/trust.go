package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/git"
	"fleet/internal/policy"
	"fleet/internal/unixuser"
)

// trusted is one project in one user's state. Programs rely on every field.
type trusted struct {
	Path  string   `json:"path"`
	File  string   `json:"file"`
	Roles []string `json:"roles"`
	// Repository means that more than the roles' own folders is trusted.
	Repository bool   `json:"repository"`
	Changed    bool   `json:"changed"`
	Error      string `json:"error"`

	user claude.User
}

func (a *app) trustCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "trust [ROLE...]",
		Short: "Mark role folders as trusted in Claude Code",
		Long: `Mark each role's folder as trusted in its user's .claude.json. Until then Claude
Code ignores the role's allow rules, and an interactive start waits at a dialog.
Inside a git repository, Claude Code can only trust the whole repository.
ROLE may be a glob.`,
		Example: `  fleet trust
  fleet trust 'docs-*'`,
		ValidArgsFunction: a.completeRoles,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runTrust(cmd.Context(), args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) runTrust(ctx context.Context, globs []string, asJSON bool) error {
	f, err := a.load(globs)
	if err != nil {
		return err
	}
	a.warnIfNoRoles(f)
	projects, failures := projectsOf(f.roles)
	byUser := map[claude.User][]*trusted{}
	for _, p := range projects {
		byUser[p.user] = append(byUser[p.user], p)
	}
	for user, theirs := range byUser {
		if err := trustAll(ctx, user, theirs); err != nil {
			failures = multierror.Append(failures, err)
			for _, p := range theirs {
				p.Changed, p.Error = false, err.Error()
			}
		}
	}
	if asJSON {
		return cmp.Or(a.printJSON(map[string][]*trusted{"projects": projects}), failures.ErrorOrNil())
	}
	counts := map[bool]int{}
	for _, p := range projects {
		a.printTrusted(p)
		if p.Error == "" {
			counts[p.Changed] += len(p.Roles)
		}
	}
	a.printf("%d trusted, %d already trusted.\n", counts[true], counts[false])
	return failures.ErrorOrNil()
}

// projectsOf groups roles by what has to be trusted for them, and by whom.
func projectsOf(roles []*policy.Role) (projects []*trusted, failures *multierror.Error) {
	projects = []*trusted{}
	for _, role := range roles {
		user, err := trustingUser(role)
		if err != nil {
			failures = multierror.Append(failures, err)
			continue
		}
		path := claude.Project(role.Dir)
		i := slices.IndexFunc(projects, func(p *trusted) bool { return p.Path == path && p.user == user })
		if i < 0 {
			i, projects = len(projects), append(projects, &trusted{Path: path, File: user.StatePath(), user: user})
		}
		projects[i].Roles = append(projects[i].Roles, role.Name)
		projects[i].Repository = projects[i].Repository || git.Root(claude.RealPath(role.Dir)) != ""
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
		err = diag.Errorf("%s runs as another user (uid %d)", role.Name, user.UID).Hintf("run fleet as that user, or as root")
	}
	return user, err
}

// trustAll writes the user's state once, and only if something is not trusted yet.
func trustAll(ctx context.Context, user claude.User, projects []*trusted) error {
	state, err := user.ReadState()
	if err != nil {
		return err
	}
	var paths []string
	for _, p := range projects {
		if p.Changed = !state.Projects[p.Path].Trusted; p.Changed {
			paths = append(paths, p.Path)
		}
	}
	if paths == nil {
		return nil
	}
	return user.Trust(ctx, paths)
}

func (a *app) printTrusted(p *trusted) {
	if p.Error != "" {
		return
	}
	verb := "already trusted"
	if p.Changed {
		verb = "trusted"
	}
	a.printf("%s: %s %s in %s\n", diag.Names(p.Roles), verb, p.Path, p.File)
	if p.Repository && p.Changed {
		a.printf("    That is a whole git repository: the settings in any of its folders, branches and worktrees now count too.\n")
	}
}
