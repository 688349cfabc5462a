package cli_test

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"fleet/internal/hook"
)

func TestLogPageShowsARealSummaryAndEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/log.md")
	if err != nil {
		t.Fatal(err)
	}
	script, err := txtar.ParseFile("testdata/script/log_summary_offers_only_safe_rules.txtar")
	if err != nil {
		t.Fatal(err)
	}
	summary := script.Files[slices.IndexFunc(script.Files, func(f txtar.File) bool { return f.Name == "summary.txt" })]
	if !bytes.Contains(page, summary.Data) {
		t.Errorf("the page does not show:\n%s", summary.Data)
	}
	for field := range reflect.TypeFor[hook.Record]().Fields() {
		if name := field.Tag.Get("json"); !bytes.Contains(page, []byte("`"+name+"`")) {
			t.Errorf("the page does not name the field %s", name)
		}
	}
}
