package claude

// FlagShape returns how a build's help would write the values of a flag in fleet's table.
func FlagShape(name string) (shape string, known bool) {
	if len(name) == 2 {
		name = shortFlags[name[1]]
	}
	found, known := knownFlags[name]
	return map[arity]string{optionalValue: "[]", oneValue: "<>", manyValues: "<...>"}[found.takes], known
}
