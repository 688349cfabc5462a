package claude

import (
	"encoding/json"
	"maps"
	"slices"
)

// rawObject is a JSON object whose values pass through unread. Unlike a struct, it matches keys exactly,
// as a build does. Every message is written anew from one, so a build reads just what fleet judged.
type rawObject map[string]json.RawMessage

// decodeRaw returns nil unless data is an object.
func decodeRaw(data []byte) rawObject {
	var o rawObject
	if json.Unmarshal(data, &o) != nil {
		return nil
	}
	return o
}

func encodeRaw(value any) json.RawMessage {
	data, _ := json.Marshal(value) //nolint:errchkjson // It is given only text, and JSON that was decoded before.
	return data
}

func (o rawObject) child(key string) rawObject { return decodeRaw(o[key]) }

// text returns "" unless the key holds a string.
func (o rawObject) text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text) // Any other value leaves it empty.
	return text
}

// keepOnly removes every key that is not listed, and returns those.
func (o rawObject) keepOnly(keys []string) (removed []string) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(keys, key) {
			delete(o, key)
			removed = append(removed, key)
		}
	}
	return removed
}
