package manifest

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/rule/lazyregexp"
)

// syntaxError gives the parser's error a place, and a hint for its likeliest cause.
func (src Source) syntaxError(err error, data []byte) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return diag.At(diag.Pos{File: src.Name}, "not YAML: %w", err)
	}
	pos := diag.Pos{File: src.Name, Line: e.Mark.Line, Col: e.Mark.Column}
	if pos.Line == 0 {
		pos.Line = lineAt(data, e.Mark.Index)
	}
	problem := diag.At(pos, "not YAML: %s", e.Message)
	pasted := noBreakSpace().FindIndex(data)
	line := lineOf(data, pos.Line)
	indentation := strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
	switch {
	case e.Stage == yaml.ReaderStage:
		return problem.Hintf("save the file as UTF-8 text")
	case strings.Contains(e.Message, "depth"):
		return problem.Hintf("a manifest nests at most %d levels deep", MaxDepth)
	case pasted != nil:
		const hint = "line %d has a no-break space, as pasted text may; retype its spaces"
		return problem.Hintf(hint, lineAt(data, pasted[0]))
	case strings.HasPrefix(line, "```"):
		return problem.Hintf("remove the ``` lines, which came with a pasted example")
	case strings.Contains(e.Message, "tab"), strings.Contains(indentation, "\t"):
		return problem.Hintf("this line is indented with a tab; indent the whole file with spaces")
	case strings.ContainsAny(line, "(*{"):
		return problem.Hintf("put a rule, a glob or a template in single quotes, as in 'Bash(echo a: b)'")
	case e.ContextMark.Line > 0 && e.ContextMark.Line != pos.Line:
		return problem.Hintf("check the indentation, quotes and brackets from line %d on", e.ContextMark.Line)
	}
	return problem.Hintf("check this line's indentation, quotes and brackets")
}

// noBreakSpace matches one where YAML needs a plain space.
var noBreakSpace = lazyregexp.New(`(?m)(^ *-?|:)\x{a0}`)

func lineAt(data []byte, offset int) int {
	return bytes.Count(data[:min(offset, len(data))], []byte("\n")) + 1
}

func lineOf(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
