package claude

import (
	"slices"

	"fleet/internal/jsonedit"
)

// ShapedKeys returns the path of each key whose wrong value drops a file.
func ShapedKeys() [][]string {
	var paths [][]string
	for _, s := range fileShapes() {
		if s.dropsFile() {
			paths = append(paths, s.path)
		}
	}
	return paths
}

// Violates reports whether the value at path, or one below it, lacks its shape.
func (f Settings) Violates(path []string) bool {
	return slices.ContainsFunc(fileShapes(), func(s placedShape) bool {
		_, found := s.violation(f.Root())
		return found && s.dropsFile() && len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
	})
}

// LenientKeys holds the keys below which no value makes a build drop the file.
var LenientKeys = lenientKeys

// SkippedKeys holds the keys that have a shape, and whose wrong value a build skips.
var SkippedKeys = skippedKeys

// TableRefuses reports whether the table refuses a value in the file, leaving aside the keys that it lacks.
func TableRefuses(root jsonedit.Node) bool {
	shapes := slices.Concat(allShapes(), below("hooks.*.*", groupShapes))
	shapes = append(shapes, below("hooks.*.*.hooks.*", anyHandler)...)
	for _, handler := range handlerShapes {
		shapes = append(shapes, below("hooks.*.*.hooks.*", handler)...)
	}
	return slices.ContainsFunc(shapes, func(s placedShape) bool {
		s.needed = false
		_, found := s.violation(root)
		return found
	})
}
