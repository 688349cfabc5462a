package rule

import "fleet/internal/credential"

// Redacted writes a rule from somebody's file without the tokens and passwords that a
// remembered command line often holds.
func (r Rule) Redacted() string {
	spec := r.Spec()
	if spec == "" || r.IsPath() || plainDomain().MatchString(spec) {
		return r.text
	}
	return withSpec(r.Tool(), credential.Redact(spec)).text
}
