package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fleet/internal/policy"
)

// actionChanges compares the actions that a role may call, and the vars that they use.
func actionChanges(before, after policy.RunPolicy) []Change {
	var changes []Change
	for _, old := range before.Actions {
		if policy.FindAction(after.Actions, old.Name) == nil {
			changes = append(changes, Change{Op: Remove, Kind: Action, Value: old.Name, Effect: Narrows})
		}
	}
	for _, action := range after.Actions {
		old := policy.FindAction(before.Actions, action.Name)
		if old == nil {
			value := action.Name + ": " + DescribeAction(action, after.Vars)
			changes = append(changes, Change{Op: Add, Kind: Action, Value: value, Effect: Widens})
			continue
		}
		differences := compareActions(*old, action)
		for _, name := range action.Vars() {
			if value, existed := before.Vars[name]; existed {
				differences.text("vars."+name, value, after.Vars[name])
			}
		}
		for _, d := range differences {
			value := action.Name + ": " + d.text
			changes = append(changes, Change{Op: Modify, Kind: Action, Value: value, Effect: d.effect})
		}
	}
	return changes
}

// holdBackActions drops each new action. One that widens stays as it was approved, within its new limits.
func holdBackActions(wanted *policy.RunPolicy, approved policy.RunPolicy) {
	var kept []policy.Action
	for _, action := range wanted.Actions {
		if old := policy.FindAction(approved.Actions, action.Name); old != nil {
			kept = append(kept, actionWithoutGains(*old, action))
		}
	}
	wanted.Actions = kept
	wanted.Vars = policy.VarsUsedBy(kept, approved.Vars)
}

// DescribeAction says on one line what an action does. vars holds those of its role.
func DescribeAction(action policy.Action, vars map[string]string) string {
	var parts []string
	add := func(label string, values ...string) {
		if len(values) > 0 {
			parts = append(parts, label+" "+strings.Join(values, ", "))
		}
	}
	if push := action.Push; push != nil {
		add("pushes", strings.Join(push.Branches, ", ")+" to "+push.URL)
		add("base", push.Base)
		add("protects", push.Protect...)
	}
	if command := action.Command; command != nil {
		add("runs", quoteWords(command.Args))
		if command.Stdin != "" {
			add("stdin", strconv.Quote(command.Stdin))
		}
		add("env", assignments(command.Env)...)
	}
	add("vars", assignments(policy.VarsUsedBy([]policy.Action{action}, vars))...)
	add("secrets", action.SecretNames()...)
	if action.MaxCalls > 0 {
		add("max_calls", strconv.Itoa(action.MaxCalls))
	}
	return strings.Join(parts, "; ")
}

func assignments(values map[string]string) []string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, name+"="+quoteWords([]string{values[name]}))
	}
	return all
}

// quoteWords joins words so that a reader can tell where each ends.
func quoteWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range quoted {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"") {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// difference is one key of an action that has changed.
type difference struct {
	text   string
	effect Effect
}

// differences collects the changed keys of one action.
type differences []difference

func (d differences) widen() bool {
	return slices.ContainsFunc(d, func(one difference) bool { return one.effect == Widens })
}

// note records a key if its values differ. The change widens unless narrows says otherwise.
func (d *differences) note(key, before, after string, narrows bool) {
	if before == after {
		return
	}
	effect := Widens
	if narrows {
		effect = Narrows
	}
	text := fmt.Sprintf("%s is %s, was %s", key, cmp.Or(after, "not set"), cmp.Or(before, "not set"))
	*d = append(*d, difference{text: text, effect: effect})
}

// text notes a key whose every change widens.
func (d *differences) text(key, before, after string) {
	d.note(key, strconv.Quote(before), strconv.Quote(after), false)
}

// list notes a list whose order does not matter.
func (d *differences) list(key string, before, after []string, narrows bool) {
	show := func(values []string) string {
		if len(values) == 0 {
			return ""
		}
		return "[" + quoteWords(slices.Compact(slices.Sorted(slices.Values(values)))) + "]"
	}
	d.note(key, show(before), show(after), narrows)
}

// bound notes a limit, for which zero means none.
func (d *differences) bound(key string, before, after int) {
	show := func(limit int) string {
		if limit == 0 {
			return ""
		}
		return strconv.Itoa(limit)
	}
	d.note(key, show(before), show(after), lowerBound(before, after) == after)
}

// lowerBound returns the tighter of two limits, for which zero means none.
func lowerBound(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func isSubset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(value string) bool { return !slices.Contains(whole, value) })
}
