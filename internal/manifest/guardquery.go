package manifest

import (
	"fmt"

	"fleet/internal/policy"
)

// WhyGuarded says why a role's own file may not add to a list under confine, or returns "".
func (q Require) WhyGuarded(role *policy.Role, key policy.ConfineKey) string {
	name := confineKeyName(key)
	if role.Pos.File == q.file || !key.Opens() || q.opens(name) {
		return ""
	}
	return fmt.Sprintf("%s does not list %s under require.teams_may_set", q.file, name)
}
