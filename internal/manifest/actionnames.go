package manifest

import "fleet/internal/policy"

// Actions returns every action in order of name, also those that no role may call. The caller must not change them.
func (m *Manifest) Actions() []policy.Action { return m.top.actions }

// ActionNames returns the name of every action, also of those that no role may call.
func (m *Manifest) ActionNames() []string {
	var names []string
	for _, action := range m.top.actions {
		names = append(names, action.Name)
	}
	return names
}
