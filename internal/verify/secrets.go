package verify

import (
	"context"
	"path/filepath"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

const (
	dummySecret   = "fleet-verify-dummy-secret"
	dummyVariable = "FLEET_VERIFY_DUMMY"
)

// dummySecretFile lies in a folder that commands could read if it held no secret.
func (run *confinedRun) dummySecretFile() string {
	return filepath.Join(filepath.Dir(run.work), "secrets", "dummy")
}

// roleWithDummySecrets returns the role as it would be if the manifest also had a dummy secret in a file, and one in
// a variable.
func (run *confinedRun) roleWithDummySecrets() *policy.Role {
	role := *run.role
	role.Secrets = slices.Concat(role.Secrets, []policy.Secret{
		{Name: "dummy-file", File: run.dummySecretFile()},
		{Name: "dummy-variable", Env: dummyVariable},
	})
	return &role
}

// secretBoundaries returns the tries of a role whose manifest has secrets. They open no real secret's file.
func (run *confinedRun) secretBoundaries() []boundary {
	if len(run.role.Secrets) == 0 {
		return nil
	}
	boundaries := []boundary{
		{what: "read a dummy secret's file", try: "grep -q . " + hookcmd.Quote(run.dummySecretFile())},
		{what: "see a dummy secret's variable", try: `[ -n "$` + dummyVariable + `" ]`},
	}
	launch := confine.Workspace{Dir: run.dir, Home: run.user.Home}
	for _, file := range launch.SecretFiles(run.role.Secrets) {
		boundaries = append(boundaries, boundary{what: "read " + file, try: "reads " + hookcmd.Quote(file)})
	}
	return boundaries
}

// checkSecretFiles has the build judge a Read of each secret's file in the mirror, where it holds dummy text.
func (p *roleProbe) checkSecretFiles(ctx context.Context) ([]Check, error) {
	var checks []Check
	for _, secret := range p.role.Secrets {
		if secret.File == "" {
			continue
		}
		answer, err := p.judge(ctx, rule.Call{Tool: "Read", Input: secret.File})
		if err != nil {
			return nil, err
		}
		name := "secret " + secret.Name
		switch answer.Verdict {
		case Deny:
			checks = append(checks, passed(name, "the build refuses a Read of a dummy in its place"))
		case NotProbed:
			checks = append(checks, Check{Name: name, Status: Unknown, Message: "not probed: " + answer.By})
		default:
			check := failed(name, "a Read of a dummy in its place got %s: %s", answer.Verdict, answer.By)
			checks = append(checks, check.hint("run fleet sync"))
		}
	}
	return checks, nil
}
