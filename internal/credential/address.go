package credential

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

var (
	// address matches a URL up to what ends it in a command or in a list.
	address = lazyregexp.New(`[A-Za-z][A-Za-z0-9+.-]*://[^\s,|"']*`)
	// plainName is a word that is too short for a token, a number, or words that are run together.
	plainName = lazyregexp.New(`^(?:.{0,8}|\d{1,10}|` +
		`(?:[a-z]{1,20}|[A-Z]{1,12}|[A-Z]?[a-z]*(?:[A-Z][a-z]{2,})+)\d{0,4})$`)
	// plainQueryNames are known to name an option, and never a credential.
	plainQueryNames = []string{"charset", "connect_timeout", "format", "ref", "ssl", "sslmode", "timeout", "tls"}
)

// AddressesArePlain reports whether each URL in text is known to hold no credential. Such a URL has a host, a path of
// ordinary words, no login but an SSH user's name, and no query but a few well-known options.
func AddressesArePlain(text string) bool {
	for _, found := range address().FindAllStringIndex(text, -1) {
		// A password may hold a character that would otherwise end the address.
		rest, _, _ := strings.Cut(text[found[1]:], " ")
		rest, _, _ = strings.Cut(rest, "://")
		if strings.Contains(rest, "@") || !isPlainAddress(text[found[0]:found[1]]) {
			return false
		}
	}
	return true
}

func isPlainAddress(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Fragment != "" || !isPlainQuery(parsed.RawQuery) {
		return false
	}
	if parsed.User != nil {
		_, hasPassword := parsed.User.Password()
		if hasPassword || !strings.HasSuffix(parsed.Scheme, "ssh") {
			return false
		}
	}
	// The path of a file goes to no server, and often has a hash in it.
	return parsed.Scheme == "file" || hasPlainNames(parsed.Path)
}

func isPlainQuery(query string) bool {
	options, err := url.ParseQuery(query)
	if err != nil {
		return false
	}
	for name, values := range options {
		if !slices.Contains(plainQueryNames, name) || !hasPlainNames(strings.Join(values, " ")) {
			return false
		}
	}
	return true
}

func hasPlainNames(text string) bool {
	if strings.ContainsAny(text, "=;") {
		return false
	}
	isSeparator := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	for name := range strings.FieldsFuncSeq(text, isSeparator) {
		if !plainName().MatchString(name) {
			return false
		}
	}
	return true
}
