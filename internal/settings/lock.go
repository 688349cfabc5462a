package settings

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// Lock sets the mode, the keys that keep it and the hook's handlers, and returns
// what that changed. lastWritten is nil if the file was never synced.
func (f File) Lock(wanted hookcmd.Hook, lastWritten *hookcmd.Hook) []change.Change {
	var changes []change.Change
	for _, key := range policy.LockKeys {
		if n := f.Root().Get(key.Path...); string(n.JSON()) != key.JSON {
			changes = append(changes, keyChange(key, n, lastWritten != nil))
			f.Root().Set(key.Path, []byte(key.JSON))
		}
	}
	for _, event := range wanted.Events() {
		for _, c := range f.registerHook(event, wanted, lastWritten) {
			if !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
	}
	if !wanted.Guard {
		changes = append(changes, f.removeGuard(wanted.Program, lastWritten)...)
	}
	return changes
}

// addedKey is the change that gives a file a key of the lock.
func addedKey(key policy.LockKey) change.Change {
	c := change.Change{Op: change.Add, Kind: change.Mode, Value: unquoted(key.JSON), Effect: change.Narrows}
	if !slices.Equal(key.Path, policy.ModePath) {
		c.Kind = change.Lock
		c.Value = key.Path[len(key.Path)-1] + ": " + c.Value
	}
	return c
}

func unquoted(json string) string { return strings.Trim(json, `"`) }

func keyChange(key policy.LockKey, old jsonedit.Node, drift bool) change.Change {
	c := addedKey(key)
	c.Drift = drift
	if old.Exists() {
		c.Op = change.Modify
		c.Value = fmt.Sprintf("%s (was %s)", c.Value, unquoted(string(old.JSON())))
	}
	return c
}

// registerHook makes sure that event has exactly one of fleet's handlers, and that no
// matcher limits it to some tools. It returns what that changed.
func (f File) registerHook(event hook.Event, wanted hookcmd.Hook, lastWritten *hookcmd.Hook) []change.Change {
	handler := wanted.Handler(event)
	body := jsonedit.Encode(handler)
	all := f.Handlers(string(event))
	if len(all) == 1 && !all[0].Narrowed() && policy.SameJSON(all[0].Node.JSON(), body) {
		return nil
	}
	ours := func(r claude.Handler) bool { return r.Command() == handler.Command || r.IsFleets(wanted.Program) }
	found := slices.DeleteFunc(all, func(r claude.Handler) bool { return !ours(r) })
	registeredBefore := lastWritten != nil && slices.Contains(lastWritten.Events(), event)
	repair := func(op change.Op, detail string) change.Change {
		value := handlerName(event) + detail
		return change.Change{Op: op, Kind: change.Hook, Value: value, Effect: change.Narrows, Drift: registeredBefore}
	}

	i := slices.IndexFunc(found, func(r claude.Handler) bool { return !r.Narrowed() })
	if i < 0 {
		f.removeHandlers(string(event), ours)
		f.addHandler(policy.Handler{Event: string(event), Body: body})
		if len(found) > 0 {
			return []change.Change{repair(change.Modify, ", for all tools")}
		}
		return []change.Change{repair(change.Add, "")}
	}

	var changes []change.Change
	kept := found[i]
	if !policy.SameJSON(kept.Node.JSON(), body) {
		changes = argumentChanges(kept.Command(), event, wanted, lastWritten)
		if len(changes) == 0 && kept.Intact(wanted.Program) {
			changes = append(changes, onFailureRestored)
		} else if len(changes) == 0 {
			changes = append(changes, repair(change.Modify, ""))
		}
		kept.Node.Replace(body)
	}
	if len(found) > 1 {
		isCopy := func(r claude.Handler) bool { return ours(r) && (r.Group != kept.Group || r.Index != kept.Index) }
		f.removeHandlers(string(event), isCopy)
		changes = append(changes, repair(change.Remove, ", a second copy"))
	}
	return changes
}

// argumentChanges says how command differs from the wanted line, if that is only
// in its arguments.
func argumentChanges(command string, event hook.Event, wanted hookcmd.Hook, lastWritten *hookcmd.Hook) []change.Change {
	old, unedited := hookcmd.ParseLine(command, event)
	if !unedited {
		return nil
	}
	if event != hook.PostToolBatch {
		old.Denies = wanted.Denies
	}
	changes := HookChanges(old, wanted)
	edited := lastWritten != nil && lastWritten.Line(event) != command
	for i := range changes {
		changes[i].Drift = edited
	}
	return changes
}

// HookChanges says how the hook's arguments differ.
func HookChanges(old, wanted hookcmd.Hook) []change.Change {
	var changes []change.Change
	note := func(differs bool, kind change.Kind, value string) {
		if differs {
			changes = append(changes, change.Change{Op: change.Modify, Kind: kind, Value: value})
		}
	}
	if old.Program != wanted.Program {
		changes = append(changes, NewProgram(wanted.Program, change.Neutral))
	}
	note(old.Role != wanted.Role || old.Log != wanted.Log, change.Hook, "where refusals are logged")
	note(old.Message != wanted.Message, change.Message, wanted.Message)
	note(old.Denies != wanted.Denies, change.Hook, "the reasons that come with a refusal")
	return changes
}

// NewProgram is the change to another hook program.
func NewProgram(program string, effect change.Effect) change.Change {
	return change.Change{Op: change.Modify, Kind: change.Hook, Value: "program " + program, Effect: effect}
}
