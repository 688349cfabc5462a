package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fleet/internal/action"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

// checkDeclaredSecrets finds the ways in which a role could get at a secret of the manifest, its own or not.
func checkDeclaredSecrets(rc *roleChecker) {
	if len(rc.role.Secrets) == 0 || rc.role.Retired {
		return
	}
	allow, runsCode := new(lint.CodeFinder).Find(rc.role.Allow, rc.role.Deny)
	if runsCode && rc.role.Confine == nil {
		checkUnconfinedCode(rc, allow)
	}
	launch := workspaceOf(rc)
	canWrite := action.Writable(rc.role.Policy, launch, rc.user.Owner, os.Environ())
	for _, secret := range rc.role.Secrets {
		checkSecretVariable(rc, secret)
		if source, exposed := launch.ExposedSecretSource(secret, canWrite); exposed {
			const message = "the secret %s comes from %s, which the role could read or replace, so run refuses it"
			rc.report(cause(SecretInReach, rc.role.Pos, message, secret.Name, source).asError().
				hint(confine.ExposedSecretHint))
			continue
		}
		for _, file := range launch.SecretFiles([]policy.Secret{secret}) {
			if !rc.isKeptByOwner(file) {
				checkSecretFile(rc, secret.Name, file)
				if !runsCode && rc.role.Confine == nil {
					checkUncheckedReaders(rc, secret.Name, file)
				}
			}
		}
	}
}

// isKeptByOwner reports whether a file is there and the system keeps the role's user from reading it.
func (rc *roleChecker) isKeptByOwner(file string) bool {
	if rc.manifestOnly {
		return rc.role.User != "" // Only the host knows what another user may read.
	}
	return exists(file) && !rc.may(unixuser.Read, file)
}

// checkUnconfinedCode reports the secrets that code could read which no sandbox holds.
func checkUnconfinedCode(rc *roleChecker, allow rule.Rule) {
	used := rc.role.RunPolicy().UsedSecrets()
	inReach := slices.DeleteFunc(slices.Clone(rc.role.Secrets), func(secret policy.Secret) bool {
		isKept := secret.File != "" && rc.isKeptByOwner(sandboxPath(rc, secret.File))
		return isKept && !slices.Contains(used, secret.Name)
	})
	if len(inReach) == 0 {
		return
	}
	pos := rc.role.Pos
	if _, origin := rc.role.Find(rule.Allow, allow); origin != nil {
		pos = origin.Pos
	}
	const message = "allow %s runs code with no sandbox, and that code can get these secrets: %s"
	rc.report(cause(SecretInReach, pos, message, allow, diag.Names(policy.SecretNames(inReach))).asError().
		hint("give the role confine: true, or run it as a user who cannot read them"))
}

// checkSecretVariable finds an entry of confine.env that covers a secret's variable.
func checkSecretVariable(rc *roleChecker, secret policy.Secret) {
	variable := confine.Environment{secret.Env: ""}
	if secret.Env == "" || rc.role.Confine == nil || len(variable.Withheld(rc.role.Policy)) > 0 {
		return
	}
	for _, entry := range rc.role.Entries.ConfineItems {
		if item := entry.Value; item.Key == policy.ConfineEnv && confine.MatchesVariable(item.Value, secret.Env) {
			const message = "confine.env %s hands the secret %s to commands, in a start without fleet run"
			rc.report(cause(SecretInReach, entry.Origin.Pos, message, item.Value, secret.Name).asError().
				hint("take it out, or list %s under confine.hide_env", secret.Env))
		}
	}
}

// checkSecretFile finds the ways round the denies on a secret's file.
func checkSecretFile(rc *roleChecker, name, file string) {
	if hasHardLinks(file) {
		const message = "%s, which holds the secret %s, has a hard link, and no deny covers that other name"
		rc.report(cause(SecretInReach, inFile(file), message, file, name).hint("replace the file with a copy"))
	}
	if rc.role.Confine != nil {
		checkSecretFolder(rc, name, file)
		return
	}
	search := rule.Call{Tool: "Bash", Input: "grep -r . " + filepath.Dir(file)}
	if rc.rules.Judge(search).Allowed == rule.Yes {
		const message = "the role may search %s with no sandbox, and so read the secret %s"
		rc.report(cause(SecretInReach, rc.role.Pos, message, filepath.Dir(file), name).asError().
			hint("give the role confine: true, or move the file"))
	}
}

// checkUncheckedReaders finds the allows that let a program be given a secret's file. Claude Code applies a deny
// only to the paths of programs that it knows, such as cat, and not to those of gzip or curl.
func checkUncheckedReaders(rc *roleChecker, name, file string) {
	withoutRules := rule.NewSet(nil, nil, nil, rc.rules.Place())
	for _, entry := range rc.role.Entries.Allow {
		allow := entry.Value
		if !allow.IsCommand() {
			continue
		}
		words, hasWildcard := allow.Words()
		call := rule.Call{Tool: "Bash", Input: strings.Join(append(words, hookcmd.Quote(file)), " ")}
		// A command that needs no rule, such as echo, opens no file that Claude Code does not check.
		if !hasWildcard || withoutRules.Judge(call).Allowed == rule.Yes || rc.rules.Judge(call).Allowed != rule.Yes {
			continue
		}
		const message = "allow %s lets a program with no sandbox be given the file of the secret %s"
		rc.report(cause(SecretInReach, entry.Origin.Pos, message, allow, name).
			hint("give the role confine: true, or allow only the exact commands that it needs"))
	}
}

// checkSecretFolder finds a secret's file whose folder confined commands can see.
func checkSecretFolder(rc *roleChecker, name, file string) {
	const hint = "move the file to a folder of its own, which nothing under confine or directories names"
	folder, canHide := confine.SecretFolder(file)
	if !canHide {
		const message = "the sandbox cannot hide %s, so a command can read the secret %s once its file is replaced"
		rc.report(cause(SecretInReach, rc.role.Pos, message, folder, name).hint(hint))
	}
	for _, open := range openPaths(rc) {
		if realpath.Within(folder, open.path) && realpath.Within(open.path, file) {
			const message = "%s opens the place of the secret %s to commands"
			rc.report(cause(SecretInReach, open.pos, message, open.label, name).asError().hint(hint))
		}
	}
}

func hasHardLinks(file string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(file, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Nlink > 1
}
