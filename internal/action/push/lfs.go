package push

import "fleet/internal/rule/lazyregexp"

// maxPointerSize is the size from which Git LFS takes no file for a pointer.
const maxPointerSize = 1024

// pointerText matches a pointer of any version of Git LFS.
var pointerText = lazyregexp.New(`\A\s*version https?://(git-lfs\.github\.com|hawser\.github\.com|git-media\.io)/\S+` +
	`\r?\n(ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*\z`)

// isLFSPointer reports whether the object stands for a file whose content is in Git LFS.
func (o object) isLFSPointer() bool {
	return o.kind == "blob" && len(o.content) < maxPointerSize && pointerText().Match(o.content)
}
