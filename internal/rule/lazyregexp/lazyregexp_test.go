package lazyregexp_test

import (
	"testing"

	"fleet/internal/rule/lazyregexp"
)

func TestAnExpressionIsCompiledOnceAndOnlyWhenUsed(t *testing.T) {
	t.Parallel()
	lazyregexp.New(`(`) // Compiling this would panic.
	digits := lazyregexp.New(`^\d+$`)
	first := digits()
	if !first.MatchString("12") || digits() != first {
		t.Error("the expression does not match, or was compiled twice")
	}
}
