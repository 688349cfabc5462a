package claude

import (
	"cmp"
	"strings"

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
	for _, key := range policy.KnownKeys {
		if n := root.Get(key.Path...); n.Exists() && !key.Type.Accepts(TypeOf(n)) && !key.Tolerated(TypeOf(n)) {
			return diag.At(n.Pos(), "%s is %s, but must be %s", strings.Join(key.Path, "."), TypeOf(n), key.Type)
		}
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
		if problem := schemaError(root, shapesUnder[key], ""); problem != nil {
			return problem
		}
	}
	return nil
}

// shapesUnder files fileShapes by their first key, since a file has few of them.
var shapesUnder = func() map[string][]placedShape {
	under := map[string][]placedShape{}
	for _, s := range fileShapes {
		under[s.path[0]] = append(under[s.path[0]], s)
	}
	return under
}()

func malformedGroup(group jsonedit.Node, owner string) *diag.Problem {
	problem := schemaError(group, groupShapes, owner)
	for _, handler := range group.Get("hooks").Items() {
		problem = cmp.Or(problem, schemaError(handler, anyHandler, owner), schemaError(handler, handlerShapes[handler.Get("type").Text()], owner))
	}
	return problem
}

// SchemaText describes the schema, so that a digest of it changes when the schema does.
func SchemaText() []byte {
	var text []byte
	for _, s := range fileShapes {
		text = append(text, strings.Join(s.path, ".")+s.want...)
	}
	return text
}
