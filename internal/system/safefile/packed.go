package safefile

import (
	"bytes"
	"encoding/base64"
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
		return Packed{Exists: c.Exists}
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
		return Content{Exists: p.Exists}
	}
	data, err := dictionary.Decode(nil, p.data)
	if err != nil {
		panic(err) // Only Pack makes these bytes, and they never leave the process.
	}
	return Content{p.Exists, data}
}

// MarshalText writes the content's own bytes, as base64.
func (p Packed) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, p.Unpack().Data), nil
}

// UnmarshalText reads what [Packed.MarshalText] wrote. That does not say whether the file exists.
func (p *Packed) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	*p = Content{Data: data}.Pack()
	return err
}
