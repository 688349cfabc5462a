package suggest

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"fleet/internal/rule"
)

const (
	mask = "***"
	// secretName is the name of a variable, option, header or field that holds a credential.
	secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|pwd|credentials?|api[_-]?key|access[_-]?key|private[_-]?key|signature|cookie|[_-]pass|[_-]key|[_-]pat|[_-]auth)`
	value      = `("[^"]*"|'[^']*'|[^\s'"&]+)`
)

// credentialShapes each hold the credential in their last group.
var credentialShapes = compileAll(
	`(?i)\b(?:(?:proxy-)?authorization|cookie|x-[\w-]*(?:auth|key|token|secret)[\w-]*) ?: *([^'"\n]+)`,
	`(?i)\b(?:bearer|basic) +([\w.~+/=-]{8,})`,
	`(?i)`+secretName+`(?:_\w+)?\\?["']?(?:=|: ?)\\?`+value,
	`(?i)(?:^|[\s?&])(?:key|sig|auth|pass|pw)=`+value,
	`(?i)\s(?:--?`+secretName+`|--(?:user|pass|auth|key|oauth2-bearer)|\S*[_:]`+secretName+`|password|identified by)[ =]+`+value,
	`://([^/\s@]*:[^/\s]*|[^/\s@]{16,})@`,
	`\b(?:curl|wget|http|https|xh)\b[^|;&\n]*?\s-[a-zA-Z]*[uUab] *`+`("[^"]*[:=][^"]*"|'[^']*[:=][^']*'|[^\s/]+[:=][^\s/]\S*)`,
	`\b(?:mysql\w*|mariadb|mongo\w*|sshpass|login|7z|rar)\b[^|;&\n]*?\s-p *`+value,
	`\b(?:redis|valkey)-cli\b[^|;&\n]*?\s(?:-a|AUTH|auth) +`+value,
	`\b(?:sqlcmd|zip|unzip|ipmitool)\b[^|;&\n]*?\s-P *`+value,
	`\bldap\w+\b[^|;&\n]*?\s-w *`+value,
	`\b(?:vault|cargo) login +`+value,
	`\bsecrets? +(?:set|put|create)\b[^|;&\n]*?\s(?:-b|--body|--value|--from-literal)[ =]`+value,
	`\b(?:echo|printf) +([^|\n]+?) *\|[^|\n]*(?:--password-stdin|--with-token|passwd|secret|sudo -S)`,
	`\b((?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|pypi-|hf_|hvs\.|AKIA|ASIA|AIza|eyJ)[\w.-]{12,})`,
	`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*)`,
)

// compileAll compiles on first use, since every command would otherwise start a millisecond later.
func compileAll(patterns ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, pattern := range patterns {
			compiled = append(compiled, regexp.MustCompile(pattern))
		}
		return compiled
	})
}

var longRun = regexp.MustCompile(`[A-Za-z0-9+]{20,}`)

// maskCredentials replaces whatever in text has the shape, the name or the place of a credential.
func maskCredentials(text string) string {
	for _, shape := range credentialShapes() {
		var masked strings.Builder
		done := 0
		for _, at := range shape.FindAllStringSubmatchIndex(text, -1) {
			masked.WriteString(text[done:at[len(at)-2]] + mask)
			done = at[len(at)-1]
		}
		text = masked.String() + text[done:]
	}
	return longRun.ReplaceAllStringFunc(text, func(run string) string {
		if looksRandom(run) {
			return mask
		}
		return run
	})
}

// looksRandom tells a key from a long name, such as a test's, by how often digits break its letters.
func looksRandom(run string) bool {
	const mostNumbersInAName = 2
	return len(strings.FieldsFunc(run, func(c rune) bool { return !unicode.IsDigit(c) })) > mostNumbersInAName
}

func holdsCredential(text string) bool { return maskCredentials(text) != text }

// longestShown is how many bytes of a call are shown. What follows is mostly a file's text or a message.
const longestShown = 1000

// shown returns a call as it may be printed.
func shown(c rule.Call) rule.Call {
	// A credential that starts before the cut is masked whole, unless it is as long again.
	c.Input = maskCredentials(c.Input[:min(len(c.Input), 2*longestShown)])
	if len(c.Input) > longestShown {
		c.Input = strings.ToValidUTF8(c.Input[:longestShown], "") + "…"
	}
	return c
}
