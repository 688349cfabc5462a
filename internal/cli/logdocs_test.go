package cli_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"fleet/internal/hook"
)

func TestLogPageNamesEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/log.md")
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[hook.Record]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !bytes.Contains(page, []byte("`"+name+"`")) {
			t.Errorf("the page does not name the field %s", name)
		}
	}
}
