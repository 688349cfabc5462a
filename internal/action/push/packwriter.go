package push

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash"
	"io"
	"os"

	"fleet/internal/action"
)

// packSignature starts a pack of version 2. The number of objects follows it.
const packSignature = "PACK\x00\x00\x00\x02"

// packKinds holds the number by which a pack knows each kind of object that a commit can lead to.
var packKinds = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// packWriter writes objects to a file, in the format that gitformat-pack(5) describes, with no deltas.
type packWriter struct {
	file *os.File
	// buffer keeps its first error, and returns it from each later call.
	buffer *bufio.Writer
	// compressor is for files. Commits and trees are mostly ids, which hardly shrink, so storer only wraps them.
	compressor *zlib.Writer
	storer     *zlib.Writer
	count      uint32
}

func newPackWriter(dir string) (*packWriter, error) {
	file, err := os.CreateTemp(dir, "incoming")
	if err != nil {
		return nil, err
	}
	w := &packWriter{file: file, buffer: bufio.NewWriter(file)}
	w.compressor = zlib.NewWriter(w.buffer)
	w.storer, _ = zlib.NewWriterLevel(w.buffer, zlib.NoCompression) // It fails only for an unknown level.
	_, _ = w.buffer.Write(w.header())
	return w, nil
}

func (w *packWriter) header() []byte {
	return binary.BigEndian.AppendUint32([]byte(packSignature), w.count)
}

func (w *packWriter) add(o object) error {
	kind, ok := packKinds[o.kind]
	if !ok {
		return action.Refusef("HEAD leads to an object of the kind %.20q, and only commits are pushed", o.kind)
	}
	// The first byte has the kind and four bits of the size. Its top bit says that more of the size follows.
	size := uint64(len(o.content))
	header := []byte{kind<<4 | byte(size&0x0f)}
	if rest := size >> 4; rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	_, _ = w.buffer.Write(header)
	writer := w.storer
	if o.kind == "blob" {
		writer = w.compressor
	}
	writer.Reset(w.buffer)
	_, err := writer.Write(o.content)
	w.count++
	return errors.Join(err, writer.Close())
}

// finish writes the number of objects and the checksum, and leaves the file ready to be read from its start.
func (w *packWriter) finish(sum hash.Hash) error {
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	if _, err := w.file.WriteAt(w.header(), 0); err != nil {
		return err
	}
	if _, err := w.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.Copy(sum, w.file); err != nil {
		return err
	}
	if _, err := w.file.Write(sum.Sum(nil)); err != nil {
		return err
	}
	_, err := w.file.Seek(0, io.SeekStart)
	return err
}
