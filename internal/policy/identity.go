package policy

// Identity says as whom a role runs. Its fields are as in [Role].
type Identity struct {
	User      string `json:"user,omitempty"`
	ConfigDir string `json:"config_dir,omitempty"`
	// Unknown means that no sync has recorded the identity, so that no identity counts as a change from it.
	Unknown bool `json:"unknown,omitempty"`
}

// Identity returns what the manifest wants.
func (r *Role) Identity() Identity { return Identity{User: r.User, ConfigDir: r.ConfigDir} }

// As returns the role with a known identity in place of its own. It does not change r.
func (r *Role) As(identity Identity) *Role {
	if identity == r.Identity() {
		return r
	}
	other := *r
	other.User = identity.User
	other.ConfigDir = identity.ConfigDir
	return &other
}
