package fleet

import (
	"context"
	"fmt"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/secret"
)

// declaredSecrets returns the secrets of the last sync and those of the manifest. Both are hidden,
// though only the first kind is ever given to an action or a server.
func (r *Run) declaredSecrets() []policy.Secret {
	return slices.Concat(r.extras.Run.Secrets, r.Role.Secrets)
}

// takeSecretVariables takes every secret's variable out of the environment, before Claude Code or any helper starts.
func (r *Run) takeSecretVariables(context.Context) error {
	r.secretVariables = secret.TakeVariables(r.declaredSecrets())
	return nil
}

// closeSecretFiles also closes each secret's file where it really is. The role's own denies name it
// as the manifest does, and that may be through a link.
func (r *Run) closeSecretFiles(context.Context) error {
	workspace := r.bareWorkspace()
	for _, file := range workspace.SecretFiles(r.declaredSecrets()) {
		for _, deny := range confine.SecretDenies(file) {
			if !slices.Contains(r.Policy.Deny, deny) && !slices.Contains(r.Args.Denies, deny) {
				r.Args.Denies = append(r.Args.Denies, deny)
			}
		}
	}
	if r.Policy.Confine == nil {
		return nil
	}
	hidden := workspace.HiddenForSecrets(r.declaredSecrets())
	if i := slices.IndexFunc(hidden, confine.HasWildcard); i >= 0 {
		return diag.Errorf("the sandbox cannot hide %s, so %s was not started", hidden[i], r.Role.Name).
			Hintf("move the secret to a path with no *, ? or brackets")
	}
	site := *r.site
	site.Hidden = slices.Concat(site.Hidden, hidden)
	r.site = &site
	return nil
}

// requireSafeSecrets refuses a run that could change a secret's source. That goes for another role's secret too.
func (r *Run) requireSafeSecrets(context.Context) error {
	declared := r.declaredSecrets()
	if len(declared) == 0 {
		return nil
	}
	workspace := r.bareWorkspace()
	canWrite := r.writeTest()
	for _, each := range declared {
		if source, exposed := workspace.ExposedSecretSource(each, canWrite); exposed {
			const message = "the secret %s comes from %s, which %s could read or replace, so it was not started"
			return diag.Errorf(message, each.Name, source, r.Role.Name).Hintf(confine.ExposedSecretHint)
		}
	}
	return nil
}

// secretsToSearchFor returns the run's own secrets, and the others that it can read now. A secret may have been
// declared or rotated since the run began.
func (r *Run) secretsToSearchFor(ctx context.Context) (secret.Values, error) {
	synced, err := r.syncedExtras()
	if err != nil {
		return secret.Values{}, err
	}
	if err := secret.CloseProcess(); err != nil {
		return secret.Values{}, fmt.Errorf("cannot keep fleet's memory private: %w", err)
	}
	origin := secret.Origin{Home: r.User.Home, Variables: r.secretVariables}
	declared := slices.Concat(r.declaredSecrets(), synced.Run.Secrets)
	return r.secrets.With(secret.ReadForSearch(ctx, declared, origin)), nil
}

// readSecrets reads the secrets that the role's actions and servers name. A dry run reads none.
func (r *Run) readSecrets(ctx context.Context) error {
	var wanted []policy.Secret
	for _, name := range r.extras.Run.UsedSecrets() {
		source := policy.FindSecret(r.extras.Run.Secrets, name)
		if source == nil {
			return diag.Errorf("the secret %s has not been synced, so %s was not started", name, r.Role.Name).
				Hintf("read fleet diff %s, then run fleet sync %[1]s", r.Role.Name)
		}
		wanted = append(wanted, *source)
	}
	if r.options.DryRun || len(wanted)+len(r.secretVariables) == 0 {
		return nil
	}
	if err := secret.CloseProcess(); err != nil {
		return diag.Errorf("cannot keep fleet's memory private, so %s was not started: %w", r.Role.Name, err)
	}
	values, err := secret.Read(ctx, wanted, secret.Origin{Home: r.User.Home, Variables: r.secretVariables})
	if err != nil {
		return diag.Errorf("%s was not started: %w", r.Role.Name, err).Hintf("%s", diag.HintOf(err))
	}
	r.secrets = values
	return nil
}
