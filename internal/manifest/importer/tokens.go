package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/credential"
	"fleet/internal/policy"
)

// No pattern recognises every token, so these describe the text that is safe to copy.
var (
	// variableReference is filled in by Claude Code. One with a default value does not match.
	variableReference = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
	onlyReference     = regexp.MustCompile(`^((Bearer|Basic|Token|token) )?` + variableReference.String() + `$`)
	// wordSeparators stand between the words of a path, an option, a package's name or an address.
	wordSeparators = regexp.MustCompile(`[-_./:@=,~ ]+`)
	// ordinaryWord is a word in one case or with a capital, perhaps with a version, or else a short number.
	ordinaryWord = regexp.MustCompile(`^([A-Z]?[a-z]{1,20}\d?|[A-Z]{1,12}\d?|[a-z]\d[a-z]|\d{0,5})$`)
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
		value := server.Env[name]
		if !onlyReference.MatchString(value) && (credential.IsName(name) || !isPlainText(value)) {
			return "its variable " + name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
		if !onlyReference.MatchString(server.Headers[name]) {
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
		if onlyReference.MatchString(argument) {
			continue
		}
		name, value, _ := strings.Cut(argument, "=")
		if value != "" && namesCredential(name) && !onlyReference.MatchString(value) {
			return false
		}
		if i > 0 && strings.HasPrefix(command[i-1], "-") && namesCredential(command[i-1]) {
			return false
		}
		if !isPlainText(argument) {
			return false
		}
	}
	return !credential.In(variableReference.ReplaceAllLiteralString(strings.Join(command, " "), "$X"))
}

// namesCredential is like credential.IsName, but also takes a single word such as that of --key.
func namesCredential(option string) bool {
	return credential.IsName("option_" + option)
}

func isPlainText(text string) bool {
	if credential.In(text) {
		return false
	}
	for _, word := range wordSeparators.Split(variableReference.ReplaceAllString(text, ""), -1) {
		if !ordinaryWord.MatchString(word) {
			return false
		}
	}
	return true
}
