package cli

// A text that is longer than these limits does not widen its column. It pushes out only its own line.
const (
	maxNameWidth  = 32
	maxValueWidth = 48
)

// columnWidth widens a column of names so that texts fit.
func columnWidth(width int, texts ...string) int {
	for _, text := range texts {
		if len(text) <= maxNameWidth {
			width = max(width, len(text))
		}
	}
	return width
}

// firstOf returns at most limit items, and how many it left out.
func firstOf[T any](items []T, limit int) (first []T, omitted int) {
	if len(items) <= limit {
		return items, 0
	}
	return items[:limit], len(items) - limit
}
