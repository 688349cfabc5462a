package manifest

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"fleet/internal/diag"
)

const (
	// MaxDepth is how deep a manifest may nest, aliases followed.
	MaxDepth = 64
	// MaxValues is how many values a manifest may hold, aliases expanded.
	MaxValues = 5_000_000
)

// Tree parses the YAML, and returns its top node once it is known to be safe to
// walk. It reads nodes, since viper would lower-case keys and split them on dots.
func (src Source) Tree(data []byte) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data),
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(MaxDepth))))
	if err != nil {
		return nil, err
	}
	var doc, second yaml.Node
	switch err := loader.Load(&doc); {
	case errors.Is(err, io.EOF):
		return nil, diag.At(diag.Pos{File: src.Name}, "the manifest is empty").Hintf("list at least roles: [{name: NAME}]")
	case err != nil:
		return nil, src.syntaxError(err, data)
	}
	if err := loader.Load(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, src.syntaxError(err, data)
	} else if err == nil && !isNull(second.Content[0]) {
		return nil, diag.At(src.pos(&second), "a second YAML document starts here").Hintf("remove the --- line, and merge the two")
	}
	root := doc.Content[0]
	_, err = expansion{src, map[*yaml.Node]extent{}}.measure(root)
	return root, err
}

func (src Source) pos(n *yaml.Node) diag.Pos {
	return diag.Pos{File: src.Name, Line: n.Line, Col: n.Column}
}

func (src Source) syntaxError(err error, data []byte) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return diag.At(diag.Pos{File: src.Name}, "not YAML: %w", err)
	}
	pos := diag.Pos{File: src.Name, Line: e.Mark.Line, Col: e.Mark.Column}
	if pos.Line == 0 {
		pos.Line = bytes.Count(data[:min(e.Mark.Index, len(data))], []byte("\n")) + 1
	}
	problem := diag.At(pos, "not YAML: %s", e.Message)
	switch line := lineOf(data, pos.Line); {
	case e.Stage == yaml.ReaderStage:
		return problem.Hintf("save the file as UTF-8 text")
	case strings.Contains(e.Message, "depth"):
		return problem.Hintf("a manifest nests at most %d levels deep", MaxDepth)
	case strings.Contains(e.Message, "tab"), strings.Contains(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t"):
		return problem.Hintf("this line is indented with a tab; indent the whole file with spaces")
	case strings.ContainsAny(line, "(*{"):
		return problem.Hintf("put a rule, a glob or a template in single quotes, as in 'Bash(echo a: b)'")
	case e.ContextMark.Line > 0 && e.ContextMark.Line != pos.Line:
		return problem.Hintf("check the indentation, quotes and brackets from line %d on", e.ContextMark.Line)
	}
	return problem.Hintf("check this line's indentation, quotes and brackets")
}

func lineOf(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}

// expansion measures a tree as its aliases would unfold it, without unfolding it.
type expansion struct {
	src Source
	// anchors holds the anchored nodes that have been measured to their end.
	anchors map[*yaml.Node]extent
}

type extent struct{ values, bytes, depth int }

func (x expansion) measure(n *yaml.Node) (extent, error) {
	if n.Kind == yaml.AliasNode {
		size, done := x.anchors[n.Alias]
		if !done {
			return size, diag.At(x.src.pos(n), "the alias *%s stands inside its own anchor", n.Value).Hintf("remove the alias")
		}
		return size, nil
	}
	size := extent{values: 1, bytes: len(n.Value)}
	for _, child := range n.Content {
		c, err := x.measure(child)
		if err != nil {
			return size, err
		}
		size = extent{size.values + c.values, size.bytes + c.bytes, max(size.depth, c.depth+1)}
		if size.values > MaxValues || size.bytes > 4*MaxSize || size.depth > MaxDepth {
			return size, diag.At(x.src.pos(child), "with its aliases expanded, the manifest is over the limit of %d values, %d MiB or %d levels",
				MaxValues, 4*MaxSize>>20, MaxDepth).Hintf("share rules through profiles, not through aliases of aliases")
		}
	}
	if n.Anchor != "" {
		x.anchors[n] = size
	}
	return size, nil
}
