package claude

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/system/realpath"
)

const (
	// maxImportDepth is the length of the longest chain of imports that a build follows.
	maxImportDepth = 4
	// maxInstructionsSize is more than a model's context holds.
	maxInstructionsSize = 8 << 20
)

const instructionsPreamble = "Follow the instructions in the files below, as you would those of a CLAUDE.md. " +
	"A file whose front matter lists paths applies only to work on those paths."

// Instructions gathers the text of instruction files for a start in another folder, where the build loads none.
// Each file counts once, however many links and imports lead to it. The zero value is ready to use.
type Instructions struct {
	// Warnings names the files that were left out.
	Warnings diag.List

	text strings.Builder
	// seen holds the real paths of the files that have been added.
	seen map[string]bool
}

// instructionSource is a folder that instructions come from. No link or import may lead out of it.
type instructionSource struct {
	root *os.Root
	home string
	// owner tells the model whose instructions these are.
	owner string
	// isClosed reports whether the role is kept from reading a file.
	isClosed func(path string) bool
}

// Text returns what to add to the system prompt, or "" if there are no instructions.
func (in *Instructions) Text() string {
	if in.text.Len() == 0 {
		return ""
	}
	return instructionsPreamble + in.text.String()
}

// AddRole adds the instructions that a start in the role's own folder loads from there.
func (in *Instructions) AddRole(dir, home string) error {
	root, err := os.OpenRoot(realpath.Of(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	never := func(string) bool { return false }
	source := instructionSource{root: root, home: home, owner: "your role", isClosed: never}
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md"} {
		// A build follows these two wherever they link to.
		path := realpath.Of(filepath.Join(root.Name(), name))
		data, err := ReadSmallFile(path)
		if err != nil {
			return unreadableInstructions(path, err)
		}
		if err := in.addText(source, path, string(data), 0); err != nil {
			return err
		}
	}
	return in.addRules(source, filepath.Join(root.Name(), ".claude", "rules"), map[string]bool{})
}

// AddCheckout adds the CLAUDE.md of a folder that a stranger may have written, or else its AGENTS.md.
// It leaves out each file for which isClosed is true.
func (in *Instructions) AddCheckout(dir string, isClosed func(path string) bool) error {
	root, err := os.OpenRoot(realpath.Of(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	source := instructionSource{root: root, owner: "the checkout that you work in", isClosed: isClosed}
	for _, name := range []string{"CLAUDE.md", "AGENTS.md"} {
		path := filepath.Join(root.Name(), name)
		if err := in.addFile(source, path, 0); err != nil {
			return err
		}
		if in.seen[realpath.Of(path)] {
			break
		}
	}
	return nil
}

// addRules adds the Markdown files below dir. It follows the symlinks that stay in the source, as a build does.
func (in *Instructions) addRules(source instructionSource, dir string, entered map[string]bool) error {
	target := realpath.Of(dir)
	if entered[target] || !in.staysInside(source, dir) {
		return nil
	}
	entered[target] = true
	entries, err := os.ReadDir(target)
	if err != nil && !Absent(err) {
		return unreadableInstructions(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(target, entry.Name())
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			err = in.addRules(source, path, entered)
		} else if filepath.Ext(path) == ".md" {
			err = in.addFile(source, path, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// staysInside reports whether path really lies in the source, and warns if it does not.
func (in *Instructions) staysInside(source instructionSource, path string) bool {
	if realpath.Within(source.root.Name(), realpath.Of(path)) {
		return true
	}
	const message = "left out of the instructions, since it leads outside %s"
	in.Warnings.Add(diag.Pos{File: path}, message, source.root.Name()).
		Hintf("copy it into that folder, or list it under instructions in the manifest")
	return false
}

// addFile adds a file and its imports. It passes over what is no regular file, such as the word in "ask @someone".
func (in *Instructions) addFile(source instructionSource, path string, depth int) error {
	info, err := os.Stat(path)
	isFile := err == nil && info.Mode().IsRegular()
	target := realpath.Of(path)
	if !isFile || in.seen[target] || !in.staysInside(source, path) {
		return nil
	}
	if source.isClosed(path) || source.isClosed(target) {
		in.Warnings.Add(diag.Pos{File: path}, "left out of the instructions, since the role may not read it")
		return nil
	}
	if info.Size() > maxInstructionsSize {
		return tooManyInstructions(path)
	}
	name, err := filepath.Rel(source.root.Name(), target)
	if err != nil {
		return err
	}
	// The root refuses a link that has been put in the file's place since the checks above.
	data, err := fs.ReadFile(source.root.FS(), name)
	if err != nil {
		return unreadableInstructions(path, err)
	}
	return in.addText(source, target, string(data), depth)
}

func (in *Instructions) addText(source instructionSource, path, text string, depth int) error {
	text = strings.TrimSpace(lineEnds.Replace(strings.TrimPrefix(text, byteOrderMark)))
	// A build loads no binary file either.
	if text == "" || in.seen[path] || strings.ContainsRune(text, 0) {
		return nil
	}
	if in.seen == nil {
		in.seen = map[string]bool{}
	}
	in.seen[path] = true
	fmt.Fprintf(&in.text, "\n\nContents of %q (instructions of %s):\n\n%s", path, source.owner, text)
	if in.text.Len() > maxInstructionsSize {
		return tooManyInstructions(path)
	}
	if depth == maxImportDepth {
		return nil
	}
	importer := confine.Workspace{Dir: filepath.Dir(path), Home: source.home}
	for _, written := range importsOfText(path, text) {
		name, _, _ := strings.Cut(written.Path, "#")
		if err := in.addFile(source, importer.Path(name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func unreadableInstructions(path string, err error) error {
	return diag.At(diag.Pos{File: path}, "cannot be read: %w", err).Hintf("mend it, or remove it")
}

func tooManyInstructions(path string) error {
	return diag.At(diag.Pos{File: path}, "takes the instructions past the limit of %d MiB", maxInstructionsSize>>20).
		Hintf("shorten it, or stop importing it")
}
