package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/policy"
)

// InstructionsDir is where a role's instructions go, below its folder. Claude Code loads them
// through an index there, besides the role's own CLAUDE.md.
const InstructionsDir = ".claude/rules/fleet"

// MaxRendered is the most bytes that an instruction's template may have, or give.
const MaxRendered = 1 << 20

func loadInstruction(source sourceFile) (*bundle, error) {
	if !claude.IsText(source.Data) {
		return nil, fmt.Errorf("%s: %w", source.name, claude.ErrNotText)
	}
	name, isTemplate := strings.CutSuffix(path.Base(source.name), ".tmpl")
	b := &bundle{kind: policy.Instructions, name: strings.TrimSuffix(name, ".md")}
	if len(b.name) > maxName {
		return nil, fmt.Errorf("the name of %s is over the limit of %d bytes", source.name, maxName)
	}
	// A file whose lines end in a bare CR would reach the model, and diff, as one long line.
	if !bytes.ContainsRune(source.Data, '\n') {
		source.Data = bytes.ReplaceAll(source.Data, []byte("\r"), []byte("\n"))
	}
	b.add(source, "")
	if !isTemplate {
		return b, nil
	}
	if len(source.Data) > MaxRendered {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a template", source.name, MaxRendered>>20)
	}
	var err error
	b.template, err = parseTemplate(source.name, string(bytes.TrimPrefix(source.Data, []byte("\uFEFF"))))
	return b, err
}

// filesOf returns the files that the merged layers give a role, and the index of its instructions.
func (res *resolver) filesOf(role *policy.Role, merged *layer) []policy.Entry[policy.File] {
	var files []policy.Entry[policy.File]
	var index instructionIndex
	for _, entry := range merged.bundles {
		for _, file := range entry.Value.files {
			if file.Kind == policy.Instructions {
				file.Path = index.add(file.Name, entry.Origin)
			}
			if entry.Value.template != nil {
				file = res.rendered(file, entry, role, merged.vars)
			}
			files = append(files, policy.Entry[policy.File]{Value: file, Origin: entry.Origin})
		}
	}
	return append(files, index.files()...)
}

// rendered returns the file of a template as one role gets it.
func (res *resolver) rendered(
	file policy.File, entry bundleEntry, role *policy.Role, vars map[string]string,
) policy.File {
	pos := entry.Origin.Pos
	if res.inTeam && pos.File != role.Pos.File {
		pos = role.Pos // The mistake is the team's, so it is reported in the team's file.
	}
	data, err := res.execute(entry.Value.template, templateDataOf(role, vars), MaxRendered)
	switch {
	case errors.Is(err, errTooLong):
		res.problems.Add(pos, "instructions: %s gives more text than a template may", file.Source).
			Hintf("keep it under %d MiB, and what one function gives under %d bytes", MaxRendered>>20, MaxMessage)
	case errors.Is(err, errTooSlow):
		res.problems.Add(pos, "instructions: %s takes over %s to render", file.Source, renderLimit).
			Hintf("take the loops out of it")
	case err != nil && strings.Contains(err.Error(), "no entry for key"):
		res.problems.Add(pos, "instructions: %w", err).Hintf(missingVarHint, role.Name, varNames(vars))
	case err != nil:
		res.problems.Add(pos, "instructions: %w", err).Hintf("%s", templateHint)
	}
	wasPlain := file.Grants == ""
	file.Data = data
	file.Grants = claude.Grants(file)
	if wasPlain && file.Grants != "" && res.inTeam && !res.require.opens("instructions") {
		const message = "under require the instructions of role %s must be plain text, but %s %s once it is rendered"
		res.problems.Add(pos, message, role.Name, file.Source, file.Grants).
			Hintf("take the @ out of the template or of the role's vars")
	}
	return file
}
