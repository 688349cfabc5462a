package claude

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// shape is what Claude Code takes as the value of a key.
type shape struct {
	want string
	fits func(jsonedit.Node) bool
	// types holds the types that a value which fits can have.
	types []policy.Type
	// needed means that an object may not leave the key out.
	needed bool
	// listed means that want is a list of words, which a later build may add to.
	listed bool
}

func typed(types ...policy.Type) shape {
	var names []string
	for _, t := range types {
		if t != policy.Null {
			names = append(names, string(t))
		}
	}
	s := shape{want: strings.Join(names, ", or "), types: types}
	s.fits = func(n jsonedit.Node) bool { return s.takesType(TypeOf(n)) }
	return s
}

func (s shape) takesType(got policy.Type) bool {
	return slices.ContainsFunc(s.types, func(t policy.Type) bool { return t.Accepts(got) })
}

func oneOf(words string) shape {
	choices := strings.Fields(words)
	want := "one of " + strings.Join(choices, ", ")
	if len(choices) == 1 {
		want = strconv.Quote(words)
	}
	fits := func(n jsonedit.Node) bool { return slices.Contains(choices, n.Text()) }
	return shape{want: want, types: []policy.Type{policy.Text}, listed: true, fits: fits}
}

func number(want string, inRange func(float64) bool) shape {
	return shape{want: want, types: []policy.Type{policy.Number}, fits: func(n jsonedit.Node) bool {
		value, err := strconv.ParseFloat(string(n.JSON()), 64)
		return err == nil && inRange(value)
	}}
}

// maxWhole is the largest whole number that JavaScript holds exactly.
const maxWhole = 1<<53 - 1

func wholeFrom(least int) shape {
	want := "a whole number, at least " + strconv.Itoa(least) + " and below 2^53"
	return number(want, func(v float64) bool { return v == math.Trunc(v) && v >= float64(least) && v <= maxWhole })
}

var address = shape{want: "a URL", types: []policy.Type{policy.Text}, fits: func(n jsonedit.Node) bool {
	scheme, _, ok := strings.Cut(n.Text(), ":")
	_, err := url.Parse(scheme + ":")
	return ok && err == nil
}}

func (s shape) required() shape {
	s.needed = true
	return s
}

func (s shape) orNull() shape {
	fits := s.fits
	s.fits = func(n jsonedit.Node) bool { return TypeOf(n) == policy.Null || fits(n) }
	return s
}

// UnknownChoiceError is a word that the tested builds refuse, and a later one may take.
type UnknownChoiceError struct{ error }

// placedShape is a shape and its key. A step of * is every member or item.
type placedShape struct {
	shape
	path []string
}

// at gives s to each of paths, which have dots inside and spaces between them.
func at(s shape, paths string) []placedShape {
	var placed []placedShape
	for path := range strings.FieldsSeq(paths) {
		placed = append(placed, placedShape{s, strings.Split(path, ".")})
	}
	return placed
}

// below gives shapes to the keys of each of parents, which are written as for [at].
func below(parents string, shapes []placedShape) []placedShape {
	var placed []placedShape
	for parent := range strings.FieldsSeq(parents) {
		for _, s := range shapes {
			placed = append(placed, placedShape{s.shape, slices.Concat(strings.Split(parent, "."), s.path)})
		}
	}
	return placed
}

// mismatch says what is wrong with the value of the key called name. If the key is
// missing, value is the object that lacks it.
func (s shape) mismatch(name string, value jsonedit.Node) *diag.Problem {
	missing := s.needed && value.Kind() == jsonedit.Object
	if got := TypeOf(value); !missing && !s.takesType(got) {
		return diag.At(value.Pos(), "%s is %s, but must be %s", name, got, s.want)
	}
	problem := diag.At(value.Pos(), "%s must be %s", name, s.want)
	if s.listed && value.Kind() == jsonedit.String {
		problem.Err = UnknownChoiceError{problem.Err}
	}
	return problem
}

// schemaError returns the first value below n that lacks its shape, or nil. The
// message starts with owner.
func schemaError(n jsonedit.Node, shapes []placedShape, owner string) *diag.Problem {
	for _, s := range shapes {
		if where, found := s.violation(n); found {
			return s.mismatch(owner+strings.Join(s.path, "."), where)
		}
	}
	return nil
}

func (s placedShape) violation(parent jsonedit.Node) (where jsonedit.Node, found bool) {
	if len(s.path) == 0 {
		return parent, !s.fits(parent)
	}
	rest := placedShape{s.shape, s.path[1:]}
	if s.path[0] != "*" {
		child := parent.Get(s.path[0])
		if !child.Exists() {
			return parent, s.needed && len(s.path) == 1 && parent.Kind() == jsonedit.Object
		}
		return rest.violation(child)
	}
	for i := range parent.Len() {
		if where, found := rest.violation(parent.At(i)); found {
			return where, true
		}
	}
	return parent, false
}
