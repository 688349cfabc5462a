package manifest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v4"

	"fleet/internal/claude"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/rule/lazyregexp"
)

// StateDirName is the name of the state directory, unless an option gives another.
const StateDirName = ".fleet"

var optionKeys = []string{"hook", "state_dir", "managed_dir", "claude"}

// Options says where things are on this machine. Paths are absolute.
type Options struct {
	Hook       string `mapstructure:"hook"`
	StateDir   string `mapstructure:"state_dir"`
	ManagedDir string `mapstructure:"managed_dir"`
	// Claude may be a bare name, to be looked up on PATH.
	Claude string `mapstructure:"claude"`
	// Host has no key in the manifest, which all hosts share.
	Host string `mapstructure:"host"`
}

func (r *reader) options(n *yaml.Node) Options {
	f := r.fields(n, "options", optionKeys)
	o := Options{
		Hook:       r.path(f["hook"], "options.hook"),
		StateDir:   r.path(f["state_dir"], "options.state_dir"),
		ManagedDir: r.path(f["managed_dir"], "options.managed_dir"),
		Claude:     r.word(f["claude"], "options.claude"),
	}
	if strings.Contains(o.Claude, "/") {
		o.Claude = r.path(f["claude"], "options.claude")
	}
	return o
}

// optionsBlock matches the options key and the indented lines after it.
var optionsBlock = lazyregexp.New(`(?m)^\x{FEFF}?options:.*(\n([ \t#].*|\r?))*`)

// SalvageOptions returns what options it can from a manifest that may be broken
// or gone, since that is when the history and the logs are needed most.
func (src Source) SalvageOptions() Options {
	data, _ := src.Read()
	root, err := src.Tree(data)
	if err != nil {
		if root, err = src.Tree(optionsBlock().Find(data)); err != nil {
			return Options{}
		}
	}
	r := &reader{Source: src}
	return r.options(r.fields(root, "the manifest", topKeys)["options"])
}

// ResolveOptions settles each option: a flag wins over a FLEET_* variable, that
// over the manifest, and that over the default.
func (src Source) ResolveOptions(file Options, flags *pflag.FlagSet) (Options, error) {
	host, _ := os.Hostname() // Without one, only roles for every host are selected.
	v := viper.New()
	v.SetEnvPrefix("fleet")
	v.AutomaticEnv()
	for key, fallback := range map[string]string{
		"hook":        cmp.Or(file.Hook, DefaultHook()),
		"state_dir":   cmp.Or(file.StateDir, src.DefaultStateDir()),
		"managed_dir": cmp.Or(file.ManagedDir, claude.ManagedDir()),
		"claude":      cmp.Or(file.Claude, "claude"),
		"host":        host,
	} {
		v.SetDefault(key, fallback)
		if flag := flags.Lookup(strings.ReplaceAll(key, "_", "-")); flag != nil && flag.Value.String() != "" {
			if err := v.BindPFlag(key, flag); err != nil {
				return Options{}, err
			}
		}
	}
	var o Options
	if err := v.Unmarshal(&o); err != nil {
		return o, err
	}
	return o, o.fromCurrentFolder()
}

// fromCurrentFolder makes the paths that flags and variables gave absolute.
func (o *Options) fromCurrentFolder() error {
	paths := []*string{&o.Hook, &o.StateDir, &o.ManagedDir}
	if strings.Contains(o.Claude, "/") {
		paths = append(paths, &o.Claude)
	}
	cwd, err := os.Getwd()
	for _, path := range paths {
		if filepath.IsAbs(*path) {
			*path = filepath.Clean(*path)
			continue
		}
		if err == nil {
			*path, err = Source{Dir: cwd}.Resolve(*path)
		}
		if err != nil {
			return fmt.Errorf("a path in a flag or a FLEET_* variable: %w", err)
		}
	}
	return nil
}

// DefaultHook returns the hook that came with fleet. It prefers the path that fleet
// was started by: os.Executable resolves symlinks, and a path into one version's
// folder would break at the next upgrade.
func DefaultHook() string {
	started, _ := exec.LookPath(os.Args[0])
	resolved, _ := os.Executable()
	beside := func(path string) string { return filepath.Join(filepath.Dir(path), hookcmd.ProgramName) }
	started, _ = filepath.Abs(cmp.Or(started, resolved))
	for _, candidate := range []string{beside(started), hookcmd.ProgramName, beside(resolved)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return beside(started)
}

// DefaultStateDir returns the state directory of a manifest that names none.
func (src Source) DefaultStateDir() string { return filepath.Join(src.Dir, StateDirName) }
