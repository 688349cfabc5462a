package safefile

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/klauspost/compress/s2"
)

// Packed is a [Content] that takes little memory. A sync holds the old and the new bytes of
// every file until the history has them, which would be most of its memory.
type Packed struct {
	Exists bool
	// data is compressed against the dictionary. It is empty if the content is.
	data []byte
}

// dictionary is made from the first content that is packed, since the files of a fleet are much alike.
var dictionary struct {
	once sync.Once
	*s2.Dict
}

// Pack returns c in its small form.
func (c Content) Pack() Packed {
	if len(c.Data) == 0 {
		// Nil stays nil and empty stays empty, since JSON writes them differently.
		return Packed{c.Exists, bytes.Clone(c.Data)}
	}
	dictionary.once.Do(func() {
		dictionary.Dict = s2.MakeDict(append(make([]byte, s2.MinDictSize), c.Data...), nil)
	})
	// The encoder's buffer is as large as the input, so only a copy saves anything.
	return Packed{c.Exists, bytes.Clone(dictionary.Encode(nil, c.Data))}
}

// Unpack returns the content that was packed.
func (p Packed) Unpack() Content {
	if len(p.data) == 0 {
		return Content{p.Exists, p.data}
	}
	data, err := dictionary.Decode(nil, p.data)
	if err != nil {
		panic(err) // Only Pack makes these bytes, and they never leave the process.
	}
	return Content{p.Exists, data}
}

// MarshalJSON writes the content's own bytes, as base64.
func (p Packed) MarshalJSON() ([]byte, error) { return json.Marshal(p.Unpack().Data) }

// UnmarshalJSON reads what [Packed.MarshalJSON] wrote. That does not say whether the file exists.
func (p *Packed) UnmarshalJSON(text []byte) error {
	var c Content
	err := json.Unmarshal(text, &c.Data)
	*p = c.Pack()
	return err
}
