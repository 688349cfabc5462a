package importer

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/credential"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// subcommands stand between a launcher and its package.
const subcommands = `dlx|exec|run|tool|x`

// No pattern recognises every token, so these describe the text that is safe to copy.
var (
	// variableReference is filled in by Claude Code. One with a default value does not match.
	variableReference = lazyregexp.New(`\$\{[A-Za-z_]\w*\}`)
	onlyReference     = lazyregexp.New(`^((Bearer|Basic|Token|token) )?` + variableReference().String() + `$`)
	// wordSeparators stand between the words of a path, an option, a package's name or an address.
	wordSeparators = lazyregexp.New(`[-_./:@=,~ ]+`)
	// ordinaryWord is a word in one case or with a capital, perhaps with a version, or else a short number.
	ordinaryWord = lazyregexp.New(`^([A-Z]?[a-z]{1,20}\d?|[A-Z]{1,12}\d?|[a-z]\d[a-z]|\d{0,5})$`)
	// harmlessName ends in a word that says what an option or a variable holds. Under any other name,
	// even an ordinary word could be a password.
	harmlessName = lazyregexp.New(`(?i)(^|[-_])(branch|config|debug|dir|directory|env|file|format|from|home|host|` +
		`lang|level|mode|name|path|port|project|region|repo|repository|root|timeout|transport|tz|url|version)$`)
	// takesNoValue matches the options of launchers that are followed by a package, a module or an image.
	takesNoValue = lazyregexp.New(`^(-y|--yes|-m|-i|--rm|--)$`)
	// userAndPassword matches the start of an address such as ann:swordfish@db.
	userAndPassword = lazyregexp.New(`:[^/@]+@`)
	// selfEvident matches an argument whose form says what it is: a long option, a short one with no value attached,
	// a setting, a path, an address, a script, a package with a scope, or a usual subcommand.
	selfEvident = lazyregexp.New(`^(--.*|-[A-Za-z]|-it|-jar|.+=.*|(\.{1,2}|~|\$\{\w+\})?/.*|\.{1,2}|[a-z]+://.*|` +
		`.+\.([cm]?[jt]s|py|rb|sh|php|jar|dll|json|ya?ml|toml)|@[^/]+/.+|` +
		subcommands + `|mcp|serve|server|start|stdio)$`)
	// packageLauncher matches the programs whose first operand, after any subcommand, is a package or an image.
	packageLauncher = lazyregexp.New(`^(npx|npm|pnpm|pnpx|yarn|bunx?|deno|uvx?|pipx|python[\d.]*|go|docker|podman)$`)
	subcommand      = lazyregexp.New(`^(` + subcommands + `)$`)
	// webAddress finds the path of an address.
	webAddress = lazyregexp.New(`://[^/]*(/.*)`)
	// usualEndpoint matches the paths at which servers commonly listen. Any other word in one could be a key.
	usualEndpoint = lazyregexp.New(`^(/(api|http|mcp|messages|sse|stream|v\d+|\$\{\w+\})?)*$`)
)

// partWithPossibleToken names a part of the server that is not plainly free of tokens, or returns "".
// It never returns a value.
func partWithPossibleToken(server policy.Server) string {
	if !isPlainCommand(server.Command) {
		return "its command"
	}
	if !isPlainText(server.URL) || strings.Contains(server.URL, "@") {
		return "its URL"
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		if !isPlainValue(name, server.Env[name]) {
			return "its variable " + name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
		if !onlyReference().MatchString(server.Headers[name]) {
			return "its header " + name
		}
	}
	return ""
}

func isPlainCommand(command []string) bool {
	for i, argument := range command {
		// The program's own path is no place for a token, and often has a hash in it.
		if i == 0 && !strings.Contains(argument, " ") {
			continue
		}
		if onlyReference().MatchString(argument) {
			continue
		}
		name, value, _ := strings.Cut(argument, "=")
		if value != "" && !isPlainValue(name, value) {
			return false
		}
		if i > 0 && couldBeValueOf(command[i-1], argument) && !isPlainValue(command[i-1], argument) {
			return false
		}
		// An argument with a space could be a whole command line, whose options are not judged here.
		if !isPlainText(argument) || strings.Contains(argument, " ") {
			return false
		}
	}
	if hasLoneWord(command) {
		return false
	}
	return !credential.In(variableReference().ReplaceAllLiteralString(strings.Join(command, " "), "$X"))
}

// hasLoneWord reports whether the command has an argument that neither its form nor its place explains.
// Such an argument could be a password, however ordinary it looks.
func hasLoneWord(command []string) bool {
	awaitsPackage := len(command) > 0 && packageLauncher().MatchString(filepath.Base(command[0]))
	for i := 1; i < len(command); i++ {
		argument := command[i]
		switch {
		case couldBeValueOf(command[i-1], argument) && !strings.Contains(command[i-1], "="):
			// It is judged by the name of its option.
		case awaitsPackage && !strings.HasPrefix(argument, "-"):
			awaitsPackage = subcommand().MatchString(argument)
		case argument != "" && !selfEvident().MatchString(argument) && !onlyReference().MatchString(argument):
			return true
		}
	}
	return false
}

// couldBeValueOf reports whether argument could be the value of the argument before it.
func couldBeValueOf(previous, argument string) bool {
	if !strings.HasPrefix(previous, "-") || takesNoValue().MatchString(previous) {
		return false
	}
	return namesCredential(previous) || !strings.HasPrefix(argument, "-")
}

// isPlainValue reports whether the value of an option or a variable is safe to copy.
func isPlainValue(name, value string) bool {
	if value == "" || onlyReference().MatchString(value) {
		return true
	}
	isPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./")
	return (isPath || harmlessName().MatchString(name)) && !namesCredential(name) && isPlainText(value)
}

// namesCredential is like credential.IsName, but also takes a single word such as that of --key.
func namesCredential(option string) bool {
	return credential.IsName("option_" + option)
}

func isPlainText(text string) bool {
	if credential.In(text) || userAndPassword().MatchString(text) {
		return false
	}
	found := webAddress().FindStringSubmatch(text)
	if found != nil && !strings.HasPrefix(text, "file:///") && !usualEndpoint().MatchString(found[1]) {
		return false
	}
	for _, word := range wordSeparators().Split(variableReference().ReplaceAllString(text, ""), -1) {
		if !ordinaryWord().MatchString(word) {
			return false
		}
	}
	return true
}
