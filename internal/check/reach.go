package check

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
	"fleet/internal/system/realpath"
)

// credentialPlaces are where well-known programs keep a user's credentials.
var credentialPlaces = []string{
	"~/.aws", "~/.azure", "~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.claude.json",
	"~/.claude/.credentials.json", "~/.config/gcloud", "~/.config/gh", "~/.config/git/credentials",
	"~/.docker/config.json", "~/.gem/credentials", "~/.git-credentials", "~/.gnupg", "~/.gradle/gradle.properties",
	"~/.kube", "~/.local/share/keyrings", "~/.m2/settings.xml", "~/.netrc", "~/.npmrc", "~/.password-store",
	"~/.pgpass", "~/.pypirc", "~/.ssh", "~/.terraform.d/credentials.tfrc.json", "~/.vault-token",
}

// programPlaces hold programs, or settings that name programs, which later run outside any sandbox.
var programPlaces = []string{
	"/etc", "/usr/bin", "/usr/local/bin", "~/.bash_profile", "~/.bashrc", "~/.cargo/bin", "~/.claude",
	"~/.config/git", "~/.config/systemd", "~/.gitconfig", "~/.local/bin", "~/.profile", "~/.zshrc", "~/bin", "~/go/bin",
}

// openPath is a path that the manifest opens to a confined role's commands.
type openPath struct {
	// label is the key and the value as the manifest has them, such as "confine.read ~/notes".
	label string
	// path is where the value really leads.
	path     string
	pos      diag.Pos
	writable bool
	// private is false for a folder that the role only writes outside the home, such as a cache.
	private bool
}

// checkReach finds what code in a confined role could really get at. Its rules do not bind such code,
// so these findings take the place of runs-anything.
func checkReach(rc *roleChecker) {
	if rc.role.Confine == nil {
		return
	}
	checkWritableDirectories(rc)
	if _, runsCode := new(lint.CodeFinder).Find(rc.role.Allow, rc.role.Deny); !runsCode {
		return
	}
	opened := openPaths(rc)
	for _, open := range opened {
		checkOpenPath(rc, open)
	}
	checkDataCanLeave(rc, opened)
	checkUnixSockets(rc)
}

// openPaths returns what is open besides the launch folder. It leaves out an entry of confine for
// the whole home or file system, which has its own finding.
func openPaths(rc *roleChecker) []openPath {
	var opened []openPath
	for _, entry := range rc.role.Entries.ConfineItems {
		item := entry.Value
		writable := item.Key == policy.ConfineWrite
		if (!writable && item.Key != policy.ConfineRead) || isEverything(item.Value) {
			continue
		}
		path := sandboxPath(rc, item.Value)
		opened = append(opened, openPath{
			label: "confine." + item.String(), path: path, pos: entry.Origin.Pos,
			writable: writable,
			private:  !writable || realpath.Within(sandboxPath(rc, confine.Home), path),
		})
	}
	for _, entry := range rc.role.Entries.Directories {
		path := sandboxPath(rc, entry.Value)
		opened = append(opened, openPath{
			label: "directories " + entry.Value, path: path, pos: entry.Origin.Pos,
			writable: !isReadOnly(rc, entry.Value),
			private:  true,
		})
	}
	return slices.DeleteFunc(opened, func(open openPath) bool { return realpath.Within(rc.dir, open.path) })
}

// sandboxPath returns where a path of the manifest really leads.
func sandboxPath(rc *roleChecker, path string) string {
	return rc.reader.RealPath(workspaceOf(rc).Path(path))
}

// isReadOnly reports whether a deny keeps commands from writing in a folder of the manifest.
func isReadOnly(rc *roleChecker, dir string) bool {
	return confine.IsReadOnly(rc.role.Policy, rc.rules.Place(), workspaceOf(rc).Path(dir))
}

// checkUnixSockets finds a role whose code can ask programs outside the sandbox to work for it.
func checkUnixSockets(rc *roleChecker) {
	for _, entry := range rc.role.Entries.ConfineItems {
		if entry.Value == policy.UnixSockets {
			const message = "confine.unix_sockets lets commands connect to any socket that they can see, " +
				"and a program such as Docker then works for them outside the sandbox"
			rc.report(cause(SandboxLoose, entry.Origin.Pos, message).
				hint("remove it, or accept %s if the role's user can open no such socket", SandboxLoose))
		}
	}
}

