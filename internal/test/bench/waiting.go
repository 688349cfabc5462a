package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"fleet/internal/system/procstat"
)

const (
	// waitingBuild stands in for Claude Code until its input ends. If the role has actions, it becomes their bridge.
	waitingBuild = `#!/bin/sh
[ "$1" = --version ] && exec echo '2.1.358 (Claude Code)'
while [ $# -gt 0 ] && [ "$1" != --mcp-config ]; do shift; done
[ $# -eq 0 ] && exec cat
eval "exec $(printf %s "$2" | jq -r '.mcpServers.fleet | [.command] + .args | @sh')"
`
	// greeting gets an answer from either.
	greeting     = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}` + "\n"
	settlingTime = 2 * time.Second
	waitingTime  = 10 * time.Second
)

// waiting measures what run and all below it hold and use, with next to no Claude Code. It needs Linux's /proc.
func (b *bench) waiting(f fleet, measure string) {
	if runtime.GOOS != "linux" {
		return
	}
	build := filepath.Join(b.dir, "waiting-build")
	must(os.WriteFile(build, []byte(waitingBuild), 0o700))
	cmd := f.command(0, "run", roleName(0), "--claude", build)
	input, err := cmd.StdinPipe()
	must(err)
	started, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	_, err = io.WriteString(input, greeting)
	must(err)
	_, err = started.Read(make([]byte, 1))
	must(err)
	time.Sleep(settlingTime)

	processes := processTree(strconv.Itoa(cmd.Process.Pid))
	before := processorTime(processes)
	time.Sleep(waitingTime)
	percent := 100 * (processorTime(processes) - before).Seconds() / waitingTime.Seconds()
	b.memory(measure+", memory while it waits", 30, result{peakMB: proportionalMB(processes)})
	const row = "| %s, share of a core while it waits | %.2f%% | | | %s |\n"
	fmt.Printf(row, measure, percent, b.target(percent, 1, "%"))
	must(input.Close())
	must(cmd.Wait())
}

// processTree returns a process and its descendants.
func processTree(pid string) []string {
	processes := []string{pid}
	for _, child := range procFields(pid + "/task/*/children") {
		processes = append(processes, processTree(child)...)
	}
	return processes
}

// procFields returns the words of the files under /proc that match a pattern.
func procFields(pattern string) (fields []string) {
	paths, err := filepath.Glob("/proc/" + pattern)
	must(err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(err)
		fields = append(fields, strings.Fields(string(data))...)
	}
	return fields
}

func processorTime(processes []string) (total time.Duration) {
	for _, process := range processes {
		pid, err := strconv.Atoi(process)
		must(err)
		stat, err := procstat.Of(pid)
		must(err)
		total += stat.ProcessorTime
	}
	return total
}

// proportionalMB sums resident memory, and counts a page that the processes share once.
func proportionalMB(processes []string) (total float64) {
	for _, pid := range processes {
		fields := procFields(pid + "/smaps")
		for i, field := range fields {
			if field == "Pss:" {
				kilobytes, err := strconv.ParseFloat(fields[i+1], 64)
				must(err)
				total += kilobytes * 1024 / 1e6
			}
		}
	}
	return total
}
