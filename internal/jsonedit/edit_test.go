package jsonedit_test

import (
	"strings"
	"testing"

	"fleet/internal/jsonedit"
)

func edited(t *testing.T, text string, edit func(jsonedit.Node)) string {
	t.Helper()
	doc, err := jsonedit.Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	edit(doc.Root())
	data, err := doc.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestANewValueIsLaidOutLikeItsFile(t *testing.T) {
	for before, want := range map[string]string{
		"": "{\n  \"b\": {\n    \"c\": [\n      1\n    ]\n  }\n}\n",
		"{\r\n\t\"a\": 1\r\n}": "{\r\n\t\"a\": 1,\r\n" +
			"\t\"b\": {\r\n\t\t\"c\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}",
		"{\n    \"b\" : {}\n}\n\n": "{\n    \"b\" : {\n        \"c\": [\n            1\n        ]\n    }\n}\n\n",
		`{"a":1e0,"b":{"c":null}}`: `{"a":1e0,"b":{"c":[1]}}`,
	} {
		set := func(root jsonedit.Node) { root.Set([]string{"b", "c"}, []byte("[1]")) }
		if got := edited(t, before, set); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestDeletingLeavesNoCommaAndNoEmptyParent(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":1 ,"b":{"c":2}}`:      `{"a":1}`,
		`{"b":{"c":2,"d":3},"a":1}`: `{"b":{"d":3},"a":1}`,
		`{"b":{}}`:                  `{"b":{}}`,
	} {
		if got := edited(t, before, func(root jsonedit.Node) { root.Delete("b", "c") }); got != want {
			t.Errorf("%s became %s, want %s", before, got, want)
		}
	}
}

func TestRepairTakesOutOnlyWhatIsNotJSON(t *testing.T) {
	const commented = "// top\n{\r\n  // own line\r\n  \"a\": \"// text\", /* beside */\r\n  \"b\": [1,],\r\n}"
	for before, want := range map[string]string{
		"\uFEFF{\"a\": 1}": `{"a": 1}`,
		commented:          "{\r\n  \"a\": \"// text\",\r\n  \"b\": [1]\r\n}",
		"{} // no newline": "{}\n",
	} {
		if got := edited(t, before, func(jsonedit.Node) {}); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestErrorsGiveThePlaceAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": 1,\n  \"\\u0061\": 2}":         `f:3:3: the key "a" stands twice`,
		"{\n  \"a\": sk-secret}":                    "f:2:8: not JSON: a malformed",
		`{"a": 1} {}`:                               "f:1:10: not JSON",
		"/* \" */" + strings.Repeat("[", 3_000_000): "f:1:108: nested more than 100 levels",
	} {
		_, err := jsonedit.Parse("f", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func TestAStringIsReadAsJSONMeansIt(t *testing.T) {
	for literal, want := range map[string]string{
		`"\"\\\b\f\n\r\t\u00e9'"`: "\"\\\b\f\n\r\t\u00e9'",
		`"\"a\\\\"`:               `"a\\`,
		"\"\\\\\xff\"":            "\\\uFFFD",
		`"a\/b"`:                  "a/b",
		`"\ud83d\ude00"`:          "\U0001F600",
		`"\ud83d"`:                "\uFFFD",
		"\"\\n\xff\"":             "\n\uFFFD",
	} {
		doc, err := jsonedit.Parse("f", []byte(literal))
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Root().Text(); got != want {
			t.Errorf("%s is read as %q, want %q", literal, got, want)
		}
	}
}
