package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// repair takes out comments and trailing commas. hujson's own Standardize would
// leave a run of spaces in place of each.
func (d *Doc) repair() {
	if d.root.IsStandard() {
		return
	}
	for v := range d.root.All() {
		d.dropComments(&v.BeforeExtra)
		d.dropComments(&v.AfterExtra)
		if c, ok := containerOf(v); ok {
			d.dropComments(c.closing())
			if c.len() > 0 && c.value(c.len()-1).AfterExtra != nil {
				c.value(c.len() - 1).AfterExtra = nil
				d.repaired("a trailing comma")
			}
		}
	}
}

func (d *Doc) repaired(what string) {
	if !slices.Contains(d.Repairs, what) {
		d.Repairs = append(d.Repairs, what)
	}
}

// dropComments removes each comment in extra with the space before it, and with
// its line if it had one to itself.
func (d *Doc) dropComments(extra *hujson.Extra) {
	if extra.IsStandard() {
		return
	}
	d.repaired("comments")
	kept := hujson.Extra{}
	for rest := *extra; len(rest) > 0; {
		n := commentLength(rest)
		if n == 0 {
			kept, rest = append(kept, rest[0]), rest[1:]
			continue
		}
		kept, rest = bytes.TrimRight(kept, " \t"), rest[n:]
		if len(kept) == 0 && extra == &d.root.BeforeExtra || bytes.HasSuffix(kept, []byte("\n")) {
			rest = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
		}
	}
	*extra = kept
}

// commentLength measures the comment that text starts with, short of a line end.
func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		return len(bytes.TrimSuffix(line, []byte("\r")))
	}
	if body, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		_, after, _ := bytes.Cut(body, []byte("*/"))
		return len(text) - len(after)
	}
	return 0
}
