package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const transcriptBytes = 1 << 30

var recordedCommands = []string{"go test -run Test%d ./... 2>&1 | tail -20", `git add -A && git commit -m "Step %d"`, "grep -rn name%d src | head", "cd web && npm test -- case%d"}

func (b *bench) suggest() {
	f := b.newFleet("suggest", 1)
	dir := filepath.Join(f.root, "transcripts")
	must(os.Mkdir(dir, 0o755))
	var files []string
	for session := range 64 {
		files = append(files, filepath.Join(dir, fmt.Sprint(session, ".jsonl")))
		writeTranscript(files[session], session)
	}
	r := inTurn(1, nil,
		f.says("Bash(go test *)", "suggest", "--transcripts", dir),
		func(int) float64 { return run(b.command("jq", append([]string{"-c", ".type"}, files...)...)) })
	b.ratio("Suggest from 1 GB of transcripts", r[0], r[1], "`jq -c .type`", 1)
	b.memory("The same, peak memory", 150, r[0])
}

// writeTranscript writes calls that all differ, each with a result of 8 KB.
func writeTranscript(path string, session int) {
	file, err := os.Create(path)
	must(err)
	out := bufio.NewWriter(file)
	result := strings.Repeat("ok  \texample.test/pkg\t0.01s \"cached\"\n", 200)
	const line = `{"type":%q,"sessionId":"s%d","cwd":"/srv/project","timestamp":"2026-03-01T09:00:00Z","message":{"content":[%s]}}` + "\n"
	for size, i := 0, session*100_000; size < transcriptBytes/64; i++ {
		command := fmt.Sprintf(recordedCommands[i%len(recordedCommands)], i)
		call, _ := fmt.Fprintf(out, line, "assistant", session, fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%q}}`, i, command))
		answer, err := fmt.Fprintf(out, line, "user", session, fmt.Sprintf(`{"type":"tool_result","tool_use_id":"t%d","content":%q}`, i, result))
		must(err)
		size += call + answer
	}
	must(errors.Join(out.Flush(), file.Close()))
}
