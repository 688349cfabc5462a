package denylog

import (
	"hash/maphash"
	"slices"

	"fleet/internal/hook"
)

// copies finds the records that were gathered twice, by their hashes. A map of
// them would take three times the memory.
type copies struct {
	seed maphash.Seed
	// earlier holds those of the files that are done, in sorted buckets.
	earlier [1 << 14][]uint64
	current []uint64
}

func newCopies() *copies { return &copies{seed: maphash.MakeSeed()} }

// isCopy reports whether an earlier file gave the same record. One that repeats
// inside a file was refused twice within a tick of the clock.
func (c *copies) isCopy(r *hook.Record) bool {
	hash := maphash.Comparable(c.seed, *r)
	_, seen := slices.BinarySearch(*c.bucket(hash), hash)
	if !seen {
		c.current = append(c.current, hash)
	}
	return seen
}

func (c *copies) nextFile() {
	for _, hash := range c.current {
		bucket := c.bucket(hash)
		if i, seen := slices.BinarySearch(*bucket, hash); !seen {
			*bucket = slices.Insert(*bucket, i, hash)
		}
	}
	c.current = c.current[:0]
}

func (c *copies) bucket(hash uint64) *[]uint64 { return &c.earlier[hash%uint64(len(c.earlier))] }
