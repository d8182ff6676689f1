package mutants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/proptest"
)

var testName = regexp.MustCompile(`^(Test|Fuzz)([^\p{Ll}].*)?$`)

// testsIn names the tests of a file. A test that calls testscript.Run counts once for each script.
func testsIn(tree fs.FS, file string, text []byte) (names []string, err error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, declaration := range parsed.Decls {
		test, ok := declaration.(*ast.FuncDecl)
		if !ok || test.Recv != nil || !testName.MatchString(test.Name.Name) || test.Name.Name == "TestMain" {
			continue
		}
		name, folder := path.Join(path.Dir(file), test.Name.Name), scriptFolder(test)
		if folder == "" {
			names = append(names, name)
			continue
		}
		scripts, err := fs.Glob(tree, path.Join(path.Dir(file), folder, "*.txt*"))
		if err != nil {
			return nil, err
		}
		for _, script := range scripts {
			names = append(names, name+"/"+strings.TrimSuffix(path.Base(script), path.Ext(script)))
		}
	}
	return names, nil
}

// isCheck reports whether a name is that of a property, or of a Go test in the tree.
func isCheck(tree fs.FS, name string) bool {
	dir, _, isTest := splitTest(name)
	if !isTest {
		return slices.Contains(proptest.Names(), name)
	}
	files, _ := fs.Glob(tree, dir+"/*_test.go") // A malformed name matches nothing.
	return slices.ContainsFunc(files, func(file string) bool {
		text, _ := fs.ReadFile(tree, file) // A file that cannot be read or parsed has no tests.
		tests, _ := testsIn(tree, file, text)
		return slices.Contains(tests, name)
	})
}

// scriptFolder returns the Dir that a test gives to testscript.Run in its last statement, or "".
func scriptFolder(test *ast.FuncDecl) string {
	if len(test.Body.List) == 0 {
		return ""
	}
	last, _ := test.Body.List[len(test.Body.List)-1].(*ast.ExprStmt)
	if last == nil {
		return ""
	}
	call, _ := last.X.(*ast.CallExpr)
	if call == nil || len(call.Args) != 2 {
		return ""
	}
	params, _ := call.Args[1].(*ast.CompositeLit)
	if params == nil || types.ExprString(call.Fun) != "testscript.Run" {
		return ""
	}
	for _, field := range params.Elts {
		if pair, ok := field.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == "Dir" {
			folder, _ := strconv.Unquote(types.ExprString(pair.Value)) // Only a literal names a folder.
			return folder
		}
	}
	return ""
}

var testCase = regexp.MustCompile(`^(.+?)/((?:Test|Fuzz)(?:[^\p{Ll}].*)?)$`)

