package safefile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"fleet/internal/system/safefile"
)

// The first content that is packed becomes the dictionary, so this test stands first.
func TestContentThatResemblesTheDictionaryComesBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var first []byte
	for range 200 {
		first = fmt.Appendf(first, "    \"Bash(tool%d *)\",\n", random.IntN(1000))
	}
	safefile.Content{Exists: true, Data: first}.Pack()
	for range 2000 {
		content := safefile.Content{Exists: true}
		for range 1 + random.IntN(60) {
			start := random.IntN(len(first))
			content.Data = append(content.Data, first[start:start+random.IntN(len(first)-start+1)]...)
			content.Data = append(content.Data, "xyz"[:random.IntN(4)]...)
		}
		if !content.Pack().Unpack().Equal(content) {
			t.Fatalf("%d bytes changed in packing", len(content.Data))
		}
	}
}

func TestTheNullOfAnEarlierReleaseReadsAsNoBytes(t *testing.T) {
	var entry struct{ Old safefile.Packed }
	if err := json.Unmarshal([]byte(`{"old": null}`), &entry); err != nil || len(entry.Old.Unpack().Data) > 0 {
		t.Errorf("got %q, %v", entry.Old.Unpack().Data, err)
	}
}

func TestPackedContentComesBackWhole(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, size := range []int{1, 0, 15, 16, 17, 3000, 65_536, 65_537, 4 << 20} {
		noise := make([]byte, size)
		_, _ = random.Read(noise)
		for _, data := range [][]byte{noise, bytes.Repeat([]byte{0}, size), bytes.Repeat(noise[:min(size, 7)], size/7)} {
			content := safefile.Content{Exists: true, Data: data}
			if !content.Pack().Unpack().Equal(content) {
				t.Errorf("%d bytes changed in packing", len(data))
			}
			var decoded safefile.Packed
			text, err := json.Marshal(content.Pack())
			if err != nil || json.Unmarshal(text, &decoded) != nil || !bytes.Equal(decoded.Unpack().Data, data) {
				t.Errorf("%d bytes changed in JSON: %v", len(data), err)
			}
		}
	}
	if (safefile.Content{}).Pack().Unpack().Exists {
		t.Error("a missing file came back as one that exists")
	}
}
