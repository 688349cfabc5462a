package claude

import "slices"

// ShapedKeys returns the path of each key that has a shape.
func ShapedKeys() [][]string {
	var paths [][]string
	for _, s := range fileShapes {
		paths = append(paths, s.path)
	}
	return paths
}

// Violates reports whether the value at path, or one below it, lacks its shape.
func (f Settings) Violates(path []string) bool {
	return slices.ContainsFunc(fileShapes, func(s placedShape) bool {
		_, found := s.violation(f.Root())
		return found && len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
	})
}
