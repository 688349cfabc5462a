package credential

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Placeholder stands where [Mask] took a credential out.
const Placeholder = "***"

const (
	// secretName is the name of a variable, option, header or field that holds a credential.
	secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|pwd|credentials?|api[_-]?key|access[_-]?key|` +
		`private[_-]?key|signature|cookie|[_-]pass|[_-]key|[_-]pat|[_-]auth)`
	// secretOption is an option or a word that is followed by a credential.
	secretOption = `(?:--?` + secretName + `|--(?:user|pass|auth|key|oauth2-bearer)|\S*[_:]` + secretName +
		`|password|identified by)`
	// tokenPrefix starts the tokens of well-known services.
	tokenPrefix = `(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|pypi-|hf_|hvs\.|` +
		`AKIA|ASIA|AIza|eyJ)`
	// value is one word of a command. Its closing quote may be missing, since the text may have been cut short.
	value = `("[^"]*"?|'[^']*'?|[^\s'"&]+)`
	// arguments skips words within one simple command.
	arguments = `\b[^|;&\n]*?\s`
)

// shapePatterns each hold the credential in their last group.
var shapePatterns = []string{
	`(?i)\b(?:(?:proxy-)?authorization|cookie|x-[\w-]*(?:auth|key|token|secret)[\w-]*) ?: *([^'"\n]+)`,
	`(?i)\b(?:bearer|basic) +([\w.~+/=-]{8,})`,
	`(?i)` + secretName + `(?:_\w+)?\\?["']?(?:=|: ?)\\?` + value,
	`(?i)(?:^|[\s?&])(?:key|sig|auth|pass|pw)=` + value,
	`(?i)\s` + secretOption + `[ =]+` + value,
	`://([^/\s@]*:[^/\s]*|[^/\s@]{16,})@`,
	`\b(?:curl|wget|http|https|xh)` + arguments +
		`-[a-zA-Z]*[uUab] *("[^"]*[:=][^"]*"|'[^']*[:=][^']*'|[^\s/]+[:=][^\s/]\S*)`,
	`\b(?:mysql\w*|mariadb|mongo\w*|sshpass|login|7z|rar)` + arguments + `-p *` + value,
	`\b(?:redis|valkey)-cli` + arguments + `(?:-a|AUTH|auth) +` + value,
	`\b(?:sqlcmd|zip|unzip|ipmitool)` + arguments + `-P *` + value,
	`\bldap\w+` + arguments + `-w *` + value,
	`\b(?:vault|cargo) login +` + value,
	`\bsecrets? +(?:set|put|create)` + arguments + `(?:-b|--body|--value|--from-literal)[ =]` + value,
	`\b(?:echo|printf) +([^|\n]+?) *\|[^|\n]*(?:--password-stdin|--with-token|passwd|secret|sudo -S)`,
	`\b(` + tokenPrefix + `[\w.-]{12,})`,
	`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*)`,
}

var shapes = sync.OnceValue(func() []*regexp.Regexp {
	var compiled []*regexp.Regexp
	for _, pattern := range shapePatterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
})

var longRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+]{20,}`) })

// Mask replaces whatever in text has the shape, the name or the place of a credential with [Placeholder].
func Mask(text string) string {
	for _, shape := range shapes() {
		text = maskLastGroup(shape, text)
	}
	return longRun().ReplaceAllStringFunc(text, func(run string) string {
		if looksRandom(run) {
			return Placeholder
		}
		return run
	})
}

// MaskPrefix returns at most the first limit bytes of the masked text, and whether anything was cut off.
// Its cost does not grow with the text.
func MaskPrefix(text string, limit int) (prefix string, cut bool) {
	// A credential that starts before the limit is recognised whole, unless it is as long again.
	searched := text[:min(len(text), 2*limit)]
	masked := Mask(searched)
	if len(searched) == len(text) && len(masked) <= limit {
		return masked, false
	}
	if lastSpace := strings.LastIndexFunc(masked, unicode.IsSpace); len(masked) <= limit && lastSpace >= 0 {
		// Masking has brought the end of the searched text into view, where a credential may have been cut in two.
		masked = masked[:lastSpace]
	}
	return strings.ToValidUTF8(masked[:min(len(masked), limit)], ""), true
}

func maskLastGroup(shape *regexp.Regexp, text string) string {
	var masked strings.Builder
	done := 0
	for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
		masked.WriteString(text[done:match[len(match)-2]])
		masked.WriteString(Placeholder)
		done = match[len(match)-1]
	}
	return masked.String() + text[done:]
}

// looksRandom tells a key from a long name, such as a test's, by how often digits break its letters.
func looksRandom(run string) bool {
	const mostNumbersInAName = 2
	numbers := strings.FieldsFunc(run, func(c rune) bool { return !unicode.IsDigit(c) })
	return len(numbers) > mostNumbersInAName
}
