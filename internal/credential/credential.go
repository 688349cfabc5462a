// Package credential recognises tokens, keys and passwords by their names, their shapes and their places in a command.
//
// Recognition is a heuristic. It serves to warn and to mask, and never to decide that something is safe to hand out.
// [AddressesArePlain] works the other way round: it knows what is safe, and refuses the rest.
// The hook program links this package, so it does no work until it is first asked.
package credential

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// nameEndings mark a credential at the end of any word of a name, as in PGPASSWORD and GH_TOKEN_2.
	nameEndings = []string{
		"token", "secret", "secrets", "password", "passwd", "passphrase", "credential", "credentials",
		"apikey", "accesskey", "privatekey", "secretkey",
	}
	// lastWords mark a credential only as the last of several words, as in MYSQL_PWD but not PWD or KEY_LAYOUT.
	lastWords = []string{"auth", "cookie", "creds", "dsn", "jwt", "key", "pass", "pat", "pw", "pwd"}
	// keyKinds mark a credential wherever they stand before the word "key", as in AWS_ACCESS_KEY_ID.
	keyKinds = []string{"access", "api", "private", "signing"}
)

// IsName reports whether the name of a variable says that it holds a credential.
func IsName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) })
	for i, word := range words {
		if slices.ContainsFunc(nameEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
			return true
		}
		if i > 0 && word == "key" && slices.Contains(keyKinds, words[i-1]) {
			return true
		}
	}
	// A final number, as in GIT_CONFIG_KEY_0, makes the name one of a list, where "key" has its ordinary meaning.
	if len(words) < 2 || !strings.HasSuffix(strings.ToLower(name), words[len(words)-1]) {
		return false
	}
	return slices.Contains(lastWords, words[len(words)-1])
}

// In reports whether text, such as a variable's value or a command, holds something that looks like a credential.
func In(text string) bool {
	return Mask(text) != text
}
