package hook

import "fleet/internal/credential"

// Subject returns what the log would say of a call with these arguments: its command, path or the like, with
// credentials masked. It reports whether that had to be cut short.
func Subject(arguments []byte) (subject string, truncated bool) {
	c := call{Input: arguments}
	return credential.MaskPrefix(c.subject(), maxField)
}
