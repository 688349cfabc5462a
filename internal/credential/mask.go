package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

// Placeholder stands where [Mask] took a credential out.
const Placeholder = "***"

const (
	// secretName is the name of a variable, option, header or field that holds a credential.
	secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|pwd|credentials?|api[_-]?key|access[_-]?key|` +
		`private[_-]?key|signature|cookie|[_-]pass|[_-]key|[_-]pat|[_-]auth)`
	// secretOption is an option that is followed by a credential.
	secretOption = `(?:--?` + secretName +
		`|--(?:user|pass|auth|key|oauth2-bearer)|-(?:store|key)?pass(?:in|out)?)`
	// secretWord is a plain word that is followed by a credential.
	secretWord = `(?:\S*[_:]` + secretName + `|password|identified by)`
	// tokenPrefix starts the tokens of well-known services.
	tokenPrefix = `(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|pypi-|hf_|hvs\.|` +
		`AKIA|ASIA|AIza|eyJ)`
	// value is one word of a command. Its closing quote may be missing, since the text may have been cut short.
	value = `("(?:\\.|[^"])*"?|'[^']*'?|(?:\\.|[^\s'"&])+)`
	// arguments skips words within one simple command.
	arguments = `\b[^|;&\n]*?\s`
)

// shapePatterns each hold the credential in their last group.
var shapePatterns = []string{
	`(?i)\b(?:(?:proxy-)?authorization|cookie|x-[\w-]*(?:auth|key|token|secret)[\w-]*) ?: *([^'"\n]*)`,
	`(?i)\b(?:bearer|basic) +([\w.~+/=-]{8,})`,
	`(?i)` + secretName + `(?:_\w+)?\\?["']?(?:=|\s+=\s+|\s*:\s*)\\?` + value,
	`(?i)(?:^|[\s?&])(?:key|sig|auth|pass|pw)=` + value,
	`(?i)\s` + secretOption + `[\s=]+` + value,
	// In these schemes a user without a password is a token, however short it is.
	`(?i)\b(?:https?|wss?|ftps?|socks\w*|nats|rediss?)://([^/\s]+)@`,
	`\bopenssl` + arguments + `-[kK]\s+` + value,
	`\bpass:` + value,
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

var (
	afterSecretWord = lazyregexp.New(`(?i)\s` + secretWord + `[\s=]+` + value)
	longRun         = lazyregexp.New(`[A-Za-z0-9+]{20,}`)
	digest          = lazyregexp.New(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	// searchCommand is the start of a command up to the word that it searches for.
	searchCommand = lazyregexp.New(`^\s*(?:git +grep|[ef]?grep|rg|ag|ack)(?: +-\S+)*\s*$`)
	// beforeDigest is the start of a command up to the name of a commit or of an image.
	beforeDigest = lazyregexp.New(`sha256:$|^\s*git +(?:-C +\S+ +)?` +
		`(?:bisect|blame|branch|cat-file|checkout|cherry-pick|` +
		`diff|fetch|log|ls-tree|merge|merge-base|rebase|reset|restore|rev-list|rev-parse|revert|show|switch|tag|` +
		`worktree)\b.*(?: |\.\.|\^)$`)
)

// span is the part of a text from start up to end.
type span struct {
	start, end int
}

// Mask replaces whatever in text has the shape, the name or the place of a credential with [Placeholder].
func Mask(text string) string {
	spans := findCredentials(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	quotes := openQuotes(text)
	var masked strings.Builder
	done := 0
	for _, found := range spans {
		end := endOfJoinedParts(text, quotes, found.end)
		if end == found.start {
			continue
		}
		if masked.Len() == 0 || found.start > done {
			masked.WriteString(text[done:found.start])
			masked.WriteString(Placeholder)
		}
		done = max(done, end)
	}
	return masked.String() + text[done:]
}

// findCredentials returns where the credentials stand. The spans are in no order, and may overlap.
func findCredentials(text string) []span {
	var spans []span
	for _, shape := range shapes() {
		for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, lastGroup(match))
		}
	}
	for _, match := range afterSecretWord().FindAllStringSubmatchIndex(text, -1) {
		if !searchCommand().MatchString(commandBefore(text, match[0])) {
			spans = append(spans, lastGroup(match))
		}
	}
	for _, match := range longRun().FindAllStringIndex(text, -1) {
		run := text[match[0]:match[1]]
		isDigest := digest().MatchString(run) && beforeDigest().MatchString(commandBefore(text, match[0]))
		if looksRandom(run) && !isDigest {
			spans = append(spans, lastGroup(match))
		}
	}
	return spans
}

func lastGroup(match []int) span {
	return span{start: match[len(match)-2], end: match[len(match)-1]}
}

// commandBefore returns the part of a simple command that stands before a position. It is empty if that part is
// too long to be worth a look, so that the cost of masking grows only with the length of the text.
func commandBefore(text string, position int) string {
	const longest = 512
	from := max(0, position-longest)
	separator := strings.LastIndexAny(text[from:position], "|;&\n(`")
	if separator < 0 && from > 0 {
		return ""
	}
	return text[from+separator+1 : position]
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

// looksRandom tells a key from a long name, such as a test's, by how often digits break its letters.
func looksRandom(run string) bool {
	const mostNumbersInAName = 2
	numbers := strings.FieldsFunc(run, func(c rune) bool { return !unicode.IsDigit(c) })
	return len(numbers) > mostNumbersInAName
}
