package jsonedit

import (
	"bytes"

	"github.com/tailscale/hujson"
)

// repair takes out comments and trailing commas. hujson's own Standardize would
// leave a run of spaces in place of each.
func (d *Doc) repair() {
	if d.root.IsStandard() {
		return
	}
	var comments, commas bool
	for v := range d.root.All() {
		extras := []*hujson.Extra{&v.BeforeExtra, &v.AfterExtra}
		c, isContainer := containerOf(v)
		if isContainer {
			extras = append(extras, c.closing())
		}
		for _, extra := range extras {
			comments = d.dropComments(extra) || comments
		}
		if isContainer && c.len() > 0 && c.value(c.len()-1).AfterExtra != nil {
			c.value(c.len() - 1).AfterExtra = nil
			commas = true
		}
	}
	if comments {
		d.Repairs = append(d.Repairs, "comments")
	}
	if commas {
		d.Repairs = append(d.Repairs, "a trailing comma")
	}
}

// dropComments removes each comment in extra with the space before it, and with
// its line if it had one to itself.
func (d *Doc) dropComments(extra *hujson.Extra) (dropped bool) {
	if extra.IsStandard() {
		return false
	}
	kept := hujson.Extra{}
	for rest := *extra; len(rest) > 0; {
		n := commentLength(rest)
		if n == 0 {
			kept = append(kept, rest[0])
			rest = rest[1:]
			continue
		}
		kept = bytes.TrimRight(kept, " \t")
		rest = rest[n:]
		startsFile := len(kept) == 0 && extra == &d.root.BeforeExtra
		if startsFile || bytes.HasSuffix(kept, []byte("\n")) {
			rest = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
		}
	}
	*extra = kept
	return true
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