// checkWritableDirectories finds a folder that the manifest seems to open only for reading.
func checkWritableDirectories(rc *roleChecker) {
	for _, entry := range rc.role.Entries.Directories {
		dir := sandboxPath(rc, entry.Value)
		holdsDir := func(path string) bool { return realpath.Within(sandboxPath(rc, path), dir) }
		isListed := holdsDir(".") || slices.ContainsFunc(rc.role.Confine.List(policy.ConfineWrite), holdsDir)
		edits := rule.ForFolder("Edit", workspaceOf(rc).Path(entry.Value), rc.rules.Place())
		if isListed || rc.covers(rule.Allow, edits) || isReadOnly(rc, entry.Value) {
			continue
		}
		const message = "directories lets commands write all of %s, though no rule allows such an edit"
		rc.report(cause(SandboxLoose, entry.Origin.Pos, message, entry.Value).
			hint("to make it read-only, deny %s; or, if commands are meant to write there, list it under confine.write",
				edits))
	}
}

// checkOpenPath finds a path that holds credentials, or that is too wide to be writable.
func checkOpenPath(rc *roleChecker, open openPath) {
	if places := credentialsIn(rc, open); len(places) > 0 {
		const message = "%s lets any program that a command starts read credentials in %s"
		rc.report(cause(SecretInReach, open.pos, message, open.label, diag.Names(places)).
			hint("open only the folders that the role needs, or list the credentials under confine.hide"))
	}
	if !open.writable {
		return
	}
	if why := whyTooWide(rc, open); why != "" {
		rc.report(cause(SandboxLoose, open.pos, "%s lets commands write %s", open.label, why).
			hint("name a folder that only this role uses; confine.toolchains gives it caches of its own"))
	}
}

// credentialsIn returns the well-known places of credentials that a path opens, whether or not they exist here.
func credentialsIn(rc *roleChecker, open openPath) []string {
	return slices.DeleteFunc(slices.Clone(credentialPlaces), func(place string) bool {
		path := sandboxPath(rc, place)
		if realpath.Within(path, open.path) {
			// The narrower path wins in the sandbox, so no deny helps.
			return filepath.Base(open.path) == "known_hosts"
		}
		return !realpath.Within(open.path, path) || isHidden(rc, open, path)
	})
}

// isHidden reports whether the sandbox hides path by an entry that is narrower than the one that opens it.
func isHidden(rc *roleChecker, open openPath, path string) bool {
	hidden := slices.Clone(rc.role.Confine.List(policy.ConfineHide))
	for _, deny := range rc.role.Deny {
		if literal, whole := deny.LiteralPath(rc.rules.Place()); whole && deny.Tool() == "Read" && !deny.CarvesOut() {
			hidden = append(hidden, literal)
		}
	}
	return slices.ContainsFunc(hidden, func(entry string) bool {
		entry = sandboxPath(rc, entry)
		return realpath.Within(entry, path) && !realpath.Within(entry, open.path)
	})
}

// whyTooWide says what a writable path holds that is not the role's own, or returns "".
func whyTooWide(rc *roleChecker, open openPath) string {
	if realpath.Within(open.path, sandboxPath(rc, confine.Home)) {
		return "the whole home"
	}
	for _, place := range programPlaces {
		if realpath.Within(open.path, sandboxPath(rc, place)) {
			return place + ", from which programs run outside the sandbox"
		}
	}
	if strings.Count(open.path, "/") == 1 || open.path == sandboxPath(rc, "~/.cache") {
		return "a folder that other programs share"
	}
	return ""
}

// checkDataCanLeave finds a role whose code can both read private data and reach a host. The launch folder
// does not count, since every role has one.
func checkDataCanLeave(rc *roleChecker, opened []openPath) {
	hosts := confine.Hosts(rc.role.Policy)
	if len(hosts) == 0 {
		return
	}
	for _, open := range opened {
		if !open.private {
			continue
		}
		const message = "any program that a command starts can read what %s opens, and send it to %s"
		rc.report(cause(DataCanLeave, open.pos, message, open.label, diag.Names(hosts)).
			hint("give the data and the hosts to different roles, or accept %s if nothing there is private",
				DataCanLeave))
	}
}
