package manifest

import (
	"slices"

	"fleet/internal/policy"
)

// narrowFiles leaves a held role its last synced files and servers, except for those that widen it
// and that neither the top file still gives nor its team may still set.
func (h heldRole) narrowFiles() {
	h.Files = withoutGrants(h.Files, func(file policy.File) bool {
		fromTop := slices.ContainsFunc(h.top.bundles, func(entry bundleEntry) bool {
			return entry.Value.kind == file.Kind && entry.Value.name == file.Name
		})
		return h.mayKeep(keyOfKind[file.Kind], file.Name, fromTop)
	})
	h.Servers = slices.DeleteFunc(slices.Clone(h.Servers), func(server policy.Entry[policy.Server]) bool {
		name := server.Value.Name
		fromTop := slices.ContainsFunc(h.top.servers, func(entry serverEntry) bool { return entry.Value.Name == name })
		return !h.mayKeep("servers", name, fromTop)
	})
	if !h.mayKeep("checkout_instructions", "", isTrue(h.top.checkoutInstructions)) {
		h.CheckoutInstructions = false
	}
	if h.Retired {
		retireFiles(h.Role)
	}
}

// mayKeep reports whether the role keeps a guarded entry. fromTop says whether the top file has one of that name.
func (h heldRole) mayKeep(key, name string, fromTop bool) bool {
	if h.own != nil && h.wrote(key, name) {
		return h.require.opens(key)
	}
	return fromTop || h.keeps(key, name)
}

// retireFiles takes from a role its servers, and all but its plain text.
func retireFiles(role *policy.Role) {
	role.Files = withoutGrants(role.Files, func(policy.File) bool { return false })
	role.Servers = nil
	role.CheckoutInstructions = false
}

// withoutGrants drops each file that grants something and may not stay. A skill goes as a whole.
func withoutGrants(files []policy.Entry[policy.File], mayStay func(policy.File) bool) []policy.Entry[policy.File] {
	dropped := map[bundleKey]bool{}
	for _, entry := range files {
		if file := entry.Value; file.Grants != "" && !mayStay(file) {
			dropped[bundleKey{kind: file.Kind, name: file.Name}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(entry policy.Entry[policy.File]) bool {
		return dropped[bundleKey{kind: entry.Value.Kind, name: entry.Value.Name}]
	})
}
