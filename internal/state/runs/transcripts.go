package runs

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
)

// transcriptsSuffix ends the name of the file beside a record that names the run's transcripts.
const transcriptsSuffix = ".transcripts"

// TranscriptsFile returns the file to which the run's hook appends the path of each of its transcripts.
func (l *Live) TranscriptsFile() string {
	return l.folder.place(recordsFolder, l.run.ID+transcriptsSuffix).Path()
}

// Transcripts returns the paths of a run's transcripts, in the order in which they began.
// Each line of the file is one member of a JSON object, and whatever else it holds is passed over.
func (f Folder) Transcripts(id string) []string {
	found, _ := f.place(recordsFolder, id+transcriptsSuffix).Read(maxSize)
	var paths []string
	for line := range bytes.Lines(found.Data) {
		var noted struct {
			Path string `json:"transcript_path"`
		}
		err := json.Unmarshal([]byte("{"+string(line)+"}"), &noted)
		if err == nil && filepath.IsAbs(noted.Path) && !slices.Contains(paths, noted.Path) {
			paths = append(paths, noted.Path)
		}
	}
	return paths
}
