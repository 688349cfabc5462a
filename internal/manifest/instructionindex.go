package manifest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/policy"
)

// instructionIndex is the file that imports a role's instructions in the manifest's order. Claude Code loads the
// Markdown files of a folder in whichever order the disk lists them, so the instructions have another extension.
type instructionIndex struct {
	names []string
	// origin is that of the first instruction.
	origin *policy.Origin
}

// add puts an instruction last, and returns its path. The path does not depend on the order, so that an approved
// instruction stays in force when another is put before it.
func (index *instructionIndex) add(instruction string, origin *policy.Origin) string {
	// Markdown gives a meaning to other characters, and would then not see the import.
	stem := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, instruction)
	name := stem + ".txt"
	// Some disks ignore letter case.
	isSame := func(other string) bool { return strings.EqualFold(other, name) }
	for number := 2; slices.ContainsFunc(index.names, isSame); number++ {
		name = fmt.Sprintf("%s-%d.txt", stem, number)
	}
	if len(index.names) == 0 {
		index.origin = origin
	}
	index.names = append(index.names, name)
	return InstructionsDir + "/" + name
}

// files returns the index as a role's file, or nothing for a role with no instructions.
func (index *instructionIndex) files() []policy.Entry[policy.File] {
	if len(index.names) == 0 {
		return nil
	}
	var text []byte
	for _, name := range index.names {
		text = fmt.Appendf(text, "@./%s\n", name)
	}
	file := policy.File{Kind: policy.Instructions, Name: "index", Path: InstructionsDir + "/index.md", Data: text}
	return []policy.Entry[policy.File]{{Value: file, Origin: index.origin}}
}
