package plan

import (
	"encoding/json"
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
)

// A server of the manifest is listed in the settings as approved, so that no start waits at a dialog.
// fleet owns those names one by one, unless the manifest sets the whole list.

func isApprovalList(setting policy.Setting) bool { return setting.Key() == settings.ApprovedServersKey }

// policyWithApprovals returns the role's policy. If that sets the list of approved servers, the role's are added.
func policyWithApprovals(role *policy.Role) policy.Policy {
	wanted := role.Policy
	i := slices.IndexFunc(wanted.Settings, isApprovalList)
	var names []string
	if i < 0 || len(role.Servers) == 0 || json.Unmarshal(wanted.Settings[i].Value, &names) != nil {
		return wanted
	}
	for _, server := range role.Servers {
		if !slices.Contains(names, server.Value.Name) {
			names = append(names, server.Value.Name)
		}
	}
	wanted.Settings = slices.Clone(wanted.Settings)
	wanted.Settings[i].Value = jsonedit.Encode(names)
	return wanted
}

// approveServers makes the new settings file approve the servers in r.After, and no longer those that left it.
func (r *Role) approveServers(settingsFile *FileChange) error {
	r.After.Approved = nil
	if len(r.After.Servers)+len(r.last.Approved) == 0 || slices.ContainsFunc(r.After.Policy.Settings, isApprovalList) {
		return nil
	}
	r.After.Approved = slices.Sorted(maps.Keys(r.After.Servers))
	file := reparse(settingsFile.New)
	if !file.ApproveServers(r.After.Approved, r.last.Approved) {
		return nil
	}
	next, err := contentOf(file)
	if err != nil {
		return err
	}
	if len(next.Data) > settings.MaxSize {
		return diag.Errorf("its settings file has no room left to approve its servers")
	}
	settingsFile.New = next
	if r.After.Fingerprint != "" && !r.Stopped {
		r.After.Fingerprint = settings.Fingerprint(next.Data)
	}
	if !slices.ContainsFunc(r.Changes, func(c change.Change) bool { return c.Kind == change.Server }) {
		r.Changes = append(r.Changes, change.Change{
			Op:    change.Modify,
			Kind:  change.Setting,
			Value: settings.ApprovedServersKey,
			Drift: slices.Equal(r.After.Approved, r.last.Approved),
		})
	}
	return nil
}
