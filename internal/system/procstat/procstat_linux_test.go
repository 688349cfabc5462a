package procstat

import (
	"os"
	"testing"
	"time"
)

func TestAProgramsNameCannotShiftTheFields(t *testing.T) {
	const line = "7 (a) S 1 (b\n) Z 42 7 7 0 -1 4194304 90 0 0 0 3 4 500 600 20 0 1 0 98765 0 0 " +
		"18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 1 0 0 0 0 0 0 0 0 1000 2000 3000 4000 0\n"
	want := Stat{
		IsZombie:         true,
		Parent:           42,
		ProcessorTime:    70 * time.Millisecond,
		StartTime:        98765,
		EnvironmentStart: 3000,
	}
	if got, err := parse([]byte(line)); err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestALineThatWasCutIsRefused(t *testing.T) {
	for _, line := range []string{"", "7 (a) S 1"} {
		if got, err := parse([]byte(line)); err == nil {
			t.Errorf("%q gives %+v", line, got)
		}
	}
}

func TestThisProcessIsDescribed(t *testing.T) {
	self, err := Self()
	if err != nil || self.IsZombie || self.Parent != os.Getppid() || self.EnvironmentStart == 0 {
		t.Errorf("got %+v and %v", self, err)
	}
	if byID, err := Of(os.Getpid()); err != nil || byID.StartTime != self.StartTime {
		t.Errorf("got %+v and %v, want the start time of %+v", byID, err, self)
	}
}
