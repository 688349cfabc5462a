package shell

// quirkID is the place of a quirk in the table.
type quirkID uint8

const (
	longLine quirkID = iota
	syntaxError
	timeOption
	timedAssignment
	timedShellWord
	wrappedShellWord
	prefixedDeclaration
	quoteInBraces
	backgroundJob
	subshell
	group
	loopVariable
	unquotedDelimiter
	textAfterDelimiter
	escapedSpace
	ansiString
	braceExpansion
	hiddenArgument
	bareSubstitution
	processSubstitution
	unknownVariable
	findPattern
	exactOnlyProgram
	noCommand
	redirectBothInList
	ambiguousText
	loneRedirection
	redirectedCompound
	earlyRedirection
	unusualRedirection
	testClause
	forLoop
	shellAssignment
	arrayAssignment
	computedAssignment
	unusualLocale
	shortDocumentOperand
	suspectDocument
	possibleBraceExpansion
	loneDollar
	localeString
	onlySubstitutions
	compoundSubstitution
	arithmetic
	shellVariable
	computedProgram
	inspectedArguments
	xargsFiles
	unknownWrapperArguments
	commandBehindWrapper
	commentOrLineBreak
	continuedLine
	negation
	pipeWithErrors
	compoundCommand
	assignment
	hereString
	hereDocument
	unusualCharacter
	expansion
	wrappedCommand
	cdInPipe
)

