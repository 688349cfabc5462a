package manifest

import (
	"maps"
	"slices"
	"strings"
)

// OwnEntries names what an included file itself gave a role, as against what the role inherited from
// the top file. It has a line for each entry, such as "allow Bash(make)". It is kept with each sync,
// so that the top file can still narrow the role while the included file has a mistake.
type OwnEntries string

func ownLine(key, value string) string { return key + " " + strings.ReplaceAll(value, "\n", " ") }

// entriesOutside lists what the layers of s that are not in the top file could grant.
func (s *stack) entriesOutside(topFile string) OwnEntries {
	// The first line tells a role that sets nothing from one that was synced without this list.
	lines := []string{"role"}
	for _, l := range s.layers {
		if l.pos.File != topFile {
			lines = append(lines, l.ownLines()...)
		}
	}
	return OwnEntries(strings.Join(lines, "\n"))
}

func (l *layer) ownLines() []string {
	var lines []string
	add := func(key, value string) { lines = append(lines, ownLine(key, value)) }
	for _, use := range l.use {
		add("use", use.Value)
	}
	for _, allow := range l.allow {
		add("allow", allow.Value.String())
	}
	for _, except := range l.except {
		add("except", except.Value.String())
	}
	for _, deny := range l.deny {
		if deny.Value.CarvesOut() {
			add("carve_outs", deny.Value.String())
		}
	}
	for _, dir := range l.directories {
		add("directories", dir.Value)
	}
	for _, item := range l.confine.items {
		add(confineKeyName(item.Value.Key), item.Value.Value)
	}
	for _, setting := range l.settings {
		add(settingKeyName(setting.Value), "")
	}
	for _, e := range l.handlers {
		add("settings.hooks", e.event)
	}
	for _, a := range l.accept {
		add("accept", a.Code)
	}
	for _, entry := range l.bundles {
		add(keyOfKind[entry.Value.kind], entry.Value.name)
	}
	for _, server := range l.servers {
		add("servers", server.Value.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(l.vars)) {
		add(varKeyName(name), "")
	}
	for _, limit := range l.limits {
		add("limits", string(limit.Value.Key))
	}
	if isTrue(l.checkoutInstructions) {
		add("checkout_instructions", "")
	}
	if l.confine.turnsOff() {
		add("confine", "")
	}
	for _, key := range []string{"dir", "hosts", "user", "config_dir", "follow_symlinks", "retired"} {
		if !isNull(l.keys[key]) {
			add(key, "")
		}
	}
	return lines
}
