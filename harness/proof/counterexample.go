package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/harness/proof/internal/smt"
	"github.com/tac/tac/harness/proof/internal/symbolic"
)

// Counterexample is a run of the compiled code that breaks a claim or an obligation.
type Counterexample struct {
	What  string `json:"what"`
	At    string `json:"at"`
	Calls []Ran  `json:"calls"`
}

// Ran is a call that was compiled and run.
type Ran struct {
	symbolic.Call
	Returned string `json:"returned"`
	Panicked bool   `json:"panicked"`
	// AsTranslated says that it returned the Results. After a broken obligation there are none.
	AsTranslated bool `json:"as_translated"`
}

// searchLimit is the time for each try at finding a counterexample.
const searchLimit = 60 * time.Second

// refute looks for inputs that make a formula true, first among the theorem's examples, where the arithmetic is linear.
func (p *prover) refute(ctx context.Context, t *symbolic.Theorem, broken *smt.Term) (answer smt.Answer, model *smt.Model, err error) {
	for _, among := range append(slices.Clone(t.Examples), t.True) {
		if answer, model, err = p.z3.Solve(ctx, smt.NewQuery(t.And(among, broken)), searchLimit); answer == smt.Sat || err != nil {
			break
		}
	}
	return answer, model, err
}

// counterexample tries the model that has failed the proof, which may rest on what a contract leaves open, and then
// searches. It returns nil if z3 finds none.
func (p *prover) counterexample(ctx context.Context, t *symbolic.Theorem, name string, model *smt.Model) (*Counterexample, error) {
	goals := goalsOf(t)
	at := slices.IndexFunc(goals, func(g goal) bool { return g.name == name })
	if at < 0 {
		return nil, nil
	}
	broken, _ := goals[at].formulas(t)
	if model == nil || !model.Holds(broken) {
		var err error
		if _, model, err = p.refute(ctx, t, broken); model == nil {
			return nil, err
		}
	}
	// Up to the first broken obligation, the translation computes what Go does.
	statements := slices.Concat(t.Obligations, goals[at].statements)
	first := slices.IndexFunc(statements, func(s symbolic.Statement) bool { return model.Holds(s.Broken) })
	calls := t.Calls(model, statements[first])
	if first < len(t.Obligations) && len(calls) > 0 {
		calls = calls[len(calls)-1:]
		calls[0].Results = make([]string, len(calls[0].Results))
	}
	ran, err := p.run(ctx, calls)
	return &Counterexample{statements[first].What, statements[first].At.String(), ran}, err
}

const runner = `package gate

import (
	"encoding/json"
	"fmt"
	"os"

	"%s"
)

var _ wire.Observation

func RunCalls() {
	var all []map[string]any
	for _, call := range []func() (got, want []any){%s} {
		func() {
			defer func() {
				if failure := recover(); failure != nil {
					all = append(all, map[string]any{"returned": fmt.Sprint(failure), "panicked": true})
				}
			}()
			got, want := call()
			text := fmt.Sprintf("%%+v", got)
			all = append(all, map[string]any{"returned": text[1 : len(text)-1], "as_translated": text == fmt.Sprintf("%%+v", want)})
		}()
	}
	json.NewEncoder(os.Stdout).Encode(all)
}
`

// program is a file for the gate's package that makes the calls, and compares each result that is not empty.
func (s source) program(calls []symbolic.Call) []byte {
	var functions strings.Builder
	for _, c := range calls {
		var names []string
		var expect string
		for i, result := range c.Results {
			if names = append(names, fmt.Sprint("result", i)); result != "" {
				expect += fmt.Sprintf("%s = %s\nwant = append(want, %[1]s)\n", names[i], result)
			}
		}
		fmt.Fprintf(&functions, "\nfunc() (got, want []any) {\n%s := %s\ngot = []any{%[1]s}\n%[3]sreturn\n},", strings.Join(names, ", "), c.Expression, expect)
	}
	return fmt.Appendf(nil, runner, strings.TrimSuffix(s.path, "gate")+"wire", &functions)
}

// run compiles the source with the calls, through the go command's overlay, and runs them.
func (s source) run(ctx context.Context, calls []symbolic.Call) ([]Ran, error) {
	dir, err := os.MkdirTemp("", "tac-proof-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s = s.with(codeDir+"/run_calls.go", s.program(calls))
	s = s.with(codeDir+"/runcalls/main.go", fmt.Appendf(nil, "package main\nimport %q\nfunc main() { gate.RunCalls() }\n", s.path))
	replace := map[string]string{}
	for name, text := range s.files {
		written := filepath.Join(dir, fmt.Sprint(len(replace)))
		replace[filepath.Join(s.root, name)], err = written, errors.Join(err, os.WriteFile(written, text, 0o600))
	}
	overlay, jsonErr := json.Marshal(struct{ Replace map[string]string }{replace})
	if err := errors.Join(err, jsonErr, os.WriteFile(filepath.Join(dir, "overlay"), overlay, 0o600)); err != nil {
		return nil, err
	}
	var complaints strings.Builder
	command := exec.CommandContext(ctx, "go", "run", "-trimpath", "-overlay", filepath.Join(dir, "overlay"), "./"+codeDir+"/runcalls")
	command.Dir, command.Env, command.Stderr = s.root, goEnvironment(s.root), &complaints
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running the calls on the compiled gate: %w: %.2000s", err, complaints.String())
	}
	var ran []Ran
	err = json.Unmarshal(out, &ran)
	for i := range ran {
		ran[i].Call = calls[i]
	}
	return ran, err
}
