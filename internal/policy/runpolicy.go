package policy

// RunPolicy is the part of a role that stands in none of its files, and that fleet run applies.
// A sync keeps it in the record, and a run reads it from there.
//
// To add a key, add a field here, fill it in [Role.RunPolicy], and add a row to runKeys in package change.
// Review, holding back, the history and rollback then cover it. Every user can read it, so it holds no secret.
type RunPolicy struct {
	CheckoutInstructions bool   `json:"checkout_instructions,omitempty"`
	Limits               Limits `json:"limits,omitzero"`
	RequireVerified      bool   `json:"require_verified,omitempty"`
}

// RunPolicy returns what the manifest wants. A run must use what was last synced instead.
func (r *Role) RunPolicy() RunPolicy {
	return RunPolicy{
		CheckoutInstructions: r.CheckoutInstructions,
		Limits:               r.Limits,
		RequireVerified:      r.RequireVerified,
	}
}
