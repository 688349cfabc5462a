// Package diag describes what went wrong in the words an operator needs: the
// place, the problem and the way out.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-multierror"
)

// Pos is a place in a file. Line and Col count from 1; zero means unknown.
type Pos struct {
	File      string
	Line, Col int
}

// String gives FILE:LINE:COL, or as much of it as is known.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Compare orders places by file, line and column.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Col, q.Col))
}

// Problem is an error or a warning, with a place and a hint where it has them.
type Problem struct {
	Pos  Pos
	Err  error
	Hint string
}

// Errorf makes a problem that has no place. As in fmt.Errorf, %w wraps.
func Errorf(format string, args ...any) *Problem {
	return At(Pos{}, format, args...)
}

// At makes a problem at pos.
func At(pos Pos, format string, args ...any) *Problem {
	return &Problem{Pos: pos, Err: fmt.Errorf(format, args...)}
}

// Hintf sets the way out, and returns p.
func (p *Problem) Hintf(format string, args ...any) *Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

func (p *Problem) Error() string {
	if p.Pos.File == "" {
		return p.Err.Error()
	}
	return p.Pos.String() + ": " + p.Err.Error()
}

func (p *Problem) Unwrap() error { return p.Err }

// HintOf returns the outermost hint in err's tree, or "".
func HintOf(err error) string {
	for p, ok := errors.AsType[*Problem](err); ok; p, ok = errors.AsType[*Problem](p.Err) {
		if p.Hint != "" {
			return p.Hint
		}
	}
	return ""
}

// List gathers problems, so that one run reports them all.
type List []*Problem

// Add appends a problem at pos, and returns it so that it can be given a hint.
func (l *List) Add(pos Pos, format string, args ...any) *Problem {
	p := At(pos, format, args...)
	*l = append(*l, p)
	return p
}

// Sorted orders the problems by place and folds repeats, which arise when many
// roles share the faulty line.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b *Problem) int {
		return cmp.Or(a.Pos.Compare(b.Pos), cmp.Compare(a.Err.Error(), b.Err.Error()))
	})
	return slices.CompactFunc(sorted, func(a, b *Problem) bool { return a.Error() == b.Error() })
}

// Err returns the sorted problems as one error, or nil if there are none.
func (l List) Err() error {
	var all *multierror.Error
	for _, p := range l.Sorted() {
		all = multierror.Append(all, p)
	}
	return all.ErrorOrNil()
}

// Split takes gathered errors apart, so that each can be shown with its hint.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	all, ok := err.(*multierror.Error) //nolint:errorlint // A wrapped list would lose its wrapper's words.
	if !ok {
		return []error{err}
	}
	var errs []error
	for _, e := range all.Errors {
		errs = append(errs, Split(e)...)
	}
	return errs
}
