package check_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
)

// A planted fault is in the manifest if it needs no other file, and no step after the sync.
func TestManifestOnlyFindsTheFaultsInTheManifestAndNoOthers(t *testing.T) {
	t.Parallel()
	tried := map[check.Code]bool{}
	for _, p := range allPlanted() {
		if testing.Short() && tried[p.code] {
			continue
		}
		tried[p.code] = true
		t.Run(string(p.code), func(t *testing.T) {
			t.Parallel()
			f := p.fault.build(t)
			found, exit := f.check("--manifest-only=true")
			isInManifest := len(p.fault.files) == 0 && p.fault.after == ""
			switch {
			case p.code.NeedsHost() && len(found) > 0:
				t.Errorf("%+v gives %+v", p.fault, found)
			case !p.code.NeedsHost() && (isInManifest || len(found) > 0):
				p.requireIn(t, found, exit)
			}
		})
	}
}

func TestTheGuideToCINamesTheCodesThatNeedNoHost(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/guides/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(page), "these [findings](../reference/findings.md):")
	list, _, _ = strings.Cut(list, "\n\n")
	var documented []check.Code
	for _, m := range regexp.MustCompile("`([a-z-]+)`").FindAllStringSubmatch(list, -1) {
		documented = append(documented, check.Code(m[1]))
	}
	if want := slices.DeleteFunc(check.Codes(), check.Code.NeedsHost); !slices.Equal(documented, want) {
		t.Errorf("documented:\n%v\nwant:\n%v", documented, want)
	}
}
