package manifest

// ActionNames returns the name of every action, also of those that no role may call.
func (m *Manifest) ActionNames() []string {
	var names []string
	for _, action := range m.top.actions {
		names = append(names, action.Name)
	}
	return names
}
