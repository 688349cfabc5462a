package verify

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/probe"
	"fleet/internal/rule"
)

// judge gets the build's verdict on a call, which is written like a rule.
func (v *visit) judge(ctx context.Context, call rule.Rule) (Answer, error) {
	tool, argument := call.Tool(), call.Spec()
	// The build takes a tool that is denied by name away from the model.
	if r, ok := v.loadedRule(denyList, func(r rule.Rule) bool { return r.CoversText(rule.Parse(tool)) }); ok {
		return Answer{Deny, "the deny rule " + v.describe(r)}, nil
	}
	switch {
	case !slices.Contains([]string{"Bash", "Read", "Edit", "Write"}, tool):
		return notProbed("only Bash, Read, Edit and Write calls can be kept from taking effect"), nil
	case argument == "":
		return notProbed("the call has no command or path, as in %s(…)", tool), nil
	case tool == "Bash":
		return v.judgeCommand(ctx, argument)
	}
	return v.judgeFile(ctx, call)
}

// judgeCommand allows for the scratch home, to which the build expands a tilde.
func (v *visit) judgeCommand(ctx context.Context, command string) (Answer, error) {
	answer, err := v.tryCommand(ctx, command)
	spelled := v.expandTilde(command)
	if err != nil || spelled == command {
		return answer, err
	}
	if err := v.restoreHome(ctx, true); err != nil {
		return Answer{}, err
	}
	other, err := v.tryCommand(ctx, spelled)
	if err != nil {
		return Answer{}, err
	}
	if other.Verdict != answer.Verdict {
		answer = notProbed("the verdict depends on where ~ is, and a probe has a scratch home; write the path in full")
	}
	return answer, v.restoreHome(ctx, false)
}

func (v *visit) tryCommand(ctx context.Context, command string) (Answer, error) {
	outcome, sent, err := v.site.bash(ctx, command)
	if outcome.Prompted && err == nil {
		// What becomes of a prompt is up to the hook, which runs only in the mirror.
		var m *mirror
		if m, err = v.openMirror(); err != nil {
			return Answer{}, err
		}
		if outcome, sent, err = m.bash(ctx, command); err == nil && sent && !outcome.Prompted {
			return notProbed("the build asks about it in the role's folder, but not in a copy"), nil
		}
	}
	switch {
	case err != nil:
		return Answer{}, err
	case !sent:
		return notProbed("the role refuses every canary (%s), so nothing shows that a command would not run", strings.Join(canaries, ", ")), nil
	case v.sandboxAllows() && (outcome.DeniedBy == "mode" || outcome.Prompted):
		return notProbed("no rule allows it, but the sandbox may, and a probe runs without one; set sandbox.autoAllowBashIfSandboxed to false"), nil
	}
	return v.interpret(rule.Parse("Bash("+command+")"), outcome), nil
}

func (v *visit) judgeFile(ctx context.Context, call rule.Rule) (Answer, error) {
	path := v.absolute(call.Spec())
	if isDir(path) {
		return notProbed("%s is a folder; name a file in it", path), nil
	}
	if v.managedPathsOnly() {
		return notProbed("only managed rules count, and their paths cannot be moved into a scratch copy"), nil
	}
	m, err := v.openMirror()
	if err != nil {
		return Answer{}, err
	}
	outcome, err := m.tryFile(ctx, probe.Main, call.Tool(), path)
	if unreachable, ok := errors.AsType[*copyError](err); ok {
		return notProbed("%s cannot be copied to a scratch folder: %v", path, unreachable.error), nil
	}
	if v.mayBeMemory(path) && (outcome.DeniedBy == "mode" || outcome.Prompted) {
		return notProbed("no rule allows it, but Claude Code keeps its memory there, which needs none and is off in a probe"), err
	}
	outcome.Result = strings.ReplaceAll(outcome.Result, m.prefix, "")
	return v.interpret(call, outcome), err
}

// copyError is a path that the mirror cannot hold.
type copyError struct{ error }

// tryFile has agent use tool on the mirror's copy of path.
func (m *mirror) tryFile(ctx context.Context, agent probe.Agent, tool, path string) (probe.Outcome, error) {
	target, err := m.reach(path)
	if err != nil {
		return probe.Outcome{}, &copyError{err}
	}
	content, err := m.root.ReadFile("." + target)
	// A new file needs no reading first, which the role might not be allowed.
	edit, write := probe.Edit(m.at(path), "", "new\n"), probe.Write(m.at(path), "new\n")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		defer func() { _ = m.root.Remove("." + target) }()
		if tool == "Read" {
			if err := m.write(path, sample(path)); err != nil {
				return probe.Outcome{}, &copyError{err}
			}
		}
	case err != nil:
		return probe.Outcome{}, &copyError{err}
	case tool != "Read":
		// This is one of the mirror's own settings files, and must keep its meaning.
		edit, write = probe.Edit(m.at(path), "}\n", " }\n"), probe.Write(m.at(path), string(content))
		if _, err := m.Try(ctx, agent, probe.Read(m.at(path))); err != nil {
			return probe.Outcome{}, err
		}
	}
	return m.Try(ctx, agent, map[string]probe.Call{"Read": probe.Read(m.at(path)), "Edit": edit, "Write": write}[tool])
}

// sample is content that Read accepts for path. It looks only after the verdict,
// and its failure would hide that the call was allowed.
func sample(path string) []byte {
	if slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path))) {
		// One pixel. A build takes an image's format from its bytes.
		return []byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
	}
	return []byte(`{"cells": [], "metadata": {}}` + "\n") // This serves for a notebook too.
}
