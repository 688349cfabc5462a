package suggest

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

// This file holds what a word means to most programs. For a program that fleet does not know, a word can only
// count against a call.

var (
	// harmlessVerbs name work that reads, checks or builds. "version" is absent, since many tools raise the version
	// with it.
	harmlessVerbs = strings.Fields(`
		analyse analyze assemble bench build check checks clippy compile count cover coverage dependencies describe
		diff doc doctor e2e explain fmt format help info inspect lint list log logs ls package search show spec stats
		status test tests tree tsc typecheck types validate verify vet view`)
	// destructiveVerbs name work that cannot be taken back. A call that holds one gets no rule at all.
	destructiveVerbs = strings.Fields(`
		del delete deploy destroy drop dropdb erase flush flushall flushdb force hard kill killall mkfs nuke pkill
		poweroff prune publish purge reboot rimraf shred shutdown terminate truncate uninstall unpublish wipe yank`)
	// destructiveSubcommands are harmless in an option, as in --release, but not as a subcommand or a task.
	destructiveSubcommands = strings.Fields("downgrade drain push release reset rollback taint undo upload")
	// changingVerbs name work that is in order once, with the arguments that were seen, and so earns no wildcard.
	changingVerbs = strings.Fields(`
		apply clean clear create down exec install migrate prod production put remove restart restore rm run seed set
		stop sync trash unlink up update upgrade`)
	// secretWords name a credential. A subcommand or a tool that holds one may print it, and gets no rule.
	secretWords = strings.Fields("credential credentials passwd password passwords secret secrets token tokens")
	// loginWords often have to do with credentials, and so earn no wildcard.
	loginWords = strings.Fields("auth key keys login vault")

	// privileged programs run a command as another user or on another host.
	privileged = strings.Fields("doas pkexec ssh sshpass su sudo")

	// destructiveForms throw work away without a destructive verb to show it.
	destructiveForms = lazyregexp.New(`^(rm( \S+)* (-[a-zA-Z]*[rR]|--recursive)|dd |` +
		`git( \S+)* (clean|restore|filter-branch|stash clear|reflog expire)( |$)|` +
		`git( \S+)* (checkout|switch)( \S+)* (--|\.|-f|-B|-C|--ours|--theirs|--discard-changes)( |$)|` +
		`git( \S+)* (branch|tag|push|update-ref)( \S+)* (-[a-z]*[dDfM][a-z]*|--mirror|[+:]\S+)( |$)|` +
		`(gh|glab) (pr|mr|issue) (merge|close)|(gh|glab) workflow run|pulumi up|` +
		`(gh|glab) api( \S+)* (-X ?|--method[ =])(?i:put|patch|delete)|.* -XDELETE|.* --prod(uction)?( |$)|` +
		`(terraform|tofu|kubectl|oc|helm)( \S+)* (apply|install|patch|replace|restart|rm|scale|upgrade)( |$)|` +
		`(npm|pnpm|yarn|poetry|uv) version .|\S+ db:(schema|structure):load|\S+( \S+)* (db|flyway):clean|` +
		`(docker|podman|docker-compose)( \S+)* (rmi?|down( \S+)* (-v|--volumes))( |$)|` +
		`(aws|gsutil|gcloud)( \S+)* r[mb] )`)
	// plainPush only adds commits to the current branch's remote, which is how most coding agents hand in work.
	plainPush = lazyregexp.New(`^git push(( -u)? origin HEAD)?$`)
	// secretForms print credentials without a secret word to show it.
	secretForms = lazyregexp.New(`^(env|printenv|set|export -p)$|` +
		`^(kubectl|oc) .*config view.* --(raw|flatten)|` +
		` --(with-decryption|show-token)( |$)|` +
		`^(terraform|tofu)( \S+)* (output|state pull)( |$)`)
	// privilegedForms run a command in a cluster, or in a container that can reach the whole host.
	privilegedForms = lazyregexp.New(`^(kubectl|oc)( \S+)* (debug|exec|rsh|run)( |$)|` +
		`^(docker|podman) .*(--privileged|--pid[= ]host|docker\.sock|(-v|--volume)[= ]?(/|/etc|/home|/root|~):)`)

	plainWord = lazyregexp.New(`^[\w@%+=:,./-]+$`)
	// plainName is a word that could be a subcommand.
	plainName  = lazyregexp.New(`^[a-zA-Z:@][\w:@/.-]*$`)
	subcommand = lazyregexp.New(`^[a-z][a-z0-9:_-]*$`)
	// resourceKinds names kinds and no object, since "get pod/a" could go on with "secret/b".
	resourceKinds = lazyregexp.New(`^[a-z][a-z0-9.,]*$`)
	assignment    = lazyregexp.New(`^[A-Za-z_]\w*=`)
	// injectingVariable changes which code a command runs.
	injectingVariable = lazyregexp.New(`^(PATH|ENV|BASH_ENV|SHELL|IFS|LD_\w+|DYLD_\w+|PERL5OPT|RUBYOPT)=` +
		`|^GIT_(SSH|EXEC|CONFIG|EXTERNAL|ASKPASS|PROXY)\w*=|^\w*_WRAPPER=` +
		`|^NODE_OPTIONS=.*(-r|--import|--loader)|^GOFLAGS=.*exec`)
	wordBreak = lazyregexp.New(`[A-Z]?[a-z0-9]+|[A-Z]+`)
)

// mentions reports whether a piece of name is in one of the lists. The pieces of
// db:dropAll are db, drop and all.
func mentions(name string, lists ...[]string) bool {
	return slices.ContainsFunc(wordBreak().FindAllString(name, -1), func(piece string) bool {
		word := strings.ToLower(piece)
		return slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, word) })
	})
}

func isRisky(name string) bool {
	return mentions(name, destructiveVerbs, destructiveSubcommands, changingVerbs, secretWords, loginWords)
}

// subcommandMentions is [mentions] for each argument that could be a subcommand or a task.
func subcommandMentions(words, list []string) bool {
	return slices.ContainsFunc(words[1:], func(word string) bool {
		return subcommand().MatchString(word) && mentions(word, list)
	})
}

// commandText joins a command's words, without the folder of its program.
func commandText(words []string) string {
	return strings.Join(append([]string{path.Base(words[0])}, words[1:]...), " ")
}

// printsSecret reports whether a command says that it handles credentials.
func printsSecret(words []string) bool {
	return subcommandMentions(words, secretWords) || secretForms().MatchString(commandText(words))
}

// isHarmlessTask reports whether a task's name says that it only checks or builds, as test:unit and compileJava do.
func isHarmlessTask(name string) bool {
	isTaskName := plainName().MatchString(name) && !strings.ContainsAny(name, "./")
	return isTaskName && mentions(name, harmlessVerbs) && !isRisky(name)
}

// isDestructive reports whether a command says that it deletes, overwrites or publishes.
func isDestructive(words []string) bool {
	if plainPush().MatchString(commandText(words)) {
		return false
	}
	if mentions(path.Base(words[0]), destructiveVerbs, destructiveSubcommands) ||
		subcommandMentions(words, destructiveSubcommands) ||
		destructiveForms().MatchString(commandText(words)) {
		return true
	}
	return slices.ContainsFunc(words[1:], func(word string) bool {
		if first, _, isText := strings.Cut(word, " "); isText {
			// Text is a message, unless it starts as SQL does.
			return first == strings.ToUpper(first) && mentions(first, destructiveVerbs)
		}
		return !strings.ContainsAny(word, "./") && mentions(word, destructiveVerbs)
	})
}

// isHidden reports whether a reader could take r for something else, or miss it.
func isHidden(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
