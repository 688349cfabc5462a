package policy

// FileKind says what Claude Code loads one of a role's files as.
type FileKind string

// The kinds of file that the manifest can give a role.
const (
	Instructions FileKind = "instructions"
	Skill        FileKind = "skill"
	Agent        FileKind = "agent"
	Command      FileKind = "command"
)

// File is one file that the manifest gives a role besides its settings. A skill is several of them.
type File struct {
	Kind FileKind
	// Name is the name of the instruction, skill, agent or command that the file belongs to.
	Name string
	// Path is where the file goes, below the role's folder.
	Path string
	// Source is where the file comes from, below the manifest's folder.
	Source string
	// Data is the content, with a template already rendered. Roles share it, so it must not be changed.
	Data       []byte
	Executable bool
	// Grants says what the file lets a role do beyond its rules, such as "grants tools".
	// It is empty for plain text.
	Grants string
}

// Server is an MCP server of a role. It has either a Command or a URL.
type Server struct {
	Name    string            `json:"name"`
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Secrets gives the name of a secret for each variable that holds one. Only a Command has any.
	Secrets map[string]string `json:"secrets,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}
