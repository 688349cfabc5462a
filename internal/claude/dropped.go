package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Dropped returns why Claude Code would ignore the whole file even once it is
// repaired, or nil if fleet knows no reason. It quotes no value.
func (s Settings) Dropped() *diag.Problem {
	root := s.Root()
	if t := TypeOf(root); t != policy.Object {
		return diag.At(root.Pos(), "the file holds %s, not an object", t)
	}
	// Under any other event, a malformed hook is only skipped.
	for _, event := range DecidingEvents {
		for _, group := range root.Get("hooks", event).Items() {
			if problem := malformedGroup(group, "this "+event+" hook's "); problem != nil {
				return problem
			}
		}
	}
	for key := range root.Members() {
		if problem := schemaError(root, shapesUnder()[key], ""); problem != nil {
			return problem
		}
	}
	return nil
}

// shapesUnder files the shapes that can drop a file by their first key, since a file has few of them.
var shapesUnder = sync.OnceValue(func() map[string][]placedShape {
	under := map[string][]placedShape{}
	for _, s := range fileShapes() {
		if s.dropsFile() {
			under[s.path[0]] = append(under[s.path[0]], s)
		}
	}
	return under
})

// dropsFile reports whether a build drops a whole file in which a value lacks the shape.
func (s placedShape) dropsFile() bool {
	return !slices.ContainsFunc(skippedKeys, func(key string) bool {
		path := strings.Split(key, ".")
		return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
	})
}

func malformedGroup(group jsonedit.Node, owner string) *diag.Problem {
	if group.Kind() != jsonedit.Object {
		return diag.At(group.Pos(), "%sgroup must be an object", owner)
	}
	problem := schemaError(group, groupShapes, owner)
	for _, handler := range group.Get("hooks").Items() {
		if handler.Kind() != jsonedit.Object {
			return diag.At(handler.Pos(), "%shandler must be an object", owner)
		}
		shapes := slices.Concat(anyHandler, handlerShapes[handler.Get("type").Text()])
		problem = cmp.Or(problem, schemaError(handler, shapes, owner))
	}
	return problem
}

// Uneditable returns why fleet cannot write its keys into the file, or nil.
func (s Settings) Uneditable() *diag.Problem {
	return schemaError(s.Root(), editedShapes, "")
}

var allShapes = sync.OnceValue(func() []placedShape { return slices.Concat(editedShapes, fileShapes()) })

// CheckSetting returns why the JSON value must not be written at path, or nil. It does not ask
// for the required keys of an object, since another layer may give them. It quotes no value.
func CheckSetting(path []string, value []byte) error {
	doc, err := jsonedit.Parse("", value)
	if err != nil {
		return err
	}
	for _, s := range allShapes() {
		if !s.startsWith(path) {
			continue
		}
		rest := placedShape{s.shape, s.path[len(path):]}
		if len(rest.path) > 0 && doc.Root().Kind() == jsonedit.Object {
			continue
		}
		if where, found := rest.violation(doc.Root()); found {
			return s.mismatch(strings.Join(slices.Concat(path, rest.path), "."), where).Err
		}
	}
	return nil
}

// startsWith reports whether the shape is that of the key at path, or of one below it.
func (s placedShape) startsWith(path []string) bool {
	matches := func(step, key string) bool { return step == "*" || step == key }
	return len(s.path) >= len(path) && slices.EqualFunc(s.path[:len(path)], path, matches)
}

// HandlerKeyType returns the type that a key of a hook handler must have, if fleet knows the key.
func HandlerKeyType(key string) (policy.Type, bool) {
	for _, shapes := range append(slices.Collect(maps.Values(handlerShapes)), anyHandler) {
		for _, s := range shapes {
			if slices.Equal(s.path, []string{key}) {
				return s.types[0], true
			}
		}
	}
	return "", false
}

// SchemaText describes the schema, so that a digest of it changes when the schema does.
func SchemaText() []byte {
	var text []byte
	for _, s := range allShapes() {
		text = append(text, strings.Join(s.path, ".")+s.want...)
	}
	return text
}
