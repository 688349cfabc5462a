package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Fingerprint is a digest of a file's bytes, and of what this fleet asks of every file.
// So a fingerprint from a fleet that locked in another way matches nothing.
func Fingerprint(data []byte) string {
	h := sha256.New()
	h.Write(lockFormat())
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

var lockFormat = sync.OnceValue(func() []byte {
	file := Empty()
	file.Lock(hookcmd.Hook{Guard: true}, nil)
	text := fmt.Append(file.Root().JSON(), policy.KnownKeys)
	text = append(text, claude.SchemaText()...)
	text = append(text, jsonedit.Encode(confine.Settings(policy.Policy{Confine: &policy.Confinement{}}, &confine.Site{}))...)
	sum := sha256.Sum256(text)
	return sum[:]
})
