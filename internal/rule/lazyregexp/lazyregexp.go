// Package lazyregexp compiles a regular expression when it is first used. The hook imports the model of rules and
// starts for every call, so it must not pay for expressions that it never needs.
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
