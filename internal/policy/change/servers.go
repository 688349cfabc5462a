package change

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/credential"
	"fleet/internal/policy"
)

// DescribeServer gives a server's name and what it runs. Of env and headers, where tokens live, it gives only the keys.
func DescribeServer(server policy.Server) string {
	text := server.Name + ": " + credential.Redact(quoteWords(server.Command)+server.URL)
	if len(server.Env) > 0 {
		text += " (env " + strings.Join(slices.Sorted(maps.Keys(server.Env)), ", ") + ")"
	}
	if len(server.Headers) > 0 {
		text += " (headers " + strings.Join(slices.Sorted(maps.Keys(server.Headers)), ", ") + ")"
	}
	return text
}
