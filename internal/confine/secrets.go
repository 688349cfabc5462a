package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// neededFolders are those, below the top of the file system, without which commands would not work.
var neededFolders = []string{"/etc/ssl", "/etc/pki", "/usr/*", "/usr/local/*", "/var/lib", "/var/tmp", "/private/*"}

// SecretDenies returns the rules that close a secret's file to the file tools.
func SecretDenies(file string) []rule.Rule {
	return []rule.Rule{ReadDeny(file), rule.ForPath("Edit", file)}
}

// SecretFolder returns the folder that the sandbox hides with a secret's file, and whether there is one.
// A hidden file becomes readable when it is replaced by rename, and one in a hidden folder does not.
func SecretFolder(file string) (string, bool) {
	folder := filepath.Dir(file)
	isSystems := slices.ContainsFunc(neededFolders, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, folder) // The patterns are well formed.
		return matched
	})
	return folder, !isSystems && (startsAtHome(folder) || strings.Count(folder, "/") > 1)
}

// SecretFiles returns the file of each secret that has one and, where that is a link, the file that it leads to.
func (w Workspace) SecretFiles(secrets []policy.Secret) []string {
	var files []string
	for _, secret := range secrets {
		if secret.File == "" {
			continue
		}
		file := w.Path(secret.File)
		files = append(files, file)
		if filepath.IsAbs(file) {
			files = append(files, realpath.Of(file))
		}
	}
	return slices.Compact(files)
}

// HiddenForSecrets returns what the sandbox hides for the secrets' sake: their files, and the folders of those.
func (w Workspace) HiddenForSecrets(secrets []policy.Secret) []string {
	var paths []string
	for _, secret := range secrets {
		hiddenFolder := ""
		for _, file := range w.SecretFiles([]policy.Secret{secret}) {
			// Kubernetes rotates a secret by pointing its link at a new subfolder, which must not need a sync.
			if realpath.Within(hiddenFolder, file) {
				continue
			}
			paths = append(paths, file)
			if folder, canHide := SecretFolder(file); canHide {
				paths = append(paths, folder)
				hiddenFolder = folder
			}
		}
	}
	return paths
}

// secretVariables returns the variables that hold secrets.
func secretVariables(secrets []policy.Secret) []string {
	var names []string
	for _, secret := range secrets {
		if secret.Env != "" {
			names = append(names, secret.Env)
		}
	}
	return names
}

// hiddenSecretVariables returns the secrets' variables that the role does not ask for. Only a plain start has any.
func (s Site) hiddenSecretVariables(p policy.Policy) []string {
	return slices.DeleteFunc(slices.Clone(s.SecretVariables), func(name string) bool { return asksFor(p, name) })
}

// ExposedSecretHint is the way out of what [Workspace.ExposedSecretSource] and [Workspace.ExposedProgram] find.
const ExposedSecretHint = "keep it outside the launch folder, confine.write, directories and what the role may edit"

// ExposedSecretSource finds a secret's file, program or script that a role could change or replace.
func (w Workspace) ExposedSecretSource(secret policy.Secret, canWrite func(path string) bool) (string, bool) {
	if len(secret.Command) > 0 {
		return w.ExposedProgram(secret.Command, canWrite)
	}
	return w.firstExposed(w.SecretFiles([]policy.Secret{secret}), canWrite)
}

// ExposedProgram finds a program or script that a role could change or replace, in a command that starts at the top
// of the file system.
func (w Workspace) ExposedProgram(command []string, canWrite func(path string) bool) (string, bool) {
	programs := ProgramsOfArgs(command[0], command[1:])
	if program, err := exec.LookPath(command[0]); err == nil {
		programs = append(programs, program)
	}
	return w.firstExposed(Workspace{Dir: "/", Home: w.Home}.paths(programs), canWrite)
}

// firstExposed looks at each folder on the way to a path too. The launch folder counts in every role, since
// a stranger may have filled it, and since searching it needs no rule.
func (w Workspace) firstExposed(paths []string, canWrite func(path string) bool) (string, bool) {
	isExposed := func(step string) bool {
		path := realpath.Of(step)
		return realpath.Within(realpath.Of(w.Dir), path) || canWrite(path)
	}
	for _, path := range paths {
		folders := slices.DeleteFunc(selfAndParents(filepath.Dir(path)), func(folder string) bool {
			_, err := os.Lstat(folder)
			return err != nil
		})
		if isExposed(path) || slices.ContainsFunc(folders, isExposed) {
			return path, true
		}
	}
	return "", false
}
