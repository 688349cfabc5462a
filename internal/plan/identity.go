package plan

import "fleet/internal/policy"

// withApprovedIdentity returns planned, unless that holds back a new user or config_dir. Those also decide who gets the
// role's files and what its sandbox hides, so the role is then planned again as it was approved.
func (s Sync) withApprovedIdentity(role *policy.Role, planned *Role) *Role {
	if !planned.HoldsBack() || planned.After.Run.Identity == role.Identity() {
		return planned
	}
	r := s.planRole(role.As(planned.After.Run.Identity))
	if r.Failed() {
		return r
	}
	r.HeldBack = planned.HeldBack
	r.digest = planned.digest
	r.After.Origin.Own = planned.After.Origin.Own
	return r
}
