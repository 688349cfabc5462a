package manifest

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
)

func compileSchema(t *testing.T, pointer string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../docs/manifest.schema.json#" + pointer)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// isDescribed reports whether the part of the schema at pointer, or one that it refers to, has a description.
// It reads the text, since the compiler drops a description beside a $ref, which editors show.
func isDescribed(schema []byte, pointer string) bool {
	part := gjson.GetBytes(schema, strings.ReplaceAll(strings.TrimLeft(pointer, "#/"), "/", "."))
	if part.Get("description").String() != "" {
		return true
	}
	ref := part.Get("$ref")
	return ref.Exists() && isDescribed(schema, ref.String())
}

func TestSchemaDescribesTheParsersKeys(t *testing.T) {
	text, err := os.ReadFile("../../docs/manifest.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for pointer, keys := range map[string][]string{
		"":                                     topKeys,
		"/properties/options":                  optionKeys,
		"/properties/require":                  requireKeys,
		"/definitions/layer":                   layerKeys,
		"/definitions/layer/properties/expect": expectKeys,
		"/definitions/ruleWithReason":          ruleKeys,
		"/definitions/confine":                 confineKeys,
		"/definitions/limits":                  limitKeyNames(),
		"/definitions/server":                  serverKeys,
		"/definitions/role":                    roleKeys,
		"/definitions/secret":                  secretKeys,
		"/definitions/action":                  actionKeys,
		"/definitions/param":                   paramKeys,
		"/definitions/push":                    pushKeys,
		"/definitions/hookGroup":               groupKeys,
	} {
		for _, key := range keys {
			if !isDescribed(text, pointer+"/properties/"+key) {
				t.Errorf("#%s has no description of the key %s", pointer, key)
			}
		}
		got := slices.Sorted(maps.Keys(compileSchema(t, pointer).Properties))
		if want := slices.Sorted(slices.Values(keys)); !slices.Equal(got, want) {
			t.Errorf("#%s has the keys %v, and the parser %v", pointer, got, want)
		}
	}
	if got := compileSchema(t, "/definitions/rules").MaxItems; *got != MaxRules {
		t.Errorf("the schema takes %d rules, and the parser %d", *got, MaxRules)
	}
}

// schemaAgrees requires the same verdict of the schema and the parser.
func schemaAgrees(t *testing.T, schema *jsonschema.Schema, text string) {
	t.Helper()
	schemaAgreesAt(t, Source{Name: FileName, Dir: "/fleet"}, schema, text)
}

// schemaAgreesAt is schemaAgrees for a manifest at src. It reports whether the verdict was yes.
func schemaAgreesAt(t *testing.T, src Source, schema *jsonschema.Schema, text string) bool {
	t.Helper()
	var document any
	if err := yaml.Load([]byte(text), &document); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	_, parserErr := src.Parse([]byte(text))
	if schemaErr := schema.Validate(document); (parserErr == nil) != (schemaErr == nil) {
		t.Errorf("%s\nparser: %v\nschema: %v", text, parserErr, schemaErr)
	}
	return parserErr == nil
}

func TestSchemaAndParserAgreeOnEveryKeyWithEveryKindOfValue(t *testing.T) {
	schema := compileSchema(t, "")
	values := []string{
		``, `""`, `Read`, `true`, `[]`, `[Read]`, `["Bash(ls *)"]`, `["not a rule"]`, `[[Read]]`, `[{a: b}]`,
		`{}`, `{a: b}`, `{a: [b]}`, `{x-mine: b}`, `{allow: [Read]}`,
		`[{rule: Read}]`, `[{rule: Read, why: text}]`, `[{why: text}]`, `[{rule: Read, why: ""}]`, `[{rule: [Read]}]`,
	}
	listsOfWords := []string{`[Read]`, `["Bash(ls *)"]`, `["not a rule"]`}
	const profiles = "profiles: {Read: {}}\n"
	roleKeysButName := slices.DeleteFunc(slices.Clone(roleKeys), func(key string) bool { return key == "name" })
	for _, test := range []struct {
		place string
		keys  []string
	}{
		{place: "roles: []\noptions: {%s}", keys: optionKeys},
		{place: profiles + "roles: [{name: a}]\ndefaults: {%s}", keys: layerKeys},
		{place: profiles + "roles: [{name: a, %s}]", keys: roleKeysButName},
		{place: "roles: []\nprofiles: {Read: , p: {%s}}", keys: layerKeys},
		{place: "roles: [{name: a, expect: {%s}}]", keys: expectKeys},
		{place: "roles: [{name: a, servers: {s: {%s}}}]", keys: serverKeys},
		{place: "roles: []\nrequire: {%s}", keys: requireKeys},
		{place: "roles: []\n%s", keys: []string{"version", "options", "forbid", "defaults", "profiles", "require"}},
		{place: "%s", keys: []string{"roles"}},
	} {
		for _, key := range slices.Concat(test.keys, []string{"unknown", "ask", "x-mine"}) {
			for _, value := range values {
				// The schema cannot know which files exist.
				if listsSources(key) && slices.Contains(listsOfWords, value) {
					continue
				}
				schemaAgrees(t, schema, fmt.Sprintf(test.place, key+": "+value))
			}
		}
	}
}

func TestSchemaAndParserAgreeOnSettings(t *testing.T) {
	schema := compileSchema(t, "")
	paths := [][]string{{"unknown"}, {"env", "NAME"}, {"permissions", "unknown"}}
	// The schema helps an editor with the common keys only, and must agree with the parser on those.
	for key, property := range compileSchema(t, "/definitions/settings").Properties {
		paths = append(paths, []string{key})
		for child := range property.Properties {
			paths = append(paths, []string{key, child})
		}
	}
	for _, key := range policy.LockKeys {
		paths = append(paths, key.Path)
	}
	for _, path := range paths {
		for _, value := range []string{`text`, `5`, `true`, `[]`, `[text]`, `[5]`, `{}`} {
			for _, key := range slices.Backward(path) {
				value = "{" + key + ": " + value + "}"
			}
			schemaAgrees(t, schema, "roles: [{name: a, settings: "+value+"}]")
		}
	}
	for key := range compileSchema(t, "/definitions/handler").Properties {
		for _, value := range []string{`command`, `5`, `true`, `[text]`} {
			fields := "{type: http, "
			if key == "type" {
				fields = "{"
			}
			handler := fields + key + ": " + value + "}"
			schemaAgrees(t, schema, "roles: [{name: a, settings: {hooks: {Stop: [{hooks: ["+handler+"]}]}}}]")
		}
	}
}

func TestSchemaAndParserAgreeOnNamesAndRules(t *testing.T) {
	schema := compileSchema(t, "")
	for _, name := range []string{
		"a", "A.b_c-1", "7", "-a", ".a", "a b", "a/b", "é",
		strings.Repeat("a", maxName), strings.Repeat("a", maxName+1),
	} {
		schemaAgrees(t, schema, "roles: [{name: "+name+"}]")
		schemaAgrees(t, schema, "roles: []\nprofiles: {'"+name+"': {}}")
	}
	for _, rule := range []string{
		"Bash", "mcp__a__*", "Bash(a (b))", `Bash(a\nb)`,
		"Bash()", "Bash(a", "Bash(a) ", " Bash", "(a)", "Bash (a)", "",
	} {
		schemaAgrees(t, schema, `roles: [{name: a, allow: ["`+rule+`"]}]`)
	}
}

func TestSchemaAcceptsTheExampleManifest(t *testing.T) {
	example, err := os.ReadFile("../../manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	src, err := At("../../manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if !schemaAgreesAt(t, src, compileSchema(t, ""), string(example)) {
		t.Error("both refuse it")
	}
}

func listsSources(key string) bool {
	return slices.Contains(slices.Collect(maps.Values(keyOfKind)), key)
}
