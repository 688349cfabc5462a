package manifest

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
)

// profiles holds the named layers, with every use among them checked.
type profiles struct {
	*reader
	// names holds all that the file can use, and own those that it defines.
	names, own []string
	layers     map[string]*layer
}

// readProfiles reads a file's profiles, which may use the inherited ones.
func (r *reader) readProfiles(n *yaml.Node, inherited profiles) profiles {
	p := profiles{reader: r, names: slices.Clone(inherited.names), layers: map[string]*layer{}}
	maps.Copy(p.layers, inherited.layers)
	for _, entry := range r.pairs(n, "profiles") {
		name := r.name(entry.key, "a profile's name")
		p.names = append(p.names, name)
		p.own = append(p.own, name)
		fields := r.fields(entry.value, "a profile", layerKeys)
		p.layers[name] = r.layer(r.PosOf(entry.key), fields, "profile "+name)
	}
	// A profile that no role uses yet has its mistakes reported too.
	checked := p.stack()
	for _, name := range p.own {
		checked.push(p.layers[name], []string{name})
	}
	return p
}

// stack is the layers of one role, lowest first.
type stack struct {
	profiles
	layers []*layer
	seen   map[*layer]bool
}

func (p profiles) stack() *stack { return &stack{profiles: p, seen: map[*layer]bool{}} }

// push adds l above the profiles that it uses. A profile that is reached twice
// counts where it came first, so that it cannot undo a layer built on it.
// trail holds the names of the profiles that led to l.
func (s *stack) push(l *layer, trail []string) {
	if s.seen[l] {
		return
	}
	s.seen[l] = true
	for _, n := range l.use {
		used := s.profiles.layers[n.Value]
		cycleStart := slices.Index(trail, n.Value)
		switch {
		case used == nil:
			s.problem(n, "there is no profile %q", n.Value).Hintf("%s", diag.Choices(n.Value, s.names))
		case len(trail) > MaxDepth:
			s.problem(n, "profiles use each other more than %d levels deep", MaxDepth).
				Hintf("have roles use the profiles directly")
		case cycleStart >= 0:
			s.problem(n, "these profiles use each other in a cycle: %s", cycle(trail[cycleStart:])).
				Hintf("remove one use from the cycle")
			l.use = slices.DeleteFunc(slices.Clone(l.use), func(other *yaml.Node) bool { return other == n })
		default:
			s.push(used, append(trail, n.Value))
		}
	}
	s.layers = append(s.layers, l)
}

func cycle(names []string) string { return strings.Join(names, " -> ") + " -> " + names[0] }
