package manifest

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"fleet/internal/diag"
)

const (
	// MaxDepth is how deep a manifest may nest, aliases followed.
	MaxDepth = 64
	// MaxValues is how many values a manifest and its included files may hold, aliases expanded.
	MaxValues = 5_000_000
	// maxMarks bounds the punctuation of one file. The parser takes some 200 bytes for each value.
	maxMarks = 2_500_000
)

// Tree parses the YAML, and returns its top node once it is known to be safe to
// walk. It reads nodes, since viper would lower-case keys and split them on dots.
func (src Source) Tree(data []byte) (*yaml.Node, error) {
	return src.tree(data, newBudget())
}

// budget is what is left of the limits that all the files of a manifest share.
type budget struct{ bytes, values int }

func newBudget() *budget { return &budget{bytes: MaxSize, values: MaxValues} }

func (src Source) tree(data []byte, left *budget) (*yaml.Node, error) {
	if countMarks(data) > maxMarks || len(data) > left.bytes {
		const message = "the manifest is over the limit of %d MiB, or of %d lines, commas and brackets"
		return nil, diag.At(diag.Pos{File: src.Name}, message, MaxSize>>20, maxMarks).
			Hintf("move the rules that roles share into profiles")
	}
	root, err := src.onlyDocument(data)
	if err != nil {
		return nil, err
	}
	x := expansion{src: src, mostValues: left.values, anchors: map[*yaml.Node]extent{}}
	size, err := x.measure(root)
	if err != nil {
		return root, err
	}
	left.bytes -= len(data)
	left.values -= size.values
	return root, nil
}

// countMarks counts the punctuation that can start a value.
func countMarks(data []byte) int {
	marks := 0
	for _, mark := range []string{",", "\n", "\r", ": ", "- ", "[", "{"} {
		marks += bytes.Count(data, []byte(mark))
	}
	return marks
}

// onlyDocument returns the top node of a text that holds exactly one YAML document.
func (src Source) onlyDocument(data []byte) (*yaml.Node, error) {
	limits := loaderlimits.New(loaderlimits.DepthValue(MaxDepth))
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(limits))
	if err != nil {
		return nil, err
	}
	var first, second yaml.Node
	switch err := loader.Load(&first); {
	case errors.Is(err, io.EOF):
		return nil, src.empty()
	case err != nil:
		return nil, src.syntaxError(err, data)
	}
	switch err := loader.Load(&second); {
	case errors.Is(err, io.EOF):
	case err != nil:
		return nil, src.syntaxError(err, data)
	case !isNull(second.Content[0]):
		return nil, diag.At(src.PosOf(&second), "a second YAML document starts here").
			Hintf("remove the --- line, and merge the two")
	}
	root := first.Content[0]
	if isNull(root) && root.Value == "" {
		return nil, src.empty()
	}
	return root, nil
}

// ErrEmpty means that a manifest holds no more than comments and markers.
var ErrEmpty = errors.New("the manifest is empty")

func (src Source) empty() error {
	return diag.At(diag.Pos{File: src.Name}, "%w", ErrEmpty).
		Hintf("list at least roles: [{name: NAME}], or add some with fleet import DIR")
}

// PosOf returns where a node of the manifest's tree stands.
func (src Source) PosOf(n *yaml.Node) diag.Pos {
	return diag.Pos{File: src.Name, Line: n.Line, Col: n.Column}
}

// expansion measures a tree as its aliases would unfold it, without unfolding it.
type expansion struct {
	src        Source
	mostValues int
	// anchors holds the anchored nodes that have been measured to their end.
	anchors map[*yaml.Node]extent
}

type extent struct{ values, bytes, depth int }

func (x expansion) measure(n *yaml.Node) (extent, error) {
	if n.Kind == yaml.AliasNode {
		size, done := x.anchors[n.Alias]
		if !done {
			return size, diag.At(x.src.PosOf(n), "the alias *%s stands inside its own anchor", n.Value).
				Hintf("remove the alias")
		}
		return size, nil
	}
	size := extent{values: 1, bytes: len(n.Value)}
	for _, child := range n.Content {
		c, err := x.measure(child)
		if err != nil {
			return size, err
		}
		size.values += c.values
		size.bytes += c.bytes
		size.depth = max(size.depth, c.depth+1)
		if size.values > x.mostValues || size.bytes > 4*MaxSize || size.depth > MaxDepth {
			const message = "with its aliases expanded, the manifest is over the limit of " +
				"%d values, %d MiB or %d levels"
			return size, diag.At(x.src.PosOf(child), message, MaxValues, 4*MaxSize>>20, MaxDepth).
				Hintf("share rules through profiles, not through aliases of aliases")
		}
	}
	if n.Anchor != "" {
		x.anchors[n] = size
	}
	return size, nil
}
