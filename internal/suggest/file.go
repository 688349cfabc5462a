package suggest

import (
	"path"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// privatePath matches a path with a step whose name says that it holds credentials.
var privatePath = lazyregexp.New(`(^|[/@=])(` + strings.Join([]string{
	`\.(ssh|aws|gnupg|kube|docker|azure|netrc|npmrc|pypirc|pgpass|git-credentials|claude|claude\.json|env(\.\w+)?)`,
	`id_(rsa|ecdsa|ed25519)`,
	`etc/g?shadow`,
	`proc/\w+/environ`,
	`\.?credentials(\.\w+)?`,
	`\.config/(gh|gcloud)`,
	`[^/]+\.(pem|p12|pfx|key)`,
}, "|") + `)(/|$)`)

// isPrivatePath reports whether a word names a place where credentials are commonly kept.
func isPrivatePath(word string) bool { return privatePath().MatchString(word) }

var outside = Obstacle{
	"it reaches outside the role's folder",
	"have the agent keep to that folder, or list the other under directories",
}

// forFile returns the rules that could allow a file tool's call, or a file that a command names.
func forFile(set *rule.Set, c rule.Call, byCommand bool) options {
	at := set.Place()
	file := at.Abs(c)
	tool, _ := rule.LookupTool(c.Tool)
	switch {
	case strings.ContainsFunc(file, isHidden):
		return noRule("its path holds an unprintable character", byHand)
	case isPrivatePath(file):
		return options{obstacle: privateFile}
	case set.InWorkingDirectory(file) && (tool.Name == "Edit" || tool.RulesOf == "Edit"):
		return forEdit(file, at)
	case byCommand, tool.Name != "Read":
		return options{obstacle: outside}
	case isNamedLikeAFolder(file), strings.HasPrefix(file, at.Home+"/.") && at.Home != "":
		// A rule for a path covers all that is below it, and a home's hidden folders hold its credentials.
		return options{obstacle: outside}
	}
	return options{exact: rule.ForFile("Read", file, at), kind: "Read", obstacle: outside}
}

func isNamedLikeAFolder(file string) bool {
	ext := strings.TrimRight(path.Ext(strings.TrimPrefix(path.Base(file), ".")), "0123456789")
	return ext == "" || ext == "." || ext == ".d"
}

// sourceExtensions are those of the files that a flat project keeps at its top. Other files there
// configure its tools or instruct its agents, and are allowed one by one.
var sourceExtensions = lazyregexp.New(`^\.(c|cc|cpp|cs|css|go|h|hpp|html|java|kt|php|py|rb|rs|swift|tf|txt)$`)

// forEdit widens a file to the top folder of the project that holds it.
func forEdit(file string, at rule.Place) options {
	o := options{exact: rule.ForFile("Edit", file, at), obstacle: outside}
	rest, inProject := strings.CutPrefix(file, at.Project+"/")
	top, _, inFolder := strings.Cut(rest, "/")
	switch {
	case file == at.Project:
		return noRule("it names the role's folder itself", byHand)
	case !inProject:
		o.wide = rule.ForFolder("Edit", path.Dir(file), at)
		o.needsEvidence = true
	case strings.HasPrefix(top, "."):
		// A hidden folder configures tools, as .github does, which run what it says.
	case top == "node_modules", top == "venv":
		// Installed packages are not under version control, so no review would see a change to them.
	case inFolder:
		o.wide = rule.ForFolder("Edit", path.Join(at.Project, top), at)
	case sourceExtensions().MatchString(path.Ext(top)):
		o.wide = rule.ForExtension("Edit", at.Project, path.Ext(top), at)
		o.needsEvidence = true
	}
	return o
}
