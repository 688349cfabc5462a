// Package importer turns existing settings files into manifest entries.
package importer

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/realpath"
)

// Starter is the manifest that fleet init writes.
//
//go:embed starter.yaml
var Starter []byte

// blank is what import adds to when there is no manifest. It has no rules of its
// own, so that the imported roles keep their meaning.
var blank = []string{"version: 1", "", "roles: []"}

// Import is a request to add folders to a manifest.
type Import struct {
	Source manifest.Source
	// Text is the manifest as it is, or nil if there is none yet.
	Text []byte
	// Parse returns the whole manifest, given another text for the file.
	Parse func(text []byte) (*manifest.Manifest, error)
	// Dirs are absolute, and Relative holds those that the operator gave as relative paths.
	Dirs     []string
	Relative map[string]bool
	// Local adopts the rules of settings.local.json too.
	Local bool
}

// Result is a manifest with roles added.
type Result struct {
	// Text is nil if there was nothing to add.
	Text     []byte
	Roles    []*Role
	Profiles []Profile
	Warnings diag.List
}

// Run reads each folder. One that fails does not hold up the rest, so there may be
// both a result and an error.
func (im Import) Run() (*Result, error) {
	text := im.Text
	existing, err := im.Parse(text)
	if errors.Is(err, manifest.ErrEmpty) {
		empty := linesOf(string(text))
		text = []byte(empty.inserted(empty.documentEnd(), blank))
		existing, err = im.Parse(text)
	}
	if err != nil {
		return &Result{}, err
	}
	res := &Result{}
	taken := names{}
	roleByDir := map[string]string{}
	for _, r := range existing.Roles {
		taken[strings.ToLower(r.Name)] = true
		roleByDir[realpath.Of(r.Dir)] = r.Name
	}
	var failures *multierror.Error
	for _, dir := range im.Dirs {
		if name := roleByDir[realpath.Of(dir)]; name != "" {
			res.Warnings.Add(diag.Pos{File: dir}, "skipped: it is already the role %s", name)
			continue
		}
		role := &Role{Dir: dir, relative: im.Relative[dir]}
		if err := role.read(im.Local, &res.Warnings); err != nil {
			failures = multierror.Append(failures, err)
			continue
		}
		role.takeSandbox(im.Source, &res.Warnings)
		role.Name = taken.claim(nameFor(dir))
		role.takeServers(&res.Warnings)
		role.dropRefusedServers(im, text, &res.Warnings)
		roleByDir[realpath.Of(dir)] = role.Name
		res.Roles = append(res.Roles, role)
	}
	if len(res.Roles) > 0 {
		if err := res.addTo(im, existing, text); err != nil {
			return &Result{}, err
		}
	}
	return res, failures.ErrorOrNil()
}

// names holds the names in use, in lower case.
type names map[string]bool

// claim returns name, with a number after it if it is in use.
func (n names) claim(name string) string {
	free := name
	for i := 2; n[strings.ToLower(free)]; i++ {
		free = fmt.Sprintf("%s-%d", name, i)
	}
	n[strings.ToLower(free)] = true
	return free
}

var notInName = lazyregexp.New(`[^A-Za-z0-9._-]+`)

func nameFor(dir string) string {
	name := filepath.Base(dir)
	if manifest.ValidName(name) {
		return name
	}
	const longest = 64
	name = strings.Trim(notInName().ReplaceAllString(name, "-"), "._-")
	if name == "" {
		return "role"
	}
	return name[:min(len(name), longest)]
}
