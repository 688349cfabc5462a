package cli_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fleet/internal/jsonedit"
	"fleet/internal/state"
	"fleet/internal/test/proptest"
	"fleet/internal/verify/probe/probetest"
)

// rolesToInterrupt is enough roles for a signal to arrive among the writes. The tests repeat until one has.
const rolesToInterrupt = 150

// signal starts fleet, and signals it once ready says so or it has ended.
func (s *scratch) signal(signal os.Signal, ready func() bool, args ...string) (cmd *exec.Cmd, stderr string) {
	cmd = s.command(args...)
	var out bytes.Buffer
	cmd.Stderr = &out
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !ready() {
		time.Sleep(250 * time.Microsecond)
	}
	_ = cmd.Process.Signal(signal) // It may have ended.
	<-ended
	return cmd, out.String()
}

// holds returns a function that reports whether the file of role i is want.
func (s *scratch) holds(i int, want []byte) func() bool {
	return func() bool {
		got, _ := os.ReadFile(s.settings(i))
		return bytes.Equal(got, want)
	}
}

func TestAKilledSyncDamagesNothingAndCanBeFinishedOrUndone(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := newScratch(t, rolesToInterrupt)
	old, next := s.twoStates()
	random := rand.New(rand.NewPCG(1, 2))
	midway := 0
	for round := 0; round < 12 || midway < 4; round++ {
		if round == 200 {
			t.Fatalf("only %d kills landed among the writes", midway)
		}
		// Two kills in three are aimed at the writes, and the third at whatever comes before.
		delay := time.Duration(random.Int64N(int64(50 * time.Millisecond)))
		start := time.Now()
		ready := func() bool { return time.Since(start) > delay }
		if i := random.IntN(s.roles); round%3 > 0 {
			ready = s.holds(i, next[i])
		}
		s.signal(syscall.SIGKILL, ready, "sync")
		replaced := s.requireWhole(old, next)
		if 0 < replaced && replaced < s.roles {
			midway++
		}
		if replaced == 0 || round%2 == 0 {
			s.requireFinished(next)
		}
		s.fleet(0, "rollback")
		s.requireContents(old)
		s.requireNoStrays()
	}
}

func TestTheNextSyncFinishesAStopThatWasKilled(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := newScratch(t, rolesToInterrupt)
	s.fleet(0, "sync")
	working := s.contents()
	s.fleet(0, "stop", "*")
	stopped := s.contents()
	midway := 0
	for round := 0; midway < 2; round++ {
		if round == 50 {
			t.Fatalf("only %d kills landed among the writes", midway)
		}
		s.fleet(0, "resume", "*")
		s.requireContents(working)
		s.signal(syscall.SIGKILL, s.holds(0, stopped[0]), "stop", "*")
		if s.requireWhole(working, stopped) < s.roles {
			midway++
		}
		s.fleet(0, "sync")
		s.requireContents(stopped)
		s.requireNoStrays()
	}
}

func TestCtrlCStopsBetweenFilesAndSaysWhatWasDone(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := newScratch(t, rolesToInterrupt)
	old, next := s.twoStates()
	for range 50 {
		cmd, stderr := s.signal(os.Interrupt, s.holds(0, next[0]), "sync")
		if replaced := s.requireWhole(old, next); replaced < s.roles {
			want := fmt.Sprintf("interrupted after %d of %d files", replaced, s.roles)
			if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr, want) {
				t.Errorf("%v after %d files: %s", cmd.ProcessState, replaced, stderr)
			}
			s.requireNoStrays()
			return
		}
		s.fleet(0, "rollback")
	}
	t.Fatal("no interrupt stopped a sync")
}

func TestFourSyncsAtOnceLeaveTheFleetInSync(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 100)
	var wg sync.WaitGroup
	for range 4 {
		cmd := s.command("sync", "--lock-timeout", "10m")
		wg.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	s.fleet(0, "diff", "--exit-code")
	if out := s.fleet(0, "history"); strings.Count(out, " sync ") != 1 {
		t.Errorf("more than one sync wrote:\n%s", out)
	}
}

func TestTheLockNamesItsHolderAndAWaiterReadsTheManifestAgain(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	store, err := state.Dir(filepath.Join(s.dir, ".fleet")).Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	holder := fmt.Sprintf("process %d holds the lock", os.Getpid())
	if out := s.fleet(2, "sync", "--lock-timeout", "0"); !strings.Contains(out, holder) || s.contents()[0] != nil {
		t.Errorf("got %s", out)
	}

	waiter := s.command("sync", "--lock-timeout", "10m")
	stderr, _ := waiter.StderrPipe()
	if err := waiter.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, holder) {
		t.Errorf("got %s", line)
	}
	s.forbid("Bash(newer)")
	store.Close()
	if err := waiter.Wait(); err != nil || !bytes.Contains(s.contents()[0], []byte("Bash(newer)")) {
		t.Errorf("%v: %s", err, s.contents()[0])
	}
}

func TestSyncThenRollbackRestoresEveryByte(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 3)
	proptest.Check(t, func(rt *rapid.T) {
		if err := os.RemoveAll(filepath.Join(s.dir, "roles")); err != nil {
			t.Fatal(err)
		}
		var manifest strings.Builder
		manifest.WriteString("roles:\n")
		for i := range s.roles {
			text, _ := proptest.Settings(rt)
			garbage := rapid.SliceOf(rapid.Byte()).Draw(rt, "garbage")
			kinds := []string{text, "\uFEFF// note\n" + text, "", string(garbage)}
			// The kind past the last stands for no file.
			if kind := rapid.IntRange(0, len(kinds)).Draw(rt, "kind"); kind < len(kinds) {
				probetest.Put(t, s.settings(i), kinds[kind])
			}
			wanted := proptest.Policy(rt, "wanted")
			fmt.Fprintf(&manifest, "- {name: r%03d, allow: %s, deny: %s}\n",
				i, jsonedit.Encode(wanted.Allow), jsonedit.Encode(wanted.Deny))
		}
		s.putManifest(manifest.String())
		before := s.contents()
		s.fleet(0, "sync", "--force")
		s.fleet(0, "rollback", "--force")
		s.requireContents(before)
	})
}