// splitTest returns the folder and the test of a case's name, if the case is a Go test.
func splitTest(name string) (dir, test string, isTest bool) {
	parts := testCase.FindStringSubmatch(name)
	if parts == nil || !within(parts[1], product...) {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// programOf names the program that runs a case.
func programOf(name string) string {
	if dir, _, isTest := splitTest(name); isTest {
		return "./" + dir + testSuffix
	}
	return Probe
}

// test runs one Go test in a process of its own. The trial's patience is all the time that it gets.
func (r *runner) test(ctx context.Context, program string, place place, trial schemata.Trial) (end ending, err error) {
	dir, test, _ := splitTest(trial.Case)
	tree, err := r.copyOfTree()
	if err != nil {
		return ending{}, err
	}
	temporary := filepath.Join(place.dir, "tmp")
	if err := os.Mkdir(temporary, 0o700); err != nil {
		return ending{}, err
	}
	limited, cancel := context.WithTimeout(ctx, trial.Patience)
	defer cancel()
	log, pattern := filepath.Join(place.dir, "testlog"), "^"+strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^")+"$"
	command := grouped(limited, program, "-test.run="+pattern, "-test.v", "-test.short", "-test.paniconexit0", "-test.testlogfile="+log)
	command.Dir, command.WaitDelay = filepath.Join(tree, dir), time.Second
	command.Env = append(place.environment(), "TMPDIR="+temporary, "PWD="+command.Dir)
	place.board.Failing = int64(trial.Failure) + 1
	place.board.Fuel.Store(trial.Turns)
	start := time.Now()
	output, exit := command.CombinedOutput()
	if command.Process == nil {
		return ending{}, exit
	}
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // This ends what a failed test left running, if anything.
	turns := place.board.Turns.Load()
	end, err = readTest(test, string(output), exit, limited.Err() != nil || trial.Turns > 0 && turns >= trial.Turns)
	end.Turns, end.Took, end.Unreached = turns, time.Since(start), trial.Failure >= 0 && !place.board.Failed
	if place.board.Failed && end.Verdict != NotRun {
		end.judgeFailure(string(output))
	}
	end.Inputs = r.inputs(log, command.Dir, tree, place.dir)
	return end, err
}

var (
	crash   = regexp.MustCompile(`(?m)^\s*(panic|fatal error): .*|Received unexpected error:\s+.*`)
	failure = regexp.MustCompile(`(?m)^\s*(FAIL: .*|\S+_test\.go:\d+: \S.*|Error:\s.*)`)
	// A script says this when it expected other words on standard error, and ErrorContains when it did in an error.
	otherWords = regexp.MustCompile(`FAIL: .*: no match for .* found in stderr|Error ".*" does not contain .*`)
)

// readTest judges a test by its output. It takes no status 0 for a pass, since that is also how a test ends that never ran.
func readTest(test, output string, exit error, late bool) (ending, error) {
	exited, _ := errors.AsType[*exec.ExitError](exit)
	switch {
	case late:
		return ending{Verdict: TimedOut, Detail: "the test does not end"}, nil
	case exited == nil && strings.Contains(output, "--- PASS: "+test+" ("):
		return ending{Verdict: Survived}, nil
	case exited == nil && strings.Contains(output, "--- SKIP: "):
		return ending{Verdict: NotRun, Detail: strings.TrimSpace(failure.FindString(output))}, nil
	case exited == nil || exited.ExitCode() == schemata.Misused || !exited.Exited():
		return ending{}, fmt.Errorf("%s could not run (%v): %.500s", test, exit, output) //nolint:errorlint // exit may be nil
	case crash.MatchString(output) || !strings.Contains(output, "--- FAIL: "):
		return ending{Verdict: Crashed, Detail: cmp.Or(strings.TrimSpace(crash.FindString(output)), exit.Error())}, nil
	case otherWords.MatchString(output):
		return ending{Verdict: Wording, Detail: otherWords.FindString(output)}, nil
	}
	var lines []string
	for _, line := range failure.FindAllString(output, 3) {
		lines = append(lines, fmt.Sprintf("%.300s", strings.TrimSpace(line)))
	}
	return ending{Verdict: Caught, Detail: strings.Join(lines, "; ")}, nil
}

// judgeFailure judges a test in which a call was made to fail. As in a property, that very error must show.
func (end *ending) judgeFailure(output string) {
	if end.Verdict != Survived && strings.Contains(output, schemata.ErrInjected.Error()) {
		end.Verdict = Survived
	} else {
		end.Verdict, end.Detail = Caught, strings.TrimSpace("a call failed, and its error did not reach the test. "+end.Detail)
	}
}

// copyOfTree returns the folder in which tests run. A mutant may write anywhere below it, so it is not the real tree.
func (b *Builder) copyOfTree() (string, error) {
	return b.builds.get("tree", func() (string, error) {
		tree := filepath.Join(b.dir, "tree")
		return tree, fs.WalkDir(os.DirFS(b.root), ".", func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (file == ".git" || file == "reports"):
				return fs.SkipDir
			case entry.IsDir():
				return os.Mkdir(filepath.Join(tree, file), 0o700)
			case !entry.Type().IsRegular():
				return nil
			}
			info, statErr := entry.Info()
			text, readErr := os.ReadFile(filepath.Join(b.root, file))
			if err := errors.Join(statErr, readErr); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(tree, file), text, info.Mode().Perm()|0o600)
		})
	})
}

// removeAll also removes the folders that a killed test has left without permissions.
func removeAll(dir string) error {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error { // What it misses, RemoveAll reports.
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
