package verify

import (
	"encoding/json"
	"os"
	"path/filepath"

	"fleet/internal/rule"
)

// The lists under permissions.
const (
	allowList     = "allow"
	denyList      = "deny"
	askList       = "ask"
	directoryList = "additionalDirectories"
)

var ruleLists = []string{allowList, denyList, askList}

// object is a JSON object whose keys change from build to build.
type object map[string]json.RawMessage

// field decodes one value, and gives the zero value for one of another type.
// Whether that makes a file invalid is for the build to say.
func field[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

// document is the settings from one source.
type document struct{ object }

func (d document) permissions() object { return field[object](d.object, "permissions") }

func (d document) rules(list string) []rule.Rule {
	return field[[]rule.Rule](d.permissions(), list)
}

func (d document) env() object { return field[object](d.object, "env") }

func (d document) sandbox() object { return field[object](d.object, "sandbox") }

// hookGroup is the handlers that stand under one matcher.
type hookGroup struct {
	Matcher string   `json:"matcher,omitempty"`
	Hooks   []object `json:"hooks"`
}

func (d document) hooks(event string) []hookGroup {
	return field[[]hookGroup](field[object](d.object, "hooks"), event)
}

// put writes a scratch file and the folders above it.
func put(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, mode)
}
