package denylog

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/rule"

	"mvdan.cc/sh/v3/pattern"
)

// rule.Covered says yes only where it has proof. To hold a rule back, the
// question is the opposite one: whether a deny rule could be meant for the call.

// launchers run a command that stands among their arguments.
var launchers = []string{
	"bash", "builtin", "command", "dash", "doas", "env", "eval", "exec", "find", "flock", "ionice", "nice",
	"nohup", "setsid", "sh", "stdbuf", "sudo", "time", "timeout", "watch", "xargs", "zsh",
}

// runsDenied looks for a deny rule that the command meets or goes round. Claude
// Code's own matching misses /bin/rm, sh -c and git -C, so an allow rule for such
// a spelling would open what the manifest closes.
func runsDenied(denies []rule.Rule, command string, words []string) (rule.Rule, bool) {
	spellings := []string{command}
	for i, word := range words {
		if i == 0 || slices.Contains(launchers, path.Base(words[0])) {
			for _, rest := range pastOptions(words[i+1:]) {
				spellings = append(spellings, word+" "+rest, path.Base(word)+" "+rest)
			}
		}
	}
	for _, spelling := range spellings {
		call := plainCommand(spelling)
		for _, deny := range denies {
			if deny.Tool() == "Bash" && deny.Spec() != "" && rule.CommandCovers(plainCommand(deny.Spec()), call) {
				return deny, true
			}
		}
	}
	return rule.Parse(""), false
}

// pastOptions returns args, and what is left of them from each place where a
// subcommand could stand, as push does in git -C dir push.
func pastOptions(args []string) []string {
	const mostOptions = 16 // Every spelling is put to every deny rule.
	rests := []string{strings.Join(args, " ")}
	isOption := func(i int) bool { return i >= 0 && strings.HasPrefix(args[i], "-") }
	for i := 0; i < min(len(args), 2*mostOptions) && (isOption(i) || isOption(i-1)); i++ {
		rests = append(rests, strings.Join(args[i+1:], " "))
	}
	return rests
}

var shellSyntax = strings.NewReplacer(`\`, "", ";", "_", "&", "_", "|", "_", "<", "_", ">", "_", "`", "_", "$", "_", "(", "_", ")", "_")

// plainCommand blanks what makes CommandCovers give up. More can then match, which for
// a deny rule is the safe side.
func plainCommand(spec string) string { return shellSyntax.Replace(strings.TrimSpace(spec)) }

// mayMatch reports whether a path rule could match file, for a role in one of
// dirs and with any home folder. It errs on the side of yes.
func mayMatch(spec, file string, dirs ...string) bool {
	spec = strings.TrimSuffix(strings.TrimSpace(spec), "/")
	switch {
	case spec == "":
		return true
	case strings.HasPrefix(spec, "!"):
		return false
	case strings.HasPrefix(spec, "//"):
		return globMatches(spec[1:], file)
	case strings.HasPrefix(spec, "~/"):
		return globMatches("/**"+spec[1:], file)
	case !strings.HasPrefix(spec, "/"):
		spec = "/**/" + strings.TrimPrefix(spec, "./")
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, inside := below(dir, file)
		return dir != "" && inside && globMatches(spec, rest)
	})
}

// globMatches reports whether glob matches file or a folder above it.
func globMatches(glob, file string) bool {
	expr, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot|pattern.NoGlobCase)
	if err != nil {
		return true
	}
	re, err := regexp.Compile(expr)
	for ; err == nil && file != "/"; file = path.Dir(file) {
		if re.MatchString(file) {
			return true
		}
	}
	return err != nil
}
