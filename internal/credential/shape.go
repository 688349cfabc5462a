package credential

import (
	"strings"

	"fleet/internal/rule/lazyregexp"
)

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

// The clues to secretName and to tokenPrefix.
const (
	nameClues  = "token secret pass pwd credential key signature cookie _pat -pat auth"
	tokenClues = "ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- sk- k_live_ k_test_ xox npm_ pypi- hf_ hvs. akia asia aiza eyj"
)

// shapes are the ways to write a credential, wherever in a text they stand.
var shapes = []shape{
	newShape("authorization cookie x-",
		`(?i)\b(?:(?:proxy-)?authorization|cookie|x-[\w-]*(?:auth|key|token|secret)[\w-]*) ?: *([^'"\n]*)`),
	newShape("bearer basic", `(?i)\b(?:bearer|basic) +([\w.~+/=-]{8,})`),
	newShape(nameClues, `(?i)`+secretName+`(?:_\w+)?\\?["']?(?:=|\s+=\s+|\s*:\s*)\\?`+value),
	newShape("key= sig= auth= pass= pw=", `(?i)(?:^|[\s?&])(?:key|sig|auth|pass|pw)=`+value),
	newShape(nameClues+" --user", `(?i)\s`+secretOption+`[\s=]+`+value),
	// In these schemes a user without a password is a token, however short it is.
	newShape("@", `(?i)\b(?:https?|wss?|ftps?|socks\w*|nats|rediss?)://([^/\s]+)@`),
	newShape("openssl", `\bopenssl`+arguments+`-[kK]\s+`+value),
	newShape("pass:", `\bpass:`+value),
	newShape("@", `://([^/\s@]*:[^/\s]*|[^/\s@]{16,})@`),
	newShape("curl wget http xh", `\b(?:curl|wget|http|https|xh)`+arguments+
		`-[a-zA-Z]*[uUab] *("[^"]*[:=][^"]*"|'[^']*[:=][^']*'|[^\s/]+[:=][^\s/]\S*)`),
	newShape("mysql mariadb mongo sshpass login 7z rar",
		`\b(?:mysql\w*|mariadb|mongo\w*|sshpass|login|7z|rar)`+arguments+`-p *`+value),
	newShape("-cli", `\b(?:redis|valkey)-cli`+arguments+`(?:-a|AUTH|auth) +`+value),
	newShape("sqlcmd zip ipmitool", `\b(?:sqlcmd|zip|unzip|ipmitool)`+arguments+`-P *`+value),
	newShape("ldap", `\bldap\w+`+arguments+`-w *`+value),
	newShape("login", `\b(?:vault|cargo) login +`+value),
	newShape("secret",
		`\bsecrets? +(?:set|put|create)`+arguments+`(?:-b|--body|--value|--from-literal)[ =]`+value),
	newShape("pass token secret sudo",
		`\b(?:echo|printf) +([^|\n]+?) *\|[^|\n]*(?:--password-stdin|--with-token|passwd|secret|sudo -S)`),
	newShape(tokenClues, `\b(`+tokenPrefix+`[\w.-]{12,})`),
	newShape("-----begin", `(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*)`),
}

// afterSecretWord is no credential where the word is what a command searches for.
var afterSecretWord = newShape(nameClues+" identified", `(?i)\s`+secretWord+`[\s=]+`+value)

// shape is a pattern that holds a credential in its last group.
type shape struct {
	// clues are words in lower case, of which every match holds at least one. A test proves that. Compiling all the
	// patterns would take the hook longer than the rest of its work, so a text with no clue is not searched.
	clues   string
	pattern lazyregexp.Regexp
}

func newShape(clues, pattern string) shape {
	return shape{clues: clues, pattern: lazyregexp.New(pattern)}
}

// findAll returns the positions of each match and of its groups. The caller passes the text's foldCase too.
func (s shape) findAll(text, folded string) [][]int {
	if !s.hasClueIn(folded) {
		return nil
	}
	return s.pattern().FindAllStringSubmatchIndex(text, -1)
}

func (s shape) hasClueIn(folded string) bool {
	for clue := range strings.FieldsSeq(s.clues) {
		if strings.Contains(folded, clue) {
			return true
		}
	}
	return false
}

// foldCase returns text in lower case. It goes through upper case, because a pattern also takes "ſ" for "s".
func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }
