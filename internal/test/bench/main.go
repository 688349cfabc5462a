// Command bench measures fleet beside its yardsticks. scripts/bench runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// bench is one run of the benchmarks.
type bench struct {
	// dir is a scratch folder, with the programs in dir/bin.
	dir string
	// builds is where scripts/test keeps Claude Code.
	builds string
	missed bool
}

var suites = []struct {
	name string
	run  func(*bench)
}{
	{"hook", (*bench).hook},
	{"sync", (*bench).sync},
	{"scale", (*bench).scale},
	{"check", (*bench).check},
	{"rules", (*bench).rules},
	{"run", (*bench).start},
	{"actions", (*bench).actions},
	{"runs", (*bench).records},
	{"push", (*bench).push},
	{"verify", (*bench).verify},
	{"log", (*bench).log},
	{"suggest", (*bench).suggest},
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.dir, "dir", "", "a scratch folder, with the programs in its bin")
	flag.StringVar(&b.builds, "builds", "", "the folder of Claude Code builds")
	flag.Parse()

	fmt.Printf("%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Println("| Measure | fleet | Yardstick | Ratio | Target |\n|---|---|---|---|---|")
	ran := 0
	for _, s := range suites {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			s.run(b)
			ran++
		}
	}
	if ran < flag.NArg() {
		log.Fatalf("error: not all of %q are benchmarks", flag.Args())
	}
	if b.missed {
		os.Exit(1)
	}
}

func (b *bench) program(name string) string { return filepath.Join(b.dir, "bin", name) }

// ratio prints a row that compares two times.
func (b *bench) ratio(measure string, ours, theirs result, yardstick string, most float64) {
	ratio := ours.median.Seconds() / theirs.median.Seconds()
	fmt.Printf("| %s | %s | %s, %s | %.2f | %s |\n", measure, ours, theirs, yardstick, ratio, b.target(ratio, most, ""))
}

// memory prints a row for the most memory that any of the runs took.
func (b *bench) memory(measure string, mostMB float64, runs ...result) {
	var peak float64
	for _, r := range runs {
		peak = max(peak, r.peakMB)
	}
	fmt.Printf("| %s | %.0f MB | | | %s |\n", measure, peak, b.target(peak, mostMB, " MB"))
}

func (b *bench) target(got, most float64, unit string) string {
	if got > most {
		b.missed = true
		return fmt.Sprintf("≤ %g%s, MISSED", most, unit)
	}
	return fmt.Sprintf("≤ %g%s", most, unit)
}

// must ends the run, since no figure that follows a failure would mean anything.
func must(err error) {
	if err != nil {
		log.Fatal("error: ", err)
	}
}

func put(path string, data []byte) {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, data, 0o644))
}
