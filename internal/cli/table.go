package cli

import (
	"slices"
	"strings"
	"unicode/utf8"

	"fleet/internal/diag"
)

const (
	// screenWidth is the most columns that a line of a table or of wrapped text takes.
	screenWidth = 100
	columnGap   = 2
	// wrapIndent starts each line that continues the one above.
	wrapIndent = "    "
)

// table lays rows out within screenWidth, and cuts nothing off. Where the rows are too wide, the longest
// cells overflow their columns, and the rest of such a row goes on the next line.
type table struct {
	// rows starts with the headings.
	rows [][]string
	// flexible holds the indexes of the columns whose cells may overflow.
	flexible []int
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = diag.Safe(cell)
	}
	t.rows = append(t.rows, cells)
}

func (t *table) print(a *app) {
	widths := t.columnWidths()
	for _, row := range t.rows {
		for _, text := range rowLines(row, widths) {
			a.printf("%s\n", styled(text))
		}
	}
}

// columnWidths narrows the flexible column that most exceeds its heading, until all columns fit.
func (t *table) columnWidths() []int {
	headings := t.rows[0]
	widths := make([]int, len(headings))
	for column := range widths {
		widths[column] = t.widestCell(column, screenWidth)
	}
	excess := func(column int) int { return widths[column] - len(headings[column]) }
	for offsetOf(len(widths), widths)-columnGap > screenWidth {
		column := slices.MaxFunc(t.flexible, func(a, b int) int { return excess(a) - excess(b) })
		if excess(column) == 0 {
			break
		}
		widths[column] = t.widestCell(column, widths[column]-1)
	}
	return widths
}

// widestCell returns the width of the widest cell in a column that is no wider than limit.
func (t *table) widestCell(column, limit int) int {
	widest := 0
	for _, row := range t.rows {
		if width := widthOf(row[column]); width <= limit {
			widest = max(widest, width)
		}
	}
	return widest
}

func rowLines(row []string, widths []int) []string {
	var lines []string
	current := ""
	endLine := func() {
		if current != "" {
			lines = append(lines, current)
		}
		current = ""
	}
	for column, cell := range row {
		offset := offsetOf(column, widths)
		if offset+widthOf(cell) > screenWidth {
			endLine()
			lines = append(lines, wrap(wrapIndent[:min(offset, len(wrapIndent))], cell)...)
			continue
		}
		current += strings.Repeat(" ", offset-widthOf(current)) + cell
		if widthOf(cell) > widths[column] {
			endLine()
		}
	}
	endLine()
	return lines
}

// offsetOf returns where a column starts.
func offsetOf(column int, widths []int) int {
	offset := 0
	for _, width := range widths[:column] {
		offset += width + columnGap
	}
	return offset
}

// wrap breaks text into lines that fit screenWidth, at a space where it can. The first line starts with indent.
func wrap(indent, text string) []string { return wrapHanging(indent, wrapIndent, text) }

// wrapHanging is [wrap] with another indent for the lines after the first.
func wrapHanging(indent, laterIndent, text string) []string {
	var lines []string
	for widthOf(indent+text) > screenWidth {
		head := string([]rune(text)[:screenWidth-len(indent)])
		if space := strings.LastIndexByte(head, ' '); space > 0 {
			head = head[:space]
		}
		lines = append(lines, indent+head)
		text = strings.TrimPrefix(text[len(head):], " ")
		indent = laterIndent
	}
	return append(lines, indent+text)
}

func widthOf(text string) int { return utf8.RuneCountInString(text) }
