package transcript_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/suggest/transcript"
	"fleet/internal/verify/probe/probetest"
)

const prompt = `{"type":"user","message":{"content":"Begin."},` +
	`"permissionMode":"dontAsk","cwd":"/work","sessionId":"s"}` + "\n"

func call(id, command string) string {
	return fmt.Sprintf(`{"message":{"content":[{"type":"text","text":"hm"},`+
		`{"type":"tool_use","id":%q,"name":"Bash","input":{"command":%q,"description":"secret"}}]},`+
		`"type":"assistant","timestamp":"2026-03-01T09:00:00.5Z","cwd":"/work/sub","sessionId":"s"}`+"\n", id, command)
}

// recorder keeps what a reader finds.
type recorder struct {
	transcript.Reader
	entries []transcript.Entry
}

func newRecorder() *recorder {
	r := &recorder{}
	r.Visit = func(e transcript.Entry) { r.entries = append(r.entries, e) }
	return r
}

func (r *recorder) ids() string {
	var ids []string
	for _, e := range r.entries {
		ids = append(ids, e.ID)
	}
	return strings.Join(ids, " ")
}

func read(t *testing.T, text string) *recorder {
	t.Helper()
	r := newRecorder()
	if err := r.Read(t.Context(), "s.jsonl", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyTheCallIsKept(t *testing.T) {
	clean := prompt + "\n" + call("1", "ls")
	for _, text := range []string{clean, strings.TrimSpace(clean), "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		r := read(t, text)
		if len(r.entries) != 1 || r.Warning() != nil {
			t.Fatalf("got %+v, %v", r.entries, r.Warning())
		}
		e := r.entries[0]
		isTheCall := e.Tool == "Bash" && e.Input == `{"command":"ls"}`
		if !isTheCall || e.Dir != "/work/sub" || e.Start != "/work" || e.At.Hour() != 9 {
			t.Errorf("got %+v", e)
		}
	}
}

func TestCopiesAndCallsThatAPersonTurnedDownAreNotCalls(t *testing.T) {
	r := read(t, call("1", "ls")+call("2", "rm -rf src")+
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"2"}]},`+
		`"toolDenialKind":"user-rejected"}`+"\n"+
		strings.Replace(call("3", "ls"), `"assistant"`, `"api-request-blob"`, 1))
	if r.ids() != "1" || r.Warning() != nil {
		t.Errorf("got %q, %v", r.ids(), r.Warning())
	}
}

func TestBadLinesCostOneWarningAndNoOtherCall(t *testing.T) {
	r := read(t, call("1", "ls")+"secret\n"+`{"type":"secret"}`+"\n"+call("2", strings.Repeat("x", transcript.MaxLine))+
		`{"type":"assistant","message":`+strings.Repeat("[", 5<<20)+"}\n"+
		call("3", strings.Repeat("x", 1<<20))+call("4", "ls")[:90])
	const want = "s.jsonl:2: the line is cut short, or is not JSON; skipped 5 lines of transcripts in all"
	if r.ids() != "1 3" || r.Warning().Error() != want {
		t.Errorf("got %q, %v", r.ids(), r.Warning())
	}
}

func TestEveryLineEndGivesTheSameCallsAndLineNumbers(t *testing.T) {
	clean := prompt + call("1", "ls") + "damaged\n" + call("2", "ls")
	for _, end := range []string{"\n", "\r\n", "\r"} {
		r := read(t, strings.ReplaceAll(clean, "\n", end))
		if r.ids() != "1 2" || r.Warning() == nil || r.Warning().Pos.Line != 3 {
			t.Errorf("with %q: got %q, %v", end, r.ids(), r.Warning())
		}
	}
}

func TestTwoRecordsOnOneLineCostAWarning(t *testing.T) {
	if r := read(t, strings.TrimSpace(prompt)+call("1", "ls")); r.Warning() == nil {
		t.Errorf("got %q and no warning", r.ids())
	}
}

func TestAPathPastTheLimitOfDepthCostsOnlyItsCall(t *testing.T) {
	deep := strings.Repeat("/a", 20_000)
	for _, line := range []string{
		call("deep", "cat "+deep),
		strings.Replace(call("deep", deep), `"command"`, `"file_path"`, 1),
		strings.Replace(call("deep", "ls"), "/work/sub", deep, 1),
	} {
		r := read(t, line+call("script", strings.Repeat("// A comment.\n", 2000)))
		if r.ids() != "script" || r.Warning() == nil || !strings.Contains(r.Warning().Error(), "1,000 folders") {
			t.Errorf("got %q, %v", r.ids(), r.Warning())
		}
	}
}

func TestPlantedFilesAreNamedAndNotRead(t *testing.T) {
	top := probetest.Dir(t)
	folder := top + "/config/projects/-work"
	probetest.Put(t, folder+"/s.jsonl", prompt+call("main", "ls"))
	probetest.Put(t, folder+"/s/subagents/agent-1.jsonl", call("sub", "ls"))
	outside := probetest.Put(t, top+"/other/o.jsonl", call("outside", "ls"))
	sparse := probetest.Put(t, folder+"/sparse.jsonl", "")
	if err := errors.Join(
		syscall.Mkfifo(folder+"/fifo.jsonl", 0o600),
		os.Symlink(outside, folder+"/link.jsonl"),
		os.Truncate(sparse, 1<<40),
		os.Symlink(top+"/other", folder+"/s/linked"), os.Symlink(top+"/other", top+"/config/projects/linked"),
	); err != nil {
		t.Fatal(err)
	}
	sessions, err := transcript.Sessions(top + "/config")
	r := newRecorder()
	for _, s := range sessions {
		err = errors.Join(err, r.ReadSession(t.Context(), s))
	}
	if err != nil || r.ids() != "main sub" || r.entries[1].Start != "/work" ||
		!strings.Contains(r.Warning().Error(), "skipped 4 files") {
		t.Errorf("got %+v, %v, %v", r.entries, r.Warning(), err)
	}
	if r = newRecorder(); r.ReadPath(t.Context(), top+"/config") != nil || r.ids() != "main sub" {
		t.Errorf("by path: got %q", r.ids())
	}
	for _, path := range []string{folder + "/fifo.jsonl", top + "/missing"} {
		if err := r.ReadPath(t.Context(), path); err == nil {
			t.Errorf("%s was read", path)
		}
	}
}

func TestSessionIsFoundByItsFolder(t *testing.T) {
	long := "/" + strings.Repeat("x", 250)
	for dir, folder := range map[string]string{"/srv/r_o.le é": "-srv-r-o-le--", long: "-" + long[1:200] + "-6urplx"} {
		s := transcript.Session{Folder: "/projects/" + folder}
		if !s.MayHaveStartedIn(dir) || s.MayHaveStartedIn("/other"+dir) {
			t.Errorf("%s is not filed under %s alone", dir, folder)
		}
	}
}

// endless is a line that never ends.
type endless struct{ cancel func() }

func (e endless) Read(p []byte) (int, error) {
	e.cancel()
	return len(p), nil
}

func TestReadingEndsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := newRecorder().Read(ctx, "s.jsonl", endless{cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever a line holds, the call on the next line is found.
func FuzzRead(f *testing.F) {
	const malformed = `{"type":"assistant","message":{"content":[{"type":"tool_use"},[],1]}}`
	for _, seed := range []string{prompt, call("1", `a "b"`), malformed} {
		f.Add(seed)
	}
	r := newRecorder()
	f.Fuzz(func(t *testing.T, text string) {
		r.entries = nil
		err := r.Read(t.Context(), "s.jsonl", strings.NewReader(text+"\n"+call("last", "ls")))
		if err != nil || !slices.ContainsFunc(r.entries, func(e transcript.Entry) bool { return e.ID == "last" }) {
			t.Errorf("got %+v, %v", r.entries, err)
		}
	})
}
