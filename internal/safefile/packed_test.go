package safefile_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"fleet/internal/safefile"
)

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
