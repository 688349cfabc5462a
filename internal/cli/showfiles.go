package cli

import (
	"fleet/internal/policy"
)

// shownFile is a file that the manifest gives a role. Its value is its path in the role's folder.
type shownFile struct {
	shownItem
	Kind   policy.FileKind `json:"kind"`
	Source string          `json:"source"`
	Grants string          `json:"grants,omitempty"`
}

func showFiles(entries []policy.Entry[policy.File]) []shownFile {
	items := showItems(entries, func(file policy.File) string { return file.Path })
	files := make([]shownFile, len(entries))
	for i, entry := range entries {
		file := entry.Value
		files[i] = shownFile{shownItem: items[i], Kind: file.Kind, Source: file.Source, Grants: file.Grants}
	}
	return files
}

// fileLines returns the files as they are printed, each with what it grants.
func fileLines(files []shownFile) []shownItem {
	var lines []shownItem
	for _, file := range files {
		if file.Grants != "" {
			file.Value += " (" + file.Grants + ")"
		}
		lines = append(lines, file.shownItem)
	}
	return lines
}
