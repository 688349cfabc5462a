package suggest

import (
	"strings"

	"fleet/internal/credential"
	"fleet/internal/rule"
)

// longestShown is how many bytes of a call are shown. What follows is mostly a file's text or a message.
const longestShown = 1000

// shown returns a call as it may be printed.
func shown(c rule.Call) rule.Call {
	input, cut := credential.MaskPrefix(c.Input, longestShown)
	if cut {
		input += "…"
	}
	c.Input = input
	return c
}

// holdsCredential reports whether text holds a credential, or held one until the log masked it.
func holdsCredential(text string) bool {
	return strings.Contains(text, credential.Placeholder) || credential.In(text)
}
