package credential

import "strings"

// openQuotes returns, for each position in a command and for its end, the shell quote that is open there, or 0.
func openQuotes(text string) []byte {
	quotes := make([]byte, len(text)+1)
	var open byte
	escaped := false
	for i := range len(text) {
		switch c := text[i]; {
		case escaped:
			escaped = false
		case c == '\\' && open != '\'':
			escaped = true
		case c == open:
			open = 0
		case open == 0 && (c == '\'' || c == '"'):
			open = c
		}
		quotes[i+1] = open
	}
	return quotes
}

// endOfJoinedParts returns where a credential ends that was matched up to end. If a quote opens or closes there
// and the shell word goes on, as in 'a'"b", the rest of the word belongs to the credential too.
func endOfJoinedParts(text string, quotes []byte, end int) int {
	endsWord := func(i int) bool {
		return i == len(text) || (quotes[i] == 0 && strings.IndexByte(" \t\n|;&<>),}]", text[i]) >= 0)
	}
	if end == 0 || endsWord(end) {
		return end
	}
	quoteChangesHere := quotes[end] != quotes[end+1]
	quoteJustClosed := quotes[end] == 0 && quotes[end-1] != 0
	onlyClosesQuote := quotes[end] != 0 && endsWord(end+1)
	if onlyClosesQuote || (!quoteChangesHere && !quoteJustClosed) {
		return end
	}
	for !endsWord(end) {
		end++
	}
	return end
}
