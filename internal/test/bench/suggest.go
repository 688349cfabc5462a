package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	transcriptCount = 64
	transcriptBytes = (1 << 30) / transcriptCount

	transcriptLine = `{"type":%q,"sessionId":"s%d","cwd":"/srv/project",` +
		`"timestamp":"2026-03-01T09:00:00Z","message":{"content":[%s]}}` + "\n"
	toolUse    = `{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%q}}`
	toolResult = `{"type":"tool_result","tool_use_id":"t%d","content":%q}`
)

var recordedCommands = []string{
	"go test -run Test%d ./... 2>&1 | tail -20",
	`git add -A && git commit -m "Step %d"`,
	"grep -rn name%d src | head",
	"cd web && npm test -- case%d",
}

func (b *bench) suggest() {
	f := b.newFleet("suggest", 1)
	dir := filepath.Join(f.root, "transcripts")
	must(os.Mkdir(dir, 0o755))
	var files []string
	for session := range transcriptCount {
		path := filepath.Join(dir, fmt.Sprint(session, ".jsonl"))
		writeTranscript(path, session)
		files = append(files, path)
	}
	results := inTurn(1, nil, f.prints("Bash(go test *)", "suggest", "--transcripts", dir), b.jq(".type", files))
	b.ratio("Suggest from 1 GB of transcripts", results[0], results[1], "`jq -c .type`", 1)
	b.memory("The same, peak memory", 150, results[0])
}

// writeTranscript writes calls that all differ, each with a result of 8 KB.
func writeTranscript(path string, session int) {
	file, err := os.Create(path)
	must(err)
	out := bufio.NewWriter(file)
	result := strings.Repeat("ok  \texample.test/pkg\t0.01s \"cached\"\n", 200)
	size := 0
	for id := session * 100_000; size < transcriptBytes; id++ {
		command := fmt.Sprintf(recordedCommands[id%len(recordedCommands)], id)
		call := fmt.Sprintf(transcriptLine, "assistant", session, fmt.Sprintf(toolUse, id, command))
		answer := fmt.Sprintf(transcriptLine, "user", session, fmt.Sprintf(toolResult, id, result))
		written, err := out.WriteString(call + answer)
		must(err)
		size += written
	}
	must(errors.Join(out.Flush(), file.Close()))
}
