package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// result sums up the runs of one contender.
type result struct {
	median time.Duration
	peakMB float64
}

func (r result) String() string {
	switch ms := r.median.Seconds() * 1000; {
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.2f s", r.median.Seconds())
}

// contender does the work of one round, and returns its peak memory in MB.
type contender func(round int) float64

// inTurn runs the contenders one after the other, round after round, so that a
// change in the machine's load falls on all alike. Round 0 warms up, and is not
// counted. between runs, untimed, before each.
func inTurn(rounds int, between func(), contenders ...contender) []result {
	times := make([][]time.Duration, len(contenders))
	results := make([]result, len(contenders))
	for round := range rounds + 1 {
		for i, run := range contenders {
			if between != nil {
				between()
			}
			start := time.Now()
			if peak := run(round); round > 0 {
				times[i] = append(times[i], time.Since(start))
				results[i].peakMB = max(results[i].peakMB, peak)
			}
		}
	}
	for i := range results {
		slices.Sort(times[i])
		results[i].median = times[i][rounds/2]
	}
	return results
}

// flush keeps one contender from paying for what another left unwritten.
func flush() { must(exec.CommandContext(context.Background(), "sync").Run()) }

// command prepares a program to run with a scratch HOME and managed folder.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = b.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + filepath.Join(b.dir, "home"),
		"FLEET_MANAGED_DIR=" + filepath.Join(b.dir, "managed"),
	}
	return cmd
}

// jq returns a contender that prints one field of each line in some files.
func (b *bench) jq(field string, files []string) contender {
	args := append([]string{"-c", field}, files...)
	return func(int) float64 { return run(b.command("jq", args...)) }
}

// run requires cmd to succeed, and returns its peak memory in MB.
func run(cmd *exec.Cmd) float64 {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		must(fmt.Errorf("%s: %w\n%s", cmd, err, &stderr))
	}
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss) / 1e6
	}
	return float64(usage.Maxrss) * 1024 / 1e6
}

// output requires cmd to succeed and to print want.
func output(cmd *exec.Cmd, want string) float64 {
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	peak := run(cmd)
	if !bytes.Contains(stdout.Bytes(), []byte(want)) {
		must(fmt.Errorf("%s did not print %q:\n%s", cmd, want, &stdout))
	}
	return peak
}