// quirks is the one place to add a quirk. A test asks for a recorded case of each, and holds Builds to that record.
var quirks = [...]Quirk{
	longLine: {
		Name: "long-line", Effect: Unparsed, Builds: both,
		Why: "the command line is very long",
	},
	syntaxError: {
		Name: "syntax-error", Effect: Unparsed, Builds: both,
		Why: "the command line does not parse",
	},
	timeOption: {
		Name: "time-option", Effect: Unparsed, Builds: both,
		Why: "it gives time an option",
	},
	timedAssignment: {
		Name: "timed-assignment", Effect: Unparsed, Builds: only358,
		Why: "it sets a variable after time",
	},
	timedShellWord: {
		Name: "timed-shell-word", Effect: Unparsed, Builds: both,
		Why: "it times something other than a program",
	},
	wrappedShellWord: {
		Name: "wrapped-shell-word", Effect: Unparsed, Builds: only358,
		Why: "one of the shell's own words stands behind a variable or a wrapper",
	},
	prefixedDeclaration: {
		Name: "prefixed-declaration", Effect: Unparsed, Builds: neither,
		Why: "it sets a shell variable",
	},
	quoteInBraces: {
		Name: "quote-in-braces", Effect: Opaque, Builds: both,
		Why: "it has a quote inside braces",
	},
	backgroundJob: {
		Name: "background-job", Effect: Opaque, Builds: both,
		Why: "it starts a background job",
	},
	subshell: {
		Name: "subshell", Effect: Opaque, Builds: both,
		Why: "it has a subshell",
	},
	group: {
		Name: "group", Effect: Opaque, Builds: both,
		Why: "it has a group, a case, a function or arithmetic",
	},
	loopVariable: {
		Name: "loop-variable", Effect: Opaque, Builds: both,
		Why: "it uses a loop's variable",
	},
	unquotedDelimiter: {
		Name: "unquoted-delimiter", Effect: Opaque, Builds: both,
		Why: "the delimiter of a here-document is not quoted",
	},
	textAfterDelimiter: {
		Name: "text-after-delimiter", Effect: Opaque, Builds: both,
		Why: "the line goes on after the delimiter of a here-document",
	},
	escapedSpace: {
		Name: "escaped-space", Effect: Opaque, Builds: both,
		Why: "it has a space behind a backslash",
	},
	ansiString: {
		Name: "ansi-string", Effect: Opaque, Builds: both,
		Why: "it has a $'…' string",
	},
	braceExpansion: {
		Name: "brace-expansion", Effect: Opaque, Builds: both,
		Why: "it has a brace expansion",
	},
	hiddenArgument: {
		Name: "hidden-argument", Effect: Opaque, Builds: both,
		Why: "an argument holds a comment or names a process's environment",
	},
	bareSubstitution: {
		Name: "bare-substitution", Effect: Opaque, Builds: both,
		Why: "a command's output becomes an argument",
	},
	processSubstitution: {
		Name: "process-substitution", Effect: Opaque, Builds: both,
		Why: "it has a process substitution",
	},
	unknownVariable: {
		Name: "unknown-variable", Effect: Opaque, Builds: both,
		Why: "it uses a variable whose value is not known",
	},
	findPattern: {
		Name: "find-pattern", Effect: Opaque, Builds: both,
		Why: "a pattern could expand to one of find's actions",
	},
	exactOnlyProgram: {
		Name: "exact-only-program", Effect: Opaque, Builds: both,
		Why: "PROGRAM could run another command, or change files",
	},
	noCommand: {
		Name: "no-command", Effect: Unsure, Builds: neither,
		Why: "it runs no command",
	},
	redirectBothInList: {
		Name: "redirect-both-in-list", Effect: Unsure, Builds: only358,
		Why: "Claude Code 2.1.358 cannot split a line that has &>",
	},
	ambiguousText: {
		Name: "ambiguous-text", Effect: Unsure, Builds: both,
		Why: "it holds text that shells read differently",
	},
	loneRedirection: {
		Name: "lone-redirection", Effect: Unsure, Builds: both,
		Why: "it has a redirection without a command",
	},
	redirectedCompound: {
		Name: "redirected-compound", Effect: Unsure, Builds: both,
		Why: "it redirects a compound command",
	},
	earlyRedirection: {
		Name: "early-redirection", Effect: Unsure, Builds: both,
		Why: "a redirection stands before an argument",
	},
	unusualRedirection: {
		Name: "unusual-redirection", Effect: Unsure, Builds: both,
		Why: "it has an unusual redirection",
	},
	testClause: {
		Name: "test-clause", Effect: Unsure, Builds: only358,
		Why: "it has a [[ test, let or coproc",
	},
	forLoop: {
		Name: "for-loop", Effect: Unsure, Builds: only358,
		Why: "it has a for loop",
	},
	shellAssignment: {
		Name: "shell-assignment", Effect: Unsure, Builds: only358,
		Why: "it sets a shell variable",
	},
	arrayAssignment: {
		Name: "array-assignment", Effect: Unsure, Builds: both,
		Why: "it sets an array, or appends to a variable",
	},
	computedAssignment: {
		Name: "computed-assignment", Effect: Unsure, Builds: both,
		Why: "it computes the value of a variable",
	},
	unusualLocale: {
		Name: "unusual-locale", Effect: Unsure, Builds: only358,
		Why: "it sets an unusual locale",
	},
	shortDocumentOperand: {
		Name: "short-document-operand", Effect: Unsure, Builds: only358,
		Why: "a here-document of one line is an operand",
	},
	suspectDocument: {
		Name: "suspect-document", Effect: Unsure, Builds: both,
		Why: "a here-document names /proc or system()",
	},
	possibleBraceExpansion: {
		Name: "possible-brace-expansion", Effect: Unsure, Builds: both,
		Why: "it has what may be a brace expansion",
	},
	loneDollar: {
		Name: "lone-dollar", Effect: Unsure, Builds: both,
		Why: "it has a lone $",
	},
	localeString: {
		Name: "locale-string", Effect: Unsure, Builds: both,
		Why: `it has a $"…" string`,
	},
	onlySubstitutions: {
		Name: "only-substitutions", Effect: Unsure, Builds: both,
		Why: "a string holds nothing but substitutions",
	},
	compoundSubstitution: {
		Name: "compound-substitution", Effect: Unsure, Builds: both,
		Why: "it substitutes a compound command",
	},
	arithmetic: {
		Name: "arithmetic", Effect: Unsure, Builds: both,
		Why: "it has arithmetic or an extended glob",
	},
	shellVariable: {
		Name: "shell-variable", Effect: Unsure, Builds: both,
		Why: "it uses a shell variable",
	},
	computedProgram: {
		Name: "computed-program", Effect: Unsure, Builds: only358,
		Why: "the program's name is computed",
	},
	inspectedArguments: {
		Name: "inspected-arguments", Effect: Unsure, Builds: only358,
		Why: "Claude Code inspects the arguments of PROGRAM",
	},
	xargsFiles: {
		Name: "xargs-files", Effect: Unsure, Builds: neither,
		Why: "a build cannot check the files that xargs hands to a program",
	},
	unknownWrapperArguments: {
		Name: "unknown-wrapper-arguments", Effect: Unsure, Builds: both,
		Why: "PROGRAM has arguments that fleet does not know",
	},
	commandBehindWrapper: {
		Name: "command-behind-wrapper", Effect: Unsure, Builds: both,
		Why: "Claude Code may check the command behind PROGRAM",
	},
	commentOrLineBreak: {
		Name: "comment-or-line-break", Effect: Complex, Builds: only358,
		Why: "it has a comment, or a line break between commands",
	},
	continuedLine: {
		Name: "continued-line", Effect: Complex, Builds: only358,
		Why: "it continues a line with a backslash",
	},
	negation: {
		Name: "negation", Effect: Complex, Builds: only358,
		Why: "it negates a command",
	},
	pipeWithErrors: {
		Name: "pipe-with-errors", Effect: Complex, Builds: only358,
		Why: "it has |&",
	},
	compoundCommand: {
		Name: "compound-command", Effect: Complex, Builds: only358,
		Why: "it has a compound command",
	},
	assignment: {
		Name: "assignment", Effect: Complex, Builds: only358,
		Why: "it sets a variable",
	},
	hereString: {
		Name: "here-string", Effect: Complex, Builds: only358,
		Why: "it has a here-string",
	},
	hereDocument: {
		Name: "here-document", Effect: Complex, Builds: only358,
		Why: "it has a here-document",
	},
	unusualCharacter: {
		Name: "unusual-character", Effect: Complex, Builds: only358,
		Why: "it has an unusual character outside quotes",
	},
	expansion: {
		Name: "expansion", Effect: Complex, Builds: only358,
		Why: "it has a variable or a substitution",
	},
	wrappedCommand: {
		Name: "wrapped-command", Effect: Complex, Builds: only282,
		Why: "a command stands behind a variable or a wrapper",
	},
	cdInPipe: {
		Name: "cd-in-pipe", Effect: LosesFolder, Builds: both,
		Why: "Claude Code loses track of cd in a pipe",
	},
}
