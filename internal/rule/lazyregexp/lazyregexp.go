// Package lazyregexp compiles a regular expression when it is first used. The hook starts for every call, and a run
// starts fleet several times, so neither must pay for expressions that it never needs.
package lazyregexp

import (
	"regexp"
	"sync"
)

// Regexp returns the compiled expression. It is safe for concurrent use.
type Regexp func() *regexp.Regexp

// New returns expr without compiling it. If expr is malformed, the first use panics.
func New(expr string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
