// Package capped collects output that may never end.
package capped

// Buffer keeps the first Limit bytes that are written to it. It is not safe for concurrent use.
type Buffer struct {
	Limit int
	// Overflow is the error of each write that goes past the limit. If it is nil, such a write succeeds.
	Overflow error

	kept    []byte
	written int
}

func (b *Buffer) Write(data []byte) (int, error) {
	fitting := data[:min(len(data), b.Limit-len(b.kept))]
	b.kept = append(b.kept, fitting...)
	b.written += len(data)
	if b.IsCut() && b.Overflow != nil {
		return len(fitting), b.Overflow
	}
	return len(data), nil
}

// Bytes returns what was kept.
func (b *Buffer) Bytes() []byte { return b.kept }

// String returns what was kept.
func (b *Buffer) String() string { return string(b.kept) }

// Written returns how many bytes were written, whether or not they were kept.
func (b *Buffer) Written() int { return b.written }

// IsCut reports whether more was written than was kept.
func (b *Buffer) IsCut() bool { return b.written > b.Limit }
