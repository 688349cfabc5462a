package fleet

import (
	"bytes"
	"context"
	"os"

	"fleet/internal/diag"
)

// openWriterAndReopen takes the mutex, and returns the fleet as it is now. Another command may have
// applied a newer manifest since f was read, and a plan made from f would undo that.
func openWriterAndReopen(ctx context.Context, f *Fleet, o WriteOptions) (*writer, *Fleet, error) {
	w, err := openWriter(ctx, f.config, f.State(), o)
	if err != nil {
		return nil, nil, err
	}
	if info, err := os.Stat(f.Manifest.Name); err == nil && !info.Mode().IsRegular() {
		// A pipe can be read only once.
		return w, f, nil
	}
	if f.manifestIsUnchanged() {
		return w, f, nil
	}
	current, err := Open(f.config, f.globs)
	if err != nil {
		w.close()
		return nil, nil, err
	}
	if current.State() != f.State() {
		w.close()
		return openWriterAndReopen(ctx, current, o)
	}
	return w, current, nil
}

// manifestIsUnchanged reports whether opening the fleet again would give the same roles.
func (f *Fleet) manifestIsUnchanged() bool {
	m := f.Manifest
	if m.IncludesMayHaveChanged() || m.SourcesMayHaveChanged() {
		return false
	}
	src, err := f.config.source()
	if err != nil || src.Name != m.Name || src.Dir != m.Dir {
		return false
	}
	text, err := src.Read()
	return err == nil && bytes.Equal(text, m.Texts[m.Name])
}

// problemsSince returns the manifest's warnings and mistakes, unless it has the text of
// the earlier one, whose problems the caller has already seen.
func (f *Fleet) problemsSince(earlier *Fleet) (diag.List, error) {
	if f.Manifest.Hash == earlier.Manifest.Hash {
		return nil, nil
	}
	return f.Manifest.Warnings, f.Manifest.Err()
}
