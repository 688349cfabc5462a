package ascii_test

import (
	"testing"

	"fleet/internal/rule/ascii"
)

func TestOnlyTheFirst128CharactersAreASCII(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{"": true, "ls -l\n\x7f": true, "caf\u00e9": false, "\xff": false} {
		if got := ascii.Is(text); got != want {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}
