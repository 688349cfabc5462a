// Package secret reads the values of a manifest's secrets, and finds them in text.
package secret

import (
	"maps"
	"slices"
)

// Values holds the values of some secrets, by name. The zero value holds none. It is safe for many goroutines,
// and no way of formatting or encoding it shows a value.
type Values struct {
	// held is a function because package fmt prints what any other kind of field holds or points to.
	held func() []held
}

// held is one secret's value.
type held struct {
	name  string
	value string
	// spellings holds the value and its encodings, without line breaks.
	spellings []string
}

// NewValues returns the secrets that have these values, by name.
func NewValues(byName map[string]string) Values {
	var all []held
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, held{name: name, value: byName[name], spellings: spellingsOf(byName[name])})
	}
	return Values{held: func() []held { return all }}
}

func (v Values) all() []held {
	if v.held == nil {
		return nil
	}
	return v.held()
}

// With returns both sets of values. Where both have a name, [Values.Get] answers from v, and a search finds either.
func (v Values) With(more Values) Values {
	all := slices.Concat(v.all(), more.all())
	return Values{held: func() []held { return all }}
}

// Get returns the value of the secret with that name, and whether it was read.
func (v Values) Get(name string) (string, bool) {
	for _, secret := range v.all() {
		if secret.name == name {
			return secret.value, true
		}
	}
	return "", false
}
