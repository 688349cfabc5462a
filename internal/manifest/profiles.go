package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
)

// profiles holds the named layers, with every use among them checked.
type profiles struct {
	*reader
	names  []string
	layers map[string]*layer
}

func (r *reader) profiles(n *yaml.Node) profiles {
	p := profiles{reader: r, layers: map[string]*layer{}}
	for _, entry := range r.pairs(n, "profiles") {
		name := r.name(entry.key, "a profile's name")
		p.names = append(p.names, name)
		p.layers[name] = r.layer(r.fields(entry.value, "a profile", layerKeys), "profile "+name)
	}
	// A profile that no role uses yet has its mistakes reported too.
	checked := p.stack()
	for _, name := range p.names {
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
func (s *stack) push(l *layer, trail []string) {
	if s.seen[l] {
		return
	}
	s.seen[l] = true
	for _, n := range l.use {
		used, i := s.profiles.layers[n.Value], slices.Index(trail, n.Value)
		switch {
		case used == nil:
			s.problem(n, "there is no profile %q", n.Value).Hintf("%s", diag.Choices(n.Value, s.names))
		case i >= 0:
			s.problem(n, "these profiles use each other in a cycle: %s", cycle(trail[i:])).Hintf("remove one use from the cycle")
			l.use = slices.DeleteFunc(slices.Clone(l.use), func(other *yaml.Node) bool { return other == n })
		default:
			s.push(used, append(trail, n.Value))
		}
	}
	s.layers = append(s.layers, l)
}

func cycle(names []string) string { return strings.Join(names, " -> ") + " -> " + names[0] }
