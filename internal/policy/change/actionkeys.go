package change

import (
	"slices"
	"strconv"

	"fleet/internal/policy"
)

// compareActions lists the keys in which two versions of an action differ. Each widens unless it provably narrows.
// That goes for a description too, since it tells the agent when and how to call.
func compareActions(before, after policy.Action) differences {
	var d differences
	d.text("description", before.Description, after.Description)
	d.bound("max_calls", before.MaxCalls, after.MaxCalls)
	d.note("timeout", before.Timeout.String(), after.Timeout.String(), after.Timeout < before.Timeout)
	switch {
	case before.Push != nil && after.Push != nil:
		d.push(*before.Push, *after.Push)
	case before.Command != nil && after.Command != nil:
		d.command(*before.Command, *after.Command)
	default:
		d.text("its kind", DescribeAction(before, nil), DescribeAction(after, nil))
	}
	return d
}

func (d *differences) push(before, after policy.PushAction) {
	d.text("url", before.URL, after.URL)
	d.text("base", before.Base, after.Base)
	d.text("token", before.Token, after.Token)
	d.list("branches", before.Branches, after.Branches, isSubset(after.Branches, before.Branches))
	d.list("protect", before.Protect, after.Protect, isSubset(before.Protect, after.Protect))
}

func (d *differences) command(before, after policy.CommandAction) {
	d.note("command", "["+quoteWords(before.Args)+"]", "["+quoteWords(after.Args)+"]", false)
	d.text("stdin", before.Stdin, after.Stdin)
	// A program that loses a variable may fall back on other credentials or another host.
	d.list("env", assignments(before.Env), assignments(after.Env), false)
	d.list("secrets", assignments(before.Secrets), assignments(after.Secrets), false)
	d.list("params", paramNames(before), paramNames(after), false)
	for _, param := range after.Params {
		if i := slices.Index(paramNames(before), param.Name); i >= 0 {
			d.param(before.Params[i], param)
		}
	}
}

func paramNames(command policy.CommandAction) []string {
	var names []string
	for _, param := range command.Params {
		names = append(names, param.Name)
	}
	return names
}

func (d *differences) param(before, after policy.Param) {
	prefix := "params." + after.Name + "."
	fewerChoices := len(after.OneOf) > 0 && (len(before.OneOf) == 0 || isSubset(after.OneOf, before.OneOf))
	d.text(prefix+"description", before.Description, after.Description)
	d.bound(prefix+"max_length", before.MaxLength, after.MaxLength)
	d.note(prefix+"pattern", before.Pattern, after.Pattern, before.Pattern == "")
	d.list(prefix+"one_of", before.OneOf, after.OneOf, fewerChoices)
	d.note(prefix+"optional", strconv.FormatBool(before.Optional), strconv.FormatBool(after.Optional), before.Optional)
}

// actionWithoutGains returns wanted if it only narrows. Otherwise it returns approved, with each part
// of wanted that narrows it, so that a gain which awaits review does not delay a loss.
func actionWithoutGains(approved, wanted policy.Action) policy.Action {
	if !compareActions(approved, wanted).widen() {
		return wanted
	}
	kept := approved
	kept.MaxCalls = lowerBound(approved.MaxCalls, wanted.MaxCalls)
	kept.Timeout = min(approved.Timeout, wanted.Timeout)
	if approved.Push != nil && wanted.Push != nil {
		kept.Push = new(pushWithoutGains(*approved.Push, *wanted.Push))
	}
	if approved.Command != nil && wanted.Command != nil {
		kept.Command = new(commandWithoutGains(*approved.Command, *wanted.Command))
	}
	return kept
}

func pushWithoutGains(approved, wanted policy.PushAction) policy.PushAction {
	if isSubset(wanted.Branches, approved.Branches) {
		approved.Branches = wanted.Branches
	}
	approved.Protect = slices.Compact(slices.Sorted(slices.Values(slices.Concat(approved.Protect, wanted.Protect))))
	return approved
}

func commandWithoutGains(approved, wanted policy.CommandAction) policy.CommandAction {
	approved.Params = slices.Clone(approved.Params)
	for i, old := range approved.Params {
		at := slices.Index(paramNames(wanted), old.Name)
		if at < 0 {
			continue
		}
		param := wanted.Params[at]
		param.Description = old.Description
		param.MaxLength = lowerBound(old.MaxLength, param.MaxLength)
		param.Optional = param.Optional && old.Optional
		if old.Pattern != "" {
			param.Pattern = old.Pattern
		}
		if len(old.OneOf) > 0 && (len(param.OneOf) == 0 || !isSubset(param.OneOf, old.OneOf)) {
			param.OneOf = old.OneOf
		}
		approved.Params[i] = param
	}
	return approved
}
