package explore

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAWorldHasAllOfItsStatesAndPaths(t *testing.T) {
	paths := 0
	report := must(Run(t.Context(), Options{Only: []string{"receipts"}, Theory: func(string, *wire.PublicKey, []wire.Record) error {
		paths++
		return nil
	}}))
	// Two roles have a clean receipt or none, and two may also have a violation.
	if got := report.Worlds[0]; report.Err() != nil || got.States != 2*2*3*3 || got.Paths != paths || paths == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAPathThatIsNoRunOfItsTheoryFails(t *testing.T) {
	report := must(Run(t.Context(), Options{Only: []string{"receipts"}, Theory: func(string, *wire.PublicKey, []wire.Record) error {
		return errors.New("no rule fits")
	}}))
	if err := report.Err(); report.Holds("receipts") || err == nil || !strings.Contains(err.Error(), "no rule fits") {
		t.Errorf("got %v", err)
	}
}

// nearMisses are faults of the machine, each with a world that finds it and the length of its shortest path.
var nearMisses = []struct {
	file, old, with, world string
	steps                  int
}{
	{"grants.go", "c.autonomy > g.MaxAutonomy", "c.autonomy > g.MaxAutonomy+1", "grants", 9},
	{"effect.go", "o.Resource != t.request.resource", "!bytes.EqualFold([]byte(o.Resource), []byte(t.request.resource))", "dispatch", 2},
	{"consume.go", "domain != t.domain", "!bytes.HasPrefix([]byte(domain), []byte(t.domain))", "receipts", 1},
}

// The test builds itself again with all of the faults, and the variable chooses one.
const faultVariable = "TAC_NEAR_MISS"

func TestNearMissesAreFoundByAShortestPathThatFailsOnAStore(t *testing.T) {
	if world := os.Getenv(faultVariable); world != "" {
		failure := must(Run(t.Context(), Options{Only: []string{world}})).Worlds[0].Counterexample
		s := must(scenario.Parse([]byte(failure)))
		_, err := s.Run(t.Context())
		if violation, ok := errors.AsType[*scenario.Violation](err); ok {
			t.Logf("fails at step %d of %d", violation.Step, len(s.Steps))
		}
		return
	}
	dir, replace := t.TempDir(), map[string]string{}
	for _, f := range nearMisses {
		path := must(filepath.Abs("../../impl/internal/machine/" + f.file))
		chosen := `(os.Getenv("` + faultVariable + `") == "` + f.world + `")`
		text := strings.Replace(string(must(os.ReadFile(path))), f.old, "("+chosen+" && "+f.with+" || !"+chosen+" && "+f.old+")", 1)
		text = strings.Replace(text, "import (", "import (\n\"bytes\"\n\"os\"", 1) + "var _ = bytes.Equal\n"
		replace[path] = filepath.Join(dir, f.file)
		must(0, os.WriteFile(replace[path], []byte(text), 0o600))
	}
	overlay, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "test")
	must(0, os.WriteFile(overlay, must(json.Marshal(map[string]map[string]string{"Replace": replace})), 0o600))
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, f := range nearMisses {
		command := exec.CommandContext(t.Context(), program, "-test.v", "-test.run", t.Name())
		command.Env = append(os.Environ(), faultVariable+"="+f.world)
		if out, _ := command.CombinedOutput(); !strings.Contains(string(out), fmt.Sprintf("fails at step %d of %[1]d\n", f.steps)) {
			t.Errorf("%s: %.2000s", f.with, out)
		}
	}
}
